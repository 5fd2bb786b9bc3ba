// List<T>: a sequence with reference semantics. Every holder sees every change.
#ifndef TVM_FFI_CONTAINER_LIST_H_
#define TVM_FFI_CONTAINER_LIST_H_

#include <tvm/ffi/container/array.h>

namespace tvm::ffi {

class ListObj : public SeqBaseObj {
 public:
  static ObjectPtr<ListObj> CreateRepeated(int64_t count, const Any& item) {
    return Filled<ListObj>(count, item);
  }

  static constexpr int32_t _type_index = kTVMFFIList;
  static constexpr bool _type_final = true;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIList, ListObj, Object)
};

template <typename T, typename = void>
class List : public impl::Sequence<ListObj, T> {
  using Base = impl::Sequence<ListObj, T>;

 public:
  using Base::Base;
  List() = default;
  // Repeated from the base class, so that `List{1, 2}` can deduce T.
  List(std::initializer_list<T> items) : Base(items) {}
  template <typename U, impl::If<!std::is_same_v<T, U> && type_subsumes_v<T, U>> = 0>
  List(List<U> narrower) : Base(std::move(impl::PointerOf(narrower))) {}

  ListObj* GetListObj() const { return static_cast<ListObj*>(this->data_.get()); }
};

template <typename T, typename U>
inline constexpr bool type_subsumes_v<List<T>, List<U>> = type_subsumes_v<T, U>;
template <typename T>
inline constexpr bool use_default_type_traits_v<List<T>> = false;
template <typename T>
struct TypeTraits<List<T>> : impl::SequenceTraits<List<T>, T, kTVMFFIList> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_LIST_H_
