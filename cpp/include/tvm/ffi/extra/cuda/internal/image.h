// Prepares bytes for the CUDA loader, which is given no size and trusts the image's own header.
#ifndef TVM_FFI_EXTRA_CUDA_INTERNAL_IMAGE_H_
#define TVM_FFI_EXTRA_CUDA_INTERNAL_IMAGE_H_

#include <tvm/ffi/error.h>

#include <cstdint>
#include <cstring>
#include <string>

namespace tvm::ffi::impl {

/// An aligned, NUL-terminated copy of a CUBIN, fat binary or PTX.
/// Throws ValueError if it is empty, or shorter than its header says.
inline std::string WholeCudaImage(const void* data, size_t size) {
  if (size == 0) TVM_FFI_THROW(ValueError) << "The CUDA image is empty";
  constexpr size_t kHeaderBytes = 64;
  std::string image(static_cast<const char*>(data), size);
  image.append(kHeaderBytes, '\0');

  auto field = [&](size_t offset, size_t width) {
    uint64_t value = 0;
    std::memcpy(&value, image.data() + offset, width);
    return value;
  };
  auto require = [&](const char* kind, uint64_t offset, uint64_t length) {
    if (offset > size || length > size - offset) {
      TVM_FFI_THROW(ValueError) << "The " << kind << " is truncated: it has " << size
                                << " bytes, and its header describes " << length << " at offset "
                                << offset;
    }
  };
  constexpr uint64_t kElfMagic = 0x464C457F;
  constexpr uint64_t kFatbinMagic = 0xBA55ED50;
  if (field(0, 4) == kElfMagic) {
    require("CUBIN", 0, kHeaderBytes);
    require("CUBIN", field(32, 8), field(54, 2) * field(56, 2));  // The table of segments.
    require("CUBIN", field(40, 8), field(58, 2) * field(60, 2));  // The table of sections.
  } else if (field(0, 4) == kFatbinMagic) {
    require("fat binary", 0, 16);
    require("fat binary", field(6, 2), field(8, 8));  // The entries, after the header.
  }
  return image;
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_EXTRA_CUDA_INTERNAL_IMAGE_H_
