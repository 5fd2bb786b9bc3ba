// Functions for testing calls, errors, signals and tensors inside containers.
#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/reflection/registry.h>

#include <chrono>
#include <thread>

namespace tvm::ffi::testing {
namespace {

namespace refl = reflection;
using refl::arg;
using Values = Array<Any>;
using Named = Map<String, Any>;

int64_t AddOne(int64_t x) { return static_cast<int64_t>(static_cast<uint64_t>(x) + 1); }

int PackedAddOne(void*, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
  TVM_FFI_SAFE_CALL_BEGIN();
  PackedArgs packed(reinterpret_cast<const AnyView*>(args), count);
  *result = Any(AddOne(packed[0].cast<int64_t>())).Detach();
  TVM_FFI_SAFE_CALL_END();
}

// MLIR's execution engine passes the address of each argument, and then that of the result.
void MlirAddOne(void** addresses) {
  *static_cast<int*>(addresses[4]) =
      PackedAddOne(*static_cast<void**>(addresses[0]), *static_cast<TVMFFIAny**>(addresses[1]),
                   *static_cast<int32_t*>(addresses[2]), *static_cast<TVMFFIAny**>(addresses[3]));
}

void RaiseError(const String& kind, const String& message) {
  throw Error(kind, message, TVMFFIBacktrace(__FILE__, __LINE__, "TestRaiseError", 0));
}

void WaitForSignal(int seconds) {
  for (int64_t step = 0; step < int64_t{seconds} * 20; ++step) {
    if (TVMFFIEnvCheckSignals() != 0) throw EnvErrorAlreadySet();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::GlobalDef()
      .def_packed(
          "testing.nop", [](PackedArgs, Any*) {}, "Take any arguments and do nothing.")
      .def_packed(
          "testing.echo", [](PackedArgs args, Any* result) { *result = args[0]; },
          "Return the first argument.")
      .def_packed(
          "testing.apply",
          [](PackedArgs args, Any* result) {
            args[0].cast<Function>().CallPacked(args.Slice(1), result);
          },
          "Call the first argument with the others.")
      .def("testing.add_one", AddOne, "Return `x + 1`.", arg("x"))
      .def("testing.test_raise_error", RaiseError, "Throw an error from C++.", arg("kind"),
           arg("message"))
      .def("testing.run_check_signal", WaitForSignal, "Wait, unless a signal interrupts.",
           arg("seconds"))
      .def(
          "testing.object_use_count",
          [](const Object* object) { return static_cast<int64_t>(object->use_count()); },
          "Count the strong references to an object.", arg("obj"))
      .def(
          "testing.get_add_one_c_symbol", [] { return reinterpret_cast<int64_t>(&PackedAddOne); },
          "Return the address of `add_one` as a packed C function.")
      .def(
          "testing.get_mlir_add_one_c_symbol",
          [] { return reinterpret_cast<int64_t>(&MlirAddOne); },
          "Return the address of `add_one` in MLIR's packed form.")
      .def(
          "testing.optional_tensor_view_has_value",
          [](Optional<TensorView> tensor) { return tensor.has_value(); }, arg("tensor"));

  refl::GlobalDef()
      .def(
          "testing.make_array_with_tensor", [](Tensor tensor) { return Values{tensor}; },
          arg("tensor"))
      .def(
          "testing.make_array_with_mixed",
          [](Tensor tensor, int64_t number) { return Values{tensor, number, "hello"}; },
          arg("tensor"), arg("number"))
      .def(
          "testing.make_empty_array_with_tensor_input", [](Tensor) { return Values(); },
          arg("tensor"))
      .def(
          "testing.make_nested_array_with_tensor",
          [](Tensor tensor) { return Values{Values{tensor, 42}, tensor}; }, arg("tensor"))
      .def(
          "testing.make_list_with_tensor",
          [](Tensor tensor, int64_t number) { return List<Any>{tensor, number}; }, arg("tensor"),
          arg("number"))
      .def(
          "testing.make_map_with_tensor",
          [](Tensor tensor) { return Named{{"tensor", tensor}, {"value", 42}, {"name", "test"}}; },
          arg("tensor"))
      .def(
          "testing.make_dict_with_tensor",
          [](Tensor tensor) { return Dict<String, Any>{{"tensor", tensor}, {"value", 42}}; },
          arg("tensor"))
      .def(
          "testing.make_nested_map_with_tensor",
          [](Tensor first, Tensor second) {
            return Named{
                {"array", Values{first, second}}, {"map", Named{{"t", first}}}, {"scalar", 99}};
          },
          arg("first"), arg("second"));
}

}  // namespace tvm::ffi::testing
