// Lets functions take and return the standard library's containers, optionals, variants and
// functions. A container is copied at each call, which ffi::Array and ffi::Map avoid.
#ifndef TVM_FFI_EXTRA_STL_H_
#define TVM_FFI_EXTRA_STL_H_

#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/function.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

namespace tvm::ffi {
namespace impl {

// For a type whose value is a new object, which a view has no way to keep alive.
template <typename T>
struct CopiedTraits : TypeTraitsBase {
  static constexpr bool storage_enabled = false;
  static constexpr bool needs_owner = true;

  static void CopyToAnyView(const T&, TVMFFIAny*) {
    static_assert(sizeof(T) == 0, "an AnyView cannot hold this type: put it in an Any first");
  }
};

// An item type that only tests. It lets the containers' own code say which item was refused.
template <typename T>
struct ItemTest {
  static bool Accepts(const TVMFFIAny* item) {
    return Traits<T>::TryCastFromAnyView(item).has_value();
  }
  static bool Convert(const TVMFFIAny* item, Any*) { return Accepts(item); }
  static ItemType type() { return {&Accepts, &Convert, &Traits<T>::GetMismatchTypeInfo}; }
};

// The item is held meanwhile, because a conversion may run code that changes a List.
template <typename T>
std::optional<T> TryItem(const TVMFFIAny* sequence, int64_t index) {
  Any item = Read<Any>(ItemAt(SeqCell(sequence->v_obj), index));
  return Traits<T>::TryCastFromAnyView(&item.raw());
}

inline bool HasLength(const TVMFFIAny* value, size_t length) {
  return IsSequence(*value) && SeqCell(value->v_obj).size == static_cast<int64_t>(length);
}

TVM_FFI_OUTLINE std::string DescribeFixedItems(const TVMFFIAny* value, size_t length,
                                               const ItemType* types, int step) {
  if (!IsSequence(*value) || HasLength(value, length)) return DescribeItems(value, types, step);
  return Join({"Array[size=", Decimal(SeqCell(value->v_obj).size), "]"});
}

template <typename Range>
void MoveRangeToAny(Range& range, TVMFFIAny* out) {
  using Item = typename Range::value_type;
  Any array = Any::Adopt(ObjectValue(NewArray(range.size())));
  // The cast unwraps the proxies of vector<bool>.
  for (auto&& item : range) {
    PushOwned(SeqCell(array.raw().v_obj), ToAny(static_cast<Item>(std::move(item))).Detach());
  }
  *out = array.Detach();
}

template <typename Mapping>
struct StdMappingTraits : CopiedTraits<Mapping> {
  using Key = typename Mapping::key_type;
  using Value = typename Mapping::mapped_type;

  static void MoveToAny(Mapping mapping, TVMFFIAny* out) {
    Any map = Any::Adopt(ObjectValue(NewMapping(kTVMFFIMap, mapping.size())));
    for (auto& entry : mapping) {
      Store(TableOf(map.raw().v_obj), ToAny(entry.first), ToAny(std::move(entry.second)));
    }
    *out = map.Detach();
  }
  static std::optional<Mapping> TryCastFromAnyView(const TVMFFIAny* source) {
    if (!IsMapping(*source)) return std::nullopt;
    const Table& table = TableOf(source->v_obj);
    TableWatch watch(table);
    Mapping mapping;
    for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
      Any held_key = Read<Any>(table.at(at).key), held_value = Read<Any>(table.at(at).value);
      auto key = Traits<Key>::TryCastFromAnyView(&held_key.raw());
      auto value = Traits<Value>::TryCastFromAnyView(&held_value.raw());
      if (!key || !value) return std::nullopt;
      mapping.insert_or_assign(*std::move(key), *std::move(value));
      watch.Check(at);
    }
    return mapping;
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* source) {
    return DescribeEntries(source, ItemTest<Key>::type(), ItemTest<Value>::type());
  }
};

}  // namespace impl

template <typename T, typename Allocator>
struct TypeTraits<std::vector<T, Allocator>> : impl::CopiedTraits<std::vector<T, Allocator>> {
  using Self = std::vector<T, Allocator>;

  static void MoveToAny(Self vector, TVMFFIAny* out) { impl::MoveRangeToAny(vector, out); }
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!impl::IsSequence(*value)) return std::nullopt;
    int64_t count = impl::SeqCell(value->v_obj).size;
    Self vector;
    vector.reserve(count);
    for (int64_t i = 0; i < count; ++i) {
      auto item = impl::TryItem<T>(value, i);
      if (!item) return std::nullopt;
      vector.push_back(*std::move(item));
    }
    return vector;
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    impl::ItemType type = impl::ItemTest<T>::type();
    return impl::DescribeItems(value, &type, 0);
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("std::vector", "std::vector", T)
};

