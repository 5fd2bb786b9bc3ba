// The rules for definition regions, which every structural algorithm follows.
#ifndef TVM_FFI_IMPL_DEF_REGION_H_
#define TVM_FFI_IMPL_DEF_REGION_H_

#include <tvm/ffi/base/error.h>

namespace tvm::ffi::impl {

inline TVMFFISEqHashKind StructuralKind(const TVMFFITypeInfo& type) {
  return type.metadata != nullptr
             ? static_cast<TVMFFISEqHashKind>(type.metadata->structural_eq_hash_kind)
             : kTVMFFISEqHashKindUnsupported;
}

inline bool IsStructural(const TVMFFIFieldInfo& field) {
  return (field.flags & kTVMFFIFieldFlagBitMaskSEqHashIgnore) == 0;
}

inline TVMFFIDefRegionKind ToRegion(int64_t number) {
  if (number < kTVMFFIDefRegionKindNone || number > kTVMFFIDefRegionKindSimple) {
    Throw("ValueError", {"A definition region is 0, 1 or 2, not ", Decimal(number)});
  }
  return static_cast<TVMFFIDefRegionKind>(number);
}

// An open pattern region stays in force.
inline TVMFFIDefRegionKind Opened(TVMFFIDefRegionKind current, TVMFFIDefRegionKind requested) {
  return current == kTVMFFIDefRegionKindPattern ? current : requested;
}

// The region that an object's contents start in. A simple region defines a variable, but not the
// variables in its fields.
inline TVMFFIDefRegionKind ContentRegion(TVMFFIDefRegionKind current, TVMFFISEqHashKind kind) {
  return kind == kTVMFFISEqHashKindFreeVar ? Opened(current, kTVMFFIDefRegionKindNone) : current;
}

inline TVMFFIDefRegionKind FieldRegion(TVMFFIDefRegionKind current, const TVMFFIFieldInfo& field) {
  constexpr int64_t kSimple = kTVMFFIFieldFlagBitMaskSEqHashDefSimple;
  if (TVM_FFI_PREDICT_TRUE(!(field.flags & (kSimple | kTVMFFIFieldFlagBitMaskSEqHashDefPattern))))
    return current;
  return Opened(current,
                field.flags & kSimple ? kTVMFFIDefRegionKindSimple : kTVMFFIDefRegionKindPattern);
}

// Sets a region until the end of the scope.
class RegionScope {
 public:
  RegionScope(TVMFFIDefRegionKind& region, TVMFFIDefRegionKind inside)
      : region_(region), outside_(std::exchange(region, inside)) {}
  RegionScope(const RegionScope&) = delete;
  ~RegionScope() { region_ = outside_; }

 private:
  TVMFFIDefRegionKind& region_;
  TVMFFIDefRegionKind outside_;
};

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_IMPL_DEF_REGION_H_
