// What `_values/error.py` writes the methods of Error with.
#include "conversion/to_python.h"
#include "interpreter/builtins.h"
#include "wrappers/error.h"
#include "wrappers/globals.h"

namespace tvm::ffi::python {
namespace {

nb::object NewError(std::string_view kind, std::string_view message, std::string_view backtrace) {
  TVMFFIByteArray parts[] = {impl::Span(kind), impl::Span(message), impl::Span(backtrace)};
  void* error = nullptr;
  if (TVMFFIErrorCreate(&parts[0], &parts[1], &parts[2], &error) != 0) throw std::bad_alloc();
  return NewWrapper(state.types.error, static_cast<TVMFFIObject*>(error));
}

nb::tuple Texts(nb::handle wrapper) {
  Any error = RequireObject(wrapper, kTVMFFIError);
  ReadLock lock(error.raw().v_obj);
  const TVMFFIErrorCell& cell = *TVMFFIErrorGetCellPtr(error.raw().v_obj);
  return nb::make_tuple(Name(cell.kind), Name(cell.message), Name(cell.backtrace));
}

nb::object Context(nb::handle wrapper) {
  Any error = RequireObject(wrapper, kTVMFFIError);
  void* context = TVMFFIErrorGetCellPtr(error.raw().v_obj)->extra_context;
  return ToPython(impl::ObjectValue(static_cast<TVMFFIObject*>(context)));
}

void ReplaceBacktrace(nb::handle wrapper, std::string_view backtrace) {
  Any error = RequireObject(wrapper, kTVMFFIError);
  TVMFFIObject* handle = error.raw().v_obj;
  WriteLock lock(handle);
  TVMFFIByteArray lines = impl::Span(backtrace);
  TVMFFIErrorGetCellPtr(handle)->update_backtrace(handle, &lines,
                                                  kTVMFFIBacktraceUpdateModeReplace);
}

}  // namespace

void BindErrorValues(nb::module_& module) {
  module.attr("ERROR_NAME_TO_TYPE") = state.class_by_kind;
  module.attr("ERROR_TYPE_TO_NAME") = state.kind_by_class;
  module.def("_new_error", NewError, "kind"_a, "message"_a, "backtrace"_a);
  module.def("_error_texts", Texts, "error"_a);
  module.def("_error_context", Context, "error"_a);
  module.def("_replace_backtrace", ReplaceBacktrace, "error"_a, "backtrace"_a);
  module.def(
      "_exception_for",
      [](nb::handle error) { return ExceptionFor(RequireObject(error, kTVMFFIError).raw().v_obj); },
      "error"_a);
}

}  // namespace tvm::ffi::python
