// Tuple<Types...>: an Array of fixed length whose items have types of their own.
#ifndef TVM_FFI_CONTAINER_TUPLE_H_
#define TVM_FFI_CONTAINER_TUPLE_H_

#include <tvm/ffi/container/array.h>

#include <tuple>

namespace tvm::ffi {

template <typename... Types>
class Tuple : public ObjectRef {
  template <size_t kIndex>
  using Item = std::tuple_element_t<kIndex, std::tuple<Types...>>;

  // A lone argument that is a Tuple or UnsafeInit belongs to another constructor.
  template <typename... Args>
  static constexpr bool Fills() {
    if constexpr (sizeof...(Args) != sizeof...(Types) || sizeof...(Args) == 0) {
      return false;
    } else if constexpr (sizeof...(Args) == 1 && ((std::is_same_v<impl::Bare<Args>, Tuple> ||
                                                   std::is_same_v<impl::Bare<Args>, UnsafeInit>) &&
                                                  ...)) {
      return false;
    } else {
      return (std::is_constructible_v<Types, Args> && ...);
    }
  }

 public:
  using ContainerType = ArrayObj;
  static constexpr bool _type_is_nullable = false;
  static constexpr bool _type_container_is_exact = false;

  Tuple() { Fill(Types()...); }
  explicit Tuple(UnsafeInit) noexcept {}
  template <typename... Args, impl::If<Fills<Args...>() && sizeof...(Args) == 1> = 0>
  explicit Tuple(Args&&... item) {
    Fill(Types(std::forward<Args>(item))...);
  }
  // Not explicit, for `return {a, b};`.
  template <typename... Args, impl::If<Fills<Args...>() && sizeof...(Args) != 1> = 0>
  Tuple(Args&&... items) {
    Fill(Types(std::forward<Args>(items))...);
  }
  template <typename... Narrow, impl::If<type_subsumes_v<Tuple, Tuple<Narrow...>>> = 0>
  Tuple(Tuple<Narrow...> narrower) : ObjectRef(std::move(impl::PointerOf(narrower))) {}

  template <size_t kIndex>
  Item<kIndex> get() const& {
    return impl::Read<Item<kIndex>>(Slot(kIndex));
  }
  // A sole owner hands the item over.
  template <size_t kIndex>
  Item<kIndex> get() && {
    if (!unique()) return get<kIndex>();
    return impl::Traits<Item<kIndex>>::MoveFromAnyAfterCheck(&Slot(kIndex));
  }
  template <size_t kIndex, typename U>
  void Set(U&& item) {
    Any owned(Item<kIndex>(std::forward<U>(item)));
    impl::MakeWritable(data_, kTVMFFIArray, 0);
    static_cast<ArrayObj*>(data_.get())->SetItem(kIndex, std::move(owned));
  }

 private:
  TVMFFIAny& Slot(size_t index) const {
    return impl::ItemAt(impl::CellOrEmpty(data_.get()), index);
  }
  void Fill(Types... items) {
    data_ = impl::Adopt(impl::NewArray(sizeof...(Types)));
    (impl::PushOwned(impl::SeqCell(impl::Header(*this)), impl::ToAny(std::move(items)).Detach()),
     ...);
  }
};

template <typename... Args>
Tuple(Args&&...) -> Tuple<impl::Bare<Args>...>;

template <size_t kIndex, typename... Types>
inline auto get(const Tuple<Types...>& tuple) {
  return tuple.template get<kIndex>();
}

template <size_t kIndex, typename... Types>
inline auto get(Tuple<Types...>&& tuple) {
  return std::move(tuple).template get<kIndex>();
}

template <typename... Wide, typename... Narrow>
inline constexpr bool type_subsumes_v<Tuple<Wide...>, Tuple<Narrow...>> = [] {
  if constexpr (sizeof...(Wide) == sizeof...(Narrow)) return (type_subsumes_v<Wide, Narrow> && ...);
  return false;
}();
template <typename... Types>
inline constexpr bool use_default_type_traits_v<Tuple<Types...>> = false;

template <typename... Types>
struct TypeTraits<Tuple<Types...>> : ObjectRefTypeTraitsBase<Tuple<Types...>> {
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    if (value->type_index != kTVMFFIArray || !RightLength(value)) return false;
    [[maybe_unused]] const TVMFFIAny* item = impl::Items(impl::SeqCell(value->v_obj));
    return (impl::Traits<Types>::CheckAnyStrict(item++) && ...);
  }
  static std::optional<Tuple<Types...>> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!impl::IsSequence(*value) || !RightLength(value)) return std::nullopt;
    const impl::ItemType types[] = {impl::ItemTypeOf<Types>()..., {}};
    ObjectPtr<Object> items = CheckAnyStrict(value)
                                  ? impl::Share(value->v_obj)
                                  : impl::ConvertItems(*value, kTVMFFIArray, types, 1);
    if (items == nullptr) return std::nullopt;
    return impl::Wrap<Tuple<Types...>>(std::move(items));
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    if (impl::IsSequence(*value) && !RightLength(value)) {
      return impl::Join({"Array[size=", impl::Decimal(impl::SeqCell(value->v_obj).size), "]"});
    }
    const impl::ItemType types[] = {impl::ItemTypeOf<Types>()..., {}};
    return impl::DescribeItems(value, types, 1);
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("Tuple", "Tuple", Types...)

 private:
  static bool RightLength(const TVMFFIAny* value) {
    return impl::SeqCell(value->v_obj).size == static_cast<int64_t>(sizeof...(Types));
  }
};

}  // namespace tvm::ffi

// For structured bindings.
template <typename... Types>
struct std::tuple_size<tvm::ffi::Tuple<Types...>> : std::tuple_size<std::tuple<Types...>> {};
template <size_t kIndex, typename... Types>
struct std::tuple_element<kIndex, tvm::ffi::Tuple<Types...>>
    : std::tuple_element<kIndex, std::tuple<Types...>> {};

#endif  // TVM_FFI_CONTAINER_TUPLE_H_
