// Byte order, for code that stores numbers.
#ifndef TVM_FFI_ENDIAN_H_
#define TVM_FFI_ENDIAN_H_

#include <cstddef>
#include <cstdint>

// Not used here, but sources count on getting it with this header.
#ifdef __linux__
#include <endian.h>
#endif

#define TVM_FFI_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
#ifndef TVM_FFI_IO_USE_LITTLE_ENDIAN
#define TVM_FFI_IO_USE_LITTLE_ENDIAN 1
#endif
#define TVM_FFI_IO_NO_ENDIAN_SWAP (TVM_FFI_IO_USE_LITTLE_ENDIAN == TVM_FFI_LITTLE_ENDIAN)

namespace tvm::ffi {

// Reverses the bytes of each of `count` items in place.
inline void ByteSwap(void* items, size_t item_size, size_t count) {
  for (char* item = static_cast<char*>(items); count != 0; --count, item += item_size) {
    for (char *low = item, *high = item + item_size; high - low > 1; ++low) {
      char held = *--high;
      *high = *low;
      *low = held;
    }
  }
}

}  // namespace tvm::ffi

#endif  // TVM_FFI_ENDIAN_H_
