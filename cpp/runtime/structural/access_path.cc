// Registers AccessStep and AccessPath, with their methods and how they print.
#include <tvm/ffi/reflection/access_path.h>

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

using reflection::AccessKind;
using reflection::AccessPath;
using reflection::AccessPathObj;
using reflection::AccessStep;
using reflection::AccessStepObj;

void AppendStep(std::string& text, const AccessStepObj& step, const Function& print) {
  if (step.kind == AccessKind::kAttr && IsString(step.key.raw())) {
    return Append(text, {".", Content(step.key.raw())});
  }
  bool missing = step.kind >= AccessKind::kAttrMissing;
  Append(text, {missing ? "[<missing:" : "[", print(step.key).cast<String>().view(),
                missing ? ">]" : "]"});
}

String StepRepr(const AccessStepObj* step, const Function& print) {
  std::string text;
  AppendStep(text, *step, print);
  return text;
}

String PathRepr(const AccessPathObj* path, const Function& print) {
  std::string text = "<root>";
  for (const AccessStep& step : path->ToSteps()) AppendStep(text, *step.get(), print);
  return text;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg, reflection::init, reflection::keep_gil;
  using Path = AccessPathObj;
  reflection::ObjectDef<AccessStepObj>("One step of an access path.", init(false))
      .def_ro("kind", &AccessStepObj::kind,
              "0 for a field, 1 for an element, 2 for a mapped value; 3 to 5 if it is missing.")
      .def_ro("key", &AccessStepObj::key, "The name, the index or the mapping's key.")
      .def_type_attr("__ffi_repr__", &StepRepr);
  reflection::ObjectDef<Path>("The way from a root value to one of its parts.", init(false))
      .def_ro("parent", &Path::parent, "The path without its last step; None for the root.")
      .def_ro("step", &Path::step, "The last step; None for the root.")
      .def_ro("depth", &Path::depth, "The number of steps.")
      .def_static("_root", &AccessPath::Root, "Return the path with no steps.", keep_gil())
      .def("_extend", &Path::Extend, "Add a step.", arg("step"), keep_gil())
      .def("_attr", &Path::Attr, "Go to a field.", arg("name"), keep_gil())
      .def("_array_item", &Path::ArrayItem, "Go to an element.", arg("index"), keep_gil())
      .def("_map_item", &Path::MapItem, "Go to a mapped value.", arg("key"), keep_gil())
      .def("_attr_missing", &Path::AttrMissing, "Name an absent field.", arg("name"), keep_gil())
      .def("_array_item_missing", &Path::ArrayItemMissing, "Name an absent element.", arg("index"),
           keep_gil())
      .def("_map_item_missing", &Path::MapItemMissing, "Name an absent key.", arg("key"),
           keep_gil())
      .def("_is_prefix_of", &Path::IsPrefixOf, "Tell whether another path begins with this one.",
           arg("other"), keep_gil())
      .def("_to_steps", &Path::ToSteps, "Return the steps, starting at the root.", keep_gil())
      .def("_path_equal", &Path::PathEqual, "Tell whether another path has the same steps.",
           arg("other"), keep_gil())
      .def_type_attr("__ffi_repr__", &PathRepr);
}

}  // namespace
}  // namespace tvm::ffi::runtime
