// Stores any reflected value as a JSON object graph, in which shared objects stay shared.
#ifndef TVM_FFI_EXTRA_SERIALIZATION_H_
#define TVM_FFI_EXTRA_SERIALIZATION_H_

#include <tvm/ffi/extra/json.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/reflection/accessor.h>

namespace tvm::ffi {

// `metadata` is stored beside the graph. A cycle is a ValueError, and an object that could not be
// made again on reading is a TypeError.
TVM_FFI_EXTRA_CXX_API json::Value ToJSONGraph(const Any& value, const Any& metadata = Any(nullptr));

// The types in the graph must be registered. A malformed graph is a ValueError that names the node.
TVM_FFI_EXTRA_CXX_API Any FromJSONGraph(const json::Value& value);

namespace type_attr {

// A type with these is stored as the JSON value that the first gives, in place of its fields.
inline constexpr reflection::AttrKey<TypedFunction<Any(AnyView)>> kDataToJson{"__data_to_json__"};
inline constexpr reflection::AttrKey<TypedFunction<Any(AnyView)>> kDataFromJson{
    "__data_from_json__"};

}  // namespace type_attr
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_SERIALIZATION_H_
