// The callbacks of a traversal, when they and their types are known only at run time.
#ifndef TVM_FFI_EXTRA_IMPL_CALLBACK_TABLE_H_
#define TVM_FFI_EXTRA_IMPL_CALLBACK_TABLE_H_

#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/extra/impl/traversal.h>

#include <vector>

namespace tvm::ffi::impl {

// Picks the first callback whose type a value is an instance of.
class CallbackTable : public Selective {
 public:
  using Callbacks = Array<Tuple<int32_t, Function>>;

  struct Entry {
    // With `extra` too, if this callback asked for it.
    template <typename... Args>
    Any Call(int extra, const Args&... args) const {
      return takes_extra ? function(args..., extra) : function(args...);
    }

    int32_t type_index;
    Function function;
    bool takes_extra;
  };

  CallbackTable(const Callbacks& plain, const Callbacks& with_extra = {}) {
    for (const auto& entry : plain) Add({entry.get<0>(), entry.get<1>(), false});
    for (const auto& entry : with_extra) Add({entry.get<0>(), entry.get<1>(), true});
  }
  explicit CallbackTable(const Array<Tuple<int32_t, Function, bool>>& entries) {
    for (const auto& entry : entries) Add({entry.get<0>(), entry.get<1>(), entry.get<2>()});
  }

  TVM_FFI_INLINE bool Takes(AnyView value) const { return Find(value.type_index()) != nullptr; }

 protected:
  // Null if no callback takes the type.
  TVM_FFI_INLINE const Entry* Find(int32_t index) const {
    for (const Entry& entry : entries_) {
      if (IsInstanceOf(index, entry.type_index)) return &entry;
    }
    return nullptr;
  }

 private:
  // `base` comes from the caller and may be no type at all, so it is never looked up.
  TVM_FFI_INLINE static bool IsInstanceOf(int32_t index, int32_t base) {
    if (index == base || base == kTVMFFIAny) return true;
    if (base == kTVMFFIStr) return index == kTVMFFISmallStr;
    if (base == kTVMFFIBytes) return index == kTVMFFISmallBytes;
    if (base < kTVMFFIObject || index < base) return false;
    const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(index);
    for (int32_t depth = 0; depth < type->type_depth; ++depth) {
      if (type->type_ancestors[depth]->type_index == base) return true;
    }
    return false;
  }

  void Add(Entry entry) {
    if (entry.function == nullptr) Throw("TypeError", {"A callback must be a function, not None"});
    entries_.push_back(std::move(entry));
  }

  std::vector<Entry> entries_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_EXTRA_IMPL_CALLBACK_TABLE_H_
