// The entry points for JSON object graphs. Text is the native form, and values go through it.
#include <tvm/ffi/extra/serialization.h>
#include <tvm/ffi/reflection/registry.h>

#include "members/contents.h"
#include "serialization/graph_format.h"

namespace tvm::ffi {

// The metadata of a graph in the form of values may be anything, so it never becomes text.
json::Value ToJSONGraph(const Any& value, const Any& metadata) {
  auto graph = json::Parse(runtime::WriteGraph(value, {})).cast<json::Object>();
  if (metadata != nullptr) graph.Set("metadata", metadata);
  return graph;
}

Any FromJSONGraph(const json::Value& value) {
  if (!impl::IsMapping(value.raw())) return runtime::ReadGraph("null");
  json::Object graph;
  for (const char* key : {"root_index", "nodes"}) {
    if (auto member = runtime::FindMapped(value.raw().v_obj, key)) graph.Set(key, *member);
  }
  return runtime::ReadGraph(json::Stringify(graph));
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg, reflection::keep_gil;
  reflection::GlobalDef()
      .def("ffi.ToJSONGraph", &ToJSONGraph, "Describe a value as an object graph of JSON values.",
           arg("value"), arg("metadata") = nullptr, keep_gil())
      .def("ffi.FromJSONGraph", &FromJSONGraph,
           "Rebuild the value that an object graph of JSON values describes.", arg("graph"),
           keep_gil())
      .def("ffi.ToJSONGraphString", &runtime::WriteGraph,
           "Describe a value as an object graph in JSON text.", arg("value"),
           arg("metadata") = nullptr, keep_gil())
      .def("ffi.FromJSONGraphString", &runtime::ReadGraph,
           "Rebuild the value that an object graph in JSON text describes.", arg("text"),
           keep_gil());
}

}  // namespace tvm::ffi
