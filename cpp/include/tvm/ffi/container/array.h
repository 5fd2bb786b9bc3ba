// Array<T>: a sequence with value semantics. Copies share storage until one of them is changed.
#ifndef TVM_FFI_CONTAINER_ARRAY_H_
#define TVM_FFI_CONTAINER_ARRAY_H_

#include <tvm/ffi/container/seq_base.h>

namespace tvm::ffi {

class ArrayObj : public SeqBaseObj {
 public:
  static ObjectPtr<ArrayObj> CreateRepeated(int64_t count, const Any& item) {
    return Filled<ArrayObj>(count, item);
  }
  static ObjectPtr<ArrayObj> CopyFrom(int64_t capacity, const ArrayObj* source) {
    return impl::Adopt<ArrayObj>(impl::CopySequence(kTVMFFIArray, source->cell_, capacity));
  }
  static ObjectPtr<ArrayObj> MoveFrom(int64_t capacity, ArrayObj* source) {
    ObjectPtr<ArrayObj> result = CopyFrom(capacity, source);
    source->clear();
    return result;
  }

  static constexpr int32_t _type_index = kTVMFFIArray;
  static constexpr bool _type_final = true;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIArray, ArrayObj, Object)
};

template <>
inline ObjectPtr<ArrayObj> make_object<ArrayObj>() {
  return impl::Adopt<ArrayObj>(impl::NewArray(0));
}

template <typename T, typename = void>
class Array : public impl::Sequence<ArrayObj, T> {
  using Base = impl::Sequence<ArrayObj, T>;

 public:
  using Base::Base;
  Array() = default;
  // Repeated from the base class, so that `Array{1, 2}` can deduce T.
  Array(std::initializer_list<T> items) : Base(items) {}
  Array(const std::vector<T>& items) : Base(items) {}
  template <typename U, impl::If<!std::is_same_v<T, U> && type_subsumes_v<T, U>> = 0>
  Array(Array<U> narrower) : Base(std::move(impl::PointerOf(narrower))) {}

  ArrayObj* GetArrayObj() const { return static_cast<ArrayObj*>(this->data_.get()); }
  // The object, after making this reference its only owner.
  ArrayObj* CopyOnWrite() { return this->Writable(); }

  // The results of `transform` for each item: this same array if it changed none of them.
  template <typename F, typename U = std::invoke_result_t<F, T>>
  Array<U> Map(F transform) const {
    Array<U> results(impl::Adopt(impl::NewArray(this->size())));
    bool same = true;
    for (size_t i = 0; i < this->size(); ++i) {
      results.push_back(transform(this->at(i)));
      same = same && results.GetArrayObj()->back().same_as(GetArrayObj()->at(i));
    }
    return same ? Array<U>(this->data_) : results;
  }

  // Replaces each item by its result. A sole owner hands the items over rather than copying them.
  template <typename F>
  void MutateByApply(F transform) {
    if (!this->unique()) {
      *this = Map<F, T>(transform);
      return;
    }
    for (size_t i = 0; i < this->size(); ++i) {
      TVMFFIAny* slot = impl::Items(this->cell()) + i;
      this->Set(i, transform(impl::Traits<T>::MoveFromAnyAfterCheck(slot)));
    }
  }

  // Joins single items and whole arrays.
  template <typename... Parts>
  static Array Agregate(const Parts&... parts) {
    Array joined;
    (joined.Add(parts), ...);
    return joined;
  }

 private:
  void Add(const T& item) { this->push_back(item); }
  template <typename U>
  void Add(const Array<U>& items) {
    this->insert(this->end(), items.begin(), items.end());
  }
};

template <typename T>
inline Array<T> Concat(Array<T> head, const Array<T>& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

template <typename T, typename U>
inline constexpr bool type_subsumes_v<Array<T>, Array<U>> = type_subsumes_v<T, U>;
template <typename T>
inline constexpr bool use_default_type_traits_v<Array<T>> = false;
template <typename T>
struct TypeTraits<Array<T>> : impl::SequenceTraits<Array<T>, T, kTVMFFIArray> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_ARRAY_H_
