// Frees cycles of objects whose classes were defined in Python, such as a tree with parent
// pointers.
#ifndef TVM_FFI_RUNTIME_DATACLASS_CYCLES_H_
#define TVM_FFI_RUNTIME_DATACLASS_CYCLES_H_

#include <tvm/ffi/c_api.h>

#include <vector>

namespace tvm::ffi::runtime {

// The offsets of the fields that own a handle, and of those that own a whole value.
struct Links {
  std::vector<int64_t> handles, values;
};

// Makes a blank object known to the search, which may run first. Its `links` must outlive it, and
// only onlookers or holders of the GIL may use them. Its header's padding is ours from now on.
void Track(TVMFFIObject* object, const Links& links);

// To be called as soon as the last reference has gone. It may be repeated.
void Untrack(TVMFFIObject* object) noexcept;

// The deleter of all tracked objects, which identifies them.
void DeleteTracked(void* object, int flags);

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_DATACLASS_CYCLES_H_
