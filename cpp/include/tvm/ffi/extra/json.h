// JSON text to and from ordinary values: None, bool, int, float, String, Array and Map.
#ifndef TVM_FFI_EXTRA_JSON_H_
#define TVM_FFI_EXTRA_JSON_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/extra/base.h>
#include <tvm/ffi/optional.h>

namespace tvm::ffi::json {

using Value = Any;
using Array = ffi::Array<Any>;
// The keys are strings.
using Object = ffi::Map<Any, Any>;

// Also reads NaN, Infinity and -Infinity. Bad text is a ValueError that gives line and column.
// If `error_msg` is given, that message goes there instead and the result is None.
TVM_FFI_EXTRA_CXX_API Value Parse(const String& json_str, String* error_msg = nullptr);

// Writes one line with no spaces, or with `indent` one member a line. List and Dict are accepted;
// any other type that JSON lacks is a ValueError.
TVM_FFI_EXTRA_CXX_API String Stringify(const Value& value,
                                       const Optional<int>& indent = std::nullopt);

}  // namespace tvm::ffi::json

#endif  // TVM_FFI_EXTRA_JSON_H_