template <typename T, size_t kLength>
struct TypeTraits<std::array<T, kLength>> : impl::CopiedTraits<std::array<T, kLength>> {
  using Self = std::array<T, kLength>;

  static void MoveToAny(Self array, TVMFFIAny* out) { impl::MoveRangeToAny(array, out); }
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!impl::HasLength(value, kLength)) return std::nullopt;
    if constexpr (std::is_default_constructible_v<T>) {
      Self array{};
      int64_t index = 0;
      for (T& slot : array) {
        auto item = impl::TryItem<T>(value, index++);
        if (!item) return std::nullopt;
        slot = *std::move(item);
      }
      return array;
    } else {
      auto items = TypeTraits<std::vector<T>>::TryCastFromAnyView(value);
      if (!items) return std::nullopt;
      return Gather(*items, std::make_index_sequence<kLength>());
    }
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    impl::ItemType type = impl::ItemTest<T>::type();
    return impl::DescribeFixedItems(value, kLength, &type, 0);
  }
  static std::string TypeStr() {
    return impl::GenericName("std::array", {impl::kTypeName<T>, &Length});
  }
  static std::string TypeSchema() {
    return impl::Schema("std::array", {impl::kTypeSchema<T>, &Length});
  }
  static std::string ExactSchema() {
    return impl::Schema("std::array", {impl::kExactSchema<T>, &Length});
  }

 private:
  static std::string Length() { return impl::Decimal(kLength); }
  template <size_t... kIndex>
  static Self Gather(std::vector<T>& items, std::index_sequence<kIndex...>) {
    return {std::move(items[kIndex])...};
  }
};

template <typename... Types>
struct TypeTraits<std::tuple<Types...>> : impl::CopiedTraits<std::tuple<Types...>> {
  using Self = std::tuple<Types...>;

  static void MoveToAny(Self tuple, TVMFFIAny* out) {
    using Items = std::array<Any, sizeof...(Types)>;
    auto items =
        std::apply([](auto&... item) { return Items{impl::ToAny(std::move(item))...}; }, tuple);
    impl::MoveRangeToAny(items, out);
  }
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!impl::HasLength(value, sizeof...(Types))) return std::nullopt;
    return Gather(value, std::index_sequence_for<Types...>());
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    const impl::ItemType types[] = {impl::ItemTest<Types>::type()..., {}};
    return impl::DescribeFixedItems(value, sizeof...(Types), types, 1);
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("std::tuple", "std::tuple", Types...)

 private:
  template <size_t... kIndex>
  static std::optional<Self> Gather([[maybe_unused]] const TVMFFIAny* value,
                                    std::index_sequence<kIndex...>) {
    [[maybe_unused]] std::tuple<std::optional<Types>...> items{
        impl::TryItem<Types>(value, kIndex)...};
    if (!(std::get<kIndex>(items).has_value() && ...)) return std::nullopt;
    return std::optional<Self>(std::in_place, *std::move(std::get<kIndex>(items))...);
  }
};

template <typename K, typename V, typename... Rest>
struct TypeTraits<std::map<K, V, Rest...>> : impl::StdMappingTraits<std::map<K, V, Rest...>> {
  TVM_FFI_IMPL_GENERIC_TEXTS("std::map", "std::map", K, V)
};

template <typename K, typename V, typename... Rest>
struct TypeTraits<std::unordered_map<K, V, Rest...>>
    : impl::StdMappingTraits<std::unordered_map<K, V, Rest...>> {
  TVM_FFI_IMPL_GENERIC_TEXTS("std::unordered_map", "std::unordered_map", K, V)
};

template <typename T>
struct TypeTraits<std::optional<T>> : TypeTraitsBase {
  using Self = std::optional<T>;
  using Inner = impl::Traits<T>;
  static constexpr bool storage_enabled = Inner::storage_enabled;
  static constexpr bool needs_owner = impl::kNeedsOwner<T>;

