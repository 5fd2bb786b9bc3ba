// Functions and classes with named parameters, and probes of the state that a call runs in.
#include <dlfcn.h>
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/reflection/registry.h>

#include <csignal>
#include <thread>

namespace named {

using namespace tvm::ffi;
namespace refl = reflection;

class RangeObj : public Object {
 public:
  RangeObj(int64_t start, int64_t stop) : start(start), stop(stop) {}
  int64_t Count(int64_t step) const { return (stop - start) / step; }

  int64_t start, stop;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("named.Range", RangeObj, Object);
};

class JobObj : public Object {
 public:
  int64_t retries = 0;
  String title;
  bool urgent = false;
  Function action;

  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO("named.Job", JobObj, Object);
};

// No class is ever bound to this one.
class ChoreObj : public JobObj {
 public:
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("named.Chore", ChoreObj, JobObj);
};

Array<Any> Label(int64_t number, String unit, double scale) { return {number, unit, scale}; }

// -1 where the interpreter cannot tell.
int64_t HoldsGil() {
  auto check = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "PyGILState_Check"));
  return check != nullptr ? check() : -1;
}

void Interrupt() {
  std::raise(SIGINT);
  if (TVMFFIEnvCheckSignals() != 0) throw EnvErrorAlreadySet();
}

void FailBecause(Function cause) {
  try {
    cause();
  } catch (const Error& error) {
    throw Error("ValueError", "outer", "", error, std::nullopt);
  }
}

// Calls the function once the interpreter is gone, from a new thread and then from the exiting one.
void CallAtExit(Function function) {
  static Function kept = function;
  std::atexit([] {
    std::thread([] { kept(); }).detach();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    try {
      kept();
    } catch (const Error& error) {
      std::puts(error.what());
    }
  });
}

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<RangeObj>()
      .def(refl::init<int64_t, int64_t>(), refl::arg("start"), refl::arg("stop") = 10)
      .def_ro("start", &RangeObj::start, "The first number.")
      .def_ro("stop", &RangeObj::stop)
      .def("count", &RangeObj::Count, "Count the steps.", refl::arg("step") = 1)
      .def_static(
          "twice", [](int64_t value) { return 2 * value; }, refl::arg("value"))
      .def_static(
          "describe", [](int64_t) { return String("number"); }, refl::arg("number"))
      .def_static("describe", [](String) { return String("text"); }, refl::arg("text"));
  refl::ObjectDef<JobObj>()
      .def_rw("retries", &JobObj::retries, refl::default_value(3))
      .def_rw("title", &JobObj::title)
      .def_rw("urgent", &JobObj::urgent, refl::kw_only(true), refl::default_value(false))
      .def_rw("action", &JobObj::action, refl::kw_only(true), refl::default_value(nullptr));
  refl::ObjectDef<ChoreObj>();
  refl::GlobalDef()
      .def("named.label", Label, "Label a number.", refl::arg("number"), refl::arg("unit") = "m",
           refl::arg("scale") = 1.5)
      .def("named.unnamed", Label)
      .def(
          "named.keyword", [](int64_t from, int64_t to) { return to - from; }, refl::arg("from"),
          refl::arg("to"))
      .def_packed("named.count", [](PackedArgs args, Any* result) { *result = args.size(); })
      .def("named.echo", [](Any value) { return value; })
      .def("named.during", [](ObjectRef, Function action) { return action(); })
      .def("named.chore", [] { return ObjectRef(make_object<ChoreObj>()); })
      .def("named.holds_gil", HoldsGil)
      .def("named.keeps_gil", HoldsGil, refl::keep_gil())
      .def("named.call_at_exit", CallAtExit)
      .def("named.interrupt", Interrupt)
      .def("named.fail_because", FailBecause);
}

}  // namespace named

TVM_FFI_DLL_EXPORT_TYPED_FUNC(label, named::Label, "Label a number.",
                              tvm::ffi::reflection::arg("number"),
                              tvm::ffi::reflection::arg("unit") = "m",
                              tvm::ffi::reflection::arg("scale") = 1.5);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(keeps_gil, named::HoldsGil, tvm::ffi::reflection::keep_gil());
