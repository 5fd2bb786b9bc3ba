// What structural equality and hash have to agree on: kinds, regions and the leaves' content.
#ifndef TVM_FFI_RUNTIME_STRUCTURAL_STRUCTURE_H_
#define TVM_FFI_RUNTIME_STRUCTURAL_STRUCTURE_H_

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/impl/def_region.h>

namespace tvm::ffi::runtime {

[[noreturn]] TVM_FFI_OUTLINE void ThrowNotStructural(const TVMFFITypeInfo& type) {
  impl::Throw("TypeError", {type.metadata == nullptr ? "Type metadata" : "_type_s_eq_hash_kind",
                            " is not set for type `", impl::View(type.type_key),
                            "`, which therefore cannot be compared or hashed by structure"});
}

inline TVMFFISEqHashKind RequireKind(const TVMFFITypeInfo& type) {
  TVMFFISEqHashKind kind = impl::StructuralKind(type);
  if (kind == kTVMFFISEqHashKindUnsupported) ThrowNotStructural(type);
  return kind;
}

// Objects that are compared by their content, and contain no values.
inline bool IsLeafType(int32_t index) {
  return index <= kTVMFFIBigInt &&
         (index == kTVMFFIStr || index == kTVMFFIBytes || index == kTVMFFIBigInt ||
          index == kTVMFFIShape || index == kTVMFFITensor);
}

// Whether two occurrences of one such object differ from two equal objects.
inline bool HasIdentity(TVMFFISEqHashKind kind) {
  return kind == kTVMFFISEqHashKindFreeVar || kind == kTVMFFISEqHashKindDAGNode;
}

// The region for a child of a hook, which asks for `requested`: a bool, in older libraries.
inline TVMFFIDefRegionKind HookRegion(TVMFFIDefRegionKind current, int64_t requested) {
  return requested == kTVMFFIDefRegionKindNone ? current
                                               : impl::Opened(current, impl::ToRegion(requested));
}

inline std::string_view BigIntWords(const TVMFFIAny& value) {
  return impl::View(TVMFFIBigIntGetContentByteArray(&value));
}

// `verb` says what the bytes are needed for.
inline std::string_view TensorContent(const DLTensor& tensor, const char* verb) {
  if (tensor.device.device_type != kDLCPU || !IsContiguous(tensor)) {
    impl::Throw("RuntimeError", {"Can only ", verb,
                                 " the content of a contiguous CPU tensor. Copy it, "
                                 "or pass skip_tensor_content"});
  }
  return {static_cast<const char*>(tensor.data) + tensor.byte_offset, GetDataSize(tensor)};
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_STRUCTURAL_STRUCTURE_H_