  static void CopyToAnyView(const Self& optional, TVMFFIAny* out) {
    *out = optional ? AnyView(*optional).raw() : TVMFFIAny{};
  }
  static void MoveToAny(Self optional, TVMFFIAny* out) {
    *out = optional ? impl::ToAny(*std::move(optional)).Detach() : TVMFFIAny{};
  }
  static bool CheckAnyStrict(const TVMFFIAny* value) {
    return value->type_index == kTVMFFINone || Inner::CheckAnyStrict(value);
  }
  static Self CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFINone) return Self();
    return Self(std::in_place, Inner::CopyFromAnyViewAfterCheck(value));
  }
  static Self MoveFromAnyAfterCheck(TVMFFIAny* value) {
    if (value->type_index == kTVMFFINone) return Self();
    return Self(std::in_place, Inner::MoveFromAnyAfterCheck(value));
  }
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFINone) return std::optional<Self>(std::in_place);
    Self inner = Inner::TryCastFromAnyView(value);
    if (!inner) return std::nullopt;
    return std::optional<Self>(std::in_place, std::move(inner));
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    return Inner::GetMismatchTypeInfo(value);
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("std::optional", "std::optional", T)
};

template <typename... Members>
struct TypeTraits<std::variant<Members...>> : TypeTraitsBase {
  using Self = std::variant<Members...>;
  static constexpr bool storage_enabled = (impl::Traits<Members>::storage_enabled && ...);
  static constexpr bool needs_owner = (impl::kNeedsOwner<Members> || ...);

  static void CopyToAnyView(const Self& variant, TVMFFIAny* out) {
    std::visit([out](const auto& member) { *out = AnyView(member).raw(); }, variant);
  }
  static void MoveToAny(Self variant, TVMFFIAny* out) {
    std::visit([out](auto& member) { *out = impl::ToAny(std::move(member)).Detach(); }, variant);
  }
  static bool CheckAnyStrict(const TVMFFIAny* value) { return (IsExactly<Members>(value) || ...); }
  static Self CopyFromAnyViewAfterCheck(const TVMFFIAny* value) {
    return *TryCastFromAnyView(value);
  }
  static Self MoveFromAnyAfterCheck(TVMFFIAny* value) { return *TryCastFromAnyView(value); }
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    return Choose(value, std::index_sequence_for<Members...>());
  }
  // The longest account is that of the member that came closest, such as by naming an item.
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    std::string accounts[] = {impl::Traits<Members>::GetMismatchTypeInfo(value)...};
    return *std::max_element(std::begin(accounts), std::end(accounts),
                             [](const auto& a, const auto& b) { return a.size() < b.size(); });
  }
  TVM_FFI_IMPL_GENERIC_TEXTS("std::variant", "std::variant", Members...)

 private:
  template <typename T>
  static bool IsExactly([[maybe_unused]] const TVMFFIAny* value) {
    if constexpr (impl::Traits<T>::storage_enabled) {
      return impl::Traits<T>::CheckAnyStrict(value);
    } else {
      return false;
    }
  }
  template <size_t kIndex, typename T>
  static bool Try(const TVMFFIAny* value, std::optional<Self>& result) {
    if (auto member = impl::Traits<T>::TryCastFromAnyView(value)) {
      result.emplace(std::in_place_index<kIndex>, *std::move(member));
    }
    return result.has_value();
  }
  // An exact match wins; after that, the first member that the value converts to.
  template <size_t... kIndex>
  static std::optional<Self> Choose(const TVMFFIAny* value, std::index_sequence<kIndex...>) {
    std::optional<Self> result;
    (void)(((IsExactly<Members>(value) && Try<kIndex, Members>(value, result)) || ...) ||
           (Try<kIndex, Members>(value, result) || ...));
    return result;
  }
};

// None is the empty function, in both directions.
template <typename R, typename... Args>
struct TypeTraits<std::function<R(Args...)>> : impl::CopiedTraits<std::function<R(Args...)>> {
  using Self = std::function<R(Args...)>;
  using Typed = TypedFunction<R(Args...)>;

  static void MoveToAny(Self function, TVMFFIAny* out) {
    TypeTraits<Typed>::MoveToAny(function ? Typed(std::move(function)) : Typed(), out);
  }
  static std::optional<Self> TryCastFromAnyView(const TVMFFIAny* value) {
    std::optional<Typed> typed = TypeTraits<Typed>::TryCastFromAnyView(value);
    if (!typed) return std::nullopt;
    return *typed == nullptr ? Self() : Self(*std::move(typed));
  }
  static std::string TypeStr() { return TypeTraits<Typed>::TypeStr(); }
  static std::string TypeSchema() { return TypeTraits<Typed>::TypeSchema(); }
  static std::string ExactSchema() { return TypeTraits<Typed>::ExactSchema(); }
};

}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_STL_H_
