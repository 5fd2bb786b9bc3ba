// One function for each kind of type that a schema can name.
#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/reflection/registry.h>

namespace tvm::ffi::testing {
namespace {

namespace refl = reflection;
using refl::arg;
using Ints = Array<int64_t>;
using IntsByName = Map<String, Ints>;

template <typename T, typename... Extras>
void DefineIdentity(const char* suffix, const Extras&... extras) {
  refl::GlobalDef().def(
      impl::Join({"testing.schema_", suffix}).c_str(), [](T value) { return value; },
      "Return the argument.", arg("value"), extras...);
}

IntsByName WithPresentNumbers(const Array<Optional<int64_t>>& numbers, IntsByName groups,
                              const Optional<String>& name) {
  Ints present;
  for (const Optional<int64_t>& number : numbers) {
    if (number.has_value()) present.push_back(number.value());
  }
  if (name.has_value()) groups.Set(name.value(), present);
  return groups;
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  DefineIdentity<int64_t>(
      "id_int", refl::Metadata{{"bool_attr", true}, {"int_attr", 1}, {"str_attr", "hello"}});
  DefineIdentity<double>("id_float");
  DefineIdentity<bool>("id_bool");
  DefineIdentity<DLDevice>("id_device");
  DefineIdentity<DLDataType>("id_dtype");
  DefineIdentity<String>("id_string");
  DefineIdentity<Bytes>("id_bytes");
  DefineIdentity<Function>("id_func");
  DefineIdentity<TypedFunction<void(int64_t, double, Function)>>("id_func_typed");
  DefineIdentity<Any>("id_any");
  DefineIdentity<ObjectRef>("id_object");
  DefineIdentity<DLTensor*>("id_dltensor");
  DefineIdentity<Tensor>("id_tensor");
  DefineIdentity<Optional<int64_t>>("id_opt_int");
  DefineIdentity<Optional<String>>("id_opt_str");
  DefineIdentity<Optional<ObjectRef>>("id_opt_obj");
  DefineIdentity<Ints>("id_arr_int");
  DefineIdentity<Array<String>>("id_arr_str");
  DefineIdentity<Array<ObjectRef>>("id_arr_obj");
  DefineIdentity<Array<Any>>("id_arr");
  DefineIdentity<List<int64_t>>("id_list_int");
  DefineIdentity<List<String>>("id_list_str");
  DefineIdentity<List<ObjectRef>>("id_list_obj");
  DefineIdentity<Map<String, int64_t>>("id_map_str_int");
  DefineIdentity<Map<String, String>>("id_map_str_str");
  DefineIdentity<Map<String, ObjectRef>>("id_map_str_obj");
  DefineIdentity<Map<Any, Any>>("id_map");
  DefineIdentity<Dict<String, int64_t>>("id_dict_str_int");
  DefineIdentity<Dict<String, String>>("id_dict_str_str");
  DefineIdentity<Variant<int64_t, String>>("id_variant_int_str");
  DefineIdentity<Variant<int64_t, String, Ints>>("variant_mix");

  refl::GlobalDef()
      .def_packed("testing.schema_packed", [](PackedArgs, Any*) {})
      .def("testing.schema_no_args", [] { return 1; })
      .def("testing.schema_no_args_no_return", [] {})
      .def(
          "testing.schema_no_return", [](int64_t) {}, arg("value"))
      .def(
          "testing.schema_tensor_view_input", [](TensorView) {}, arg("tensor"))
      .def("testing.schema_arr_map_opt", WithPresentNumbers,
           "Return `groups`, with the numbers that are not None under `name`.", arg("numbers"),
           arg("groups"), arg("name"));
}

}  // namespace tvm::ffi::testing
