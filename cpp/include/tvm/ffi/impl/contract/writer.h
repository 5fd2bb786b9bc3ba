// Builds the messages of contracts. With no temporary strings, a caller compiles quickly.
#ifndef TVM_FFI_IMPL_CONTRACT_WRITER_H_
#define TVM_FFI_IMPL_CONTRACT_WRITER_H_

#include <tvm/ffi/impl/contract/rules.h>

#include <cstdarg>

namespace tvm::ffi::impl::contract {

// Where a tensor without data may be, such as one of torch's meta tensors. It fits every `@`.
inline constexpr DLDeviceType kAnyDevice{};
// An extent, a stride or an integer whose value is a symbol of a compiler.
inline constexpr int64_t kSymbolic = INT64_MIN;

struct TVM_FFI_LOCAL Writer {
  TVM_FFI_OUTLINE Writer() {}
  TVM_FFI_OUTLINE ~Writer() {}

  // Appends the pattern, with an argument in place of each of these:
  //   %s  const char*        %v  const std::string_view*    %p  const Parameter*, by its name
  //   %d  int                %n  int64_t                    %a  const int64_t*, and an int for
  //   %t  DLDataType         %e  DLDevice                       their count
  TVM_FFI_OUTLINE void operator()(const char* pattern, ...) {
    va_list rest;
    va_start(rest, pattern);
    Write(pattern, rest);
    va_end(rest);
  }

  TVM_FFI_OUTLINE void Write(const char* pattern, va_list rest) {
    for (; *pattern != '\0'; ++pattern) {
      // clang-format off
      switch (*pattern == '%' ? *++pattern : '\0') {
        case 's': Put(va_arg(rest, const char*)); break;
        case 'v': Put(*va_arg(rest, const std::string_view*)); break;
        case 'p': Put(va_arg(rest, const Parameter*)->name); break;
        case 'd': PutNumber(va_arg(rest, int)); break;
        case 'n': PutNumber(va_arg(rest, int64_t)); break;
        case 't': PutDType(va_arg(rest, DLDataType)); break;
        case 'e': PutDevice(va_arg(rest, DLDevice)); break;
        case 'a': {
          const int64_t* numbers = va_arg(rest, const int64_t*);
          PutNumbers(numbers, va_arg(rest, int));
          break;
        }
        default: Put({pattern, 1});
      }
      // clang-format on
    }
  }

  TVM_FFI_OUTLINE void Put(std::string_view piece) { text.append(piece.data(), piece.size()); }

  [[noreturn]] TVM_FFI_OUTLINE void Raise(const char* kind) const { Throw(kind, {text}); }

  std::string text;

 private:
  TVM_FFI_OUTLINE void PutNumber(long long number) {
    char digits[24];
    std::snprintf(digits, sizeof digits, "%lld", number);
    Put(digits);
  }

  TVM_FFI_OUTLINE void PutNumbers(const int64_t* numbers, int count) {
    Put("[");
    for (int i = 0; i < count; ++i) {
      (*this)(numbers[i] == kSymbolic ? "%s?" : "%s%n", i == 0 ? "" : ", ", numbers[i]);
    }
    Put("]");
  }

  // The runtime has no names for complex types, and fails for a code that it does not know.
  TVM_FFI_OUTLINE void PutDType(DLDataType dtype) {
    if (dtype.code == kDLComplex && dtype.lanes == 1) return (*this)("complex%d", dtype.bits);
    Any name;
    if (TVMFFIDataTypeToString(&dtype, name.slot()) == 0) return Put(Content(name.raw()));
    TakeRaised();
    (*this)("(code %d, %d bits, %d lanes)", dtype.code, dtype.bits, dtype.lanes);
  }

  TVM_FFI_OUTLINE void PutDevice(DLDevice device) {
    for (const DeviceName& known : kDeviceNames) {
      if (known.type == device.device_type) return (*this)("%s:%d", known.name, device.device_id);
    }
    (*this)(device.device_type == kAnyDevice ? "meta" : "device type %d", device.device_type);
  }
};

inline std::string DTypeName(DLDataType dtype) {
  Writer write;
  return write("%t", dtype), write.text;
}

// False if the name is no dtype's.
TVM_FFI_OUTLINE bool ReadDType(std::string_view name, DLDataType* dtype) {
  for (uint8_t bits = 32; bits != 0; bits *= 2) {
    Writer write;
    write("%t", *dtype = {kDLComplex, bits, 1});
    if (name == write.text) return true;
  }
  TVMFFIByteArray span{name.data(), name.size()};
  return TVMFFIDataTypeFromString(&span, dtype) == 0 || (TakeRaised(), false);
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_WRITER_H_
