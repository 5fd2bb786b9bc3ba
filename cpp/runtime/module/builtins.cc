// Loading by file extension, and the global functions of modules.
#include "core/builtins.h"

#include "module/imports.h"
#include "module/loader.h"

namespace tvm::ffi {

Module Module::LoadFromFile(const String& path) {
  std::string_view name = path.view().substr(path.view().rfind('/') + 1);
  size_t dot = name.rfind('.');
  if (dot == name.npos)
    impl::Throw("RuntimeError",
                {"Failed to get file format from ", path.view(), ": the name has no extension"});
  String format(name.substr(dot + 1));
  if (format == "dll" || format == "dylib" || format == "dso") format = "so";
  String loader_name = "ffi.Module.load_from_file." + format;
  std::optional<Function> loader = Function::GetGlobal(loader_name);
  if (!loader) {
    impl::Throw("RuntimeError",
                {"Loader for `.", format.view(),
                 "` files is not registered: there is no global function ", loader_name.view()});
  }
  return (*loader)(path, format).cast<Module>();
}

namespace runtime {
namespace {

// These reach a module's own code, which may compile or wait for a server, so they release the GIL.
template <typename F, typename... Names>
void Blocking(const char* name, const char* doc, F function, const Names&... parameters) {
  reflection::GlobalDef().def(name, function, doc, reflection::arg("module"),
                              reflection::arg(parameters)...);
}

template <typename Answer>
void Query(const char* name, const char* doc, Answer (ModuleObj::*ask)(const String&, bool)) {
  Blocking(
      name, doc,
      [ask](const Module& module, const String& function, bool also_imports) {
        return (module.get()->*ask)(function, also_imports);
      },
      "name", "query_imports");
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::ObjectDef<ModuleObj>().def_ro("imports_", ModuleObj::InternalUnsafe::kImportsField);

  Builtin("ffi.ModuleLoadFromFile", "Load a module with the loader for the file's extension.",
          &Module::LoadFromFile, "path");
  Builtin(
      "ffi.Module.load_from_file.so", "Load a shared library as a module.",
      [](const String& path, const String&) { return MakeLibraryModule(LoadSharedLibrary(path)); },
      "path", "format");
  Builtin(
      "ffi.ModuleLoadBuild",
      "Load a shared library, which takes over the global functions of earlier builds of `name`.",
      [](const String& path, const String& name) {
        return MakeLibraryModule(LoadSharedLibrary(path, name));
      },
      "path", "name");
  Builtin(
      "ffi.OpenLibrary",
      "Load a shared library for what it registers, with the checks of `load_module`.",
      [](const String& path, bool global_symbols) { OpenSharedObject(path, global_symbols); },
      "path", "global_symbols");
  Builtin("ffi.SystemLib",
          "The module of the statically linked functions; takes an optional name prefix.",
          Function::FromPacked([](PackedArgs args, Any* result) {
            *result = SystemLibrary(args.size() == 0 ? "" : args[0].cast<String>());
          }));
  Builtin("ffi.ModuleListFunctions", "The names of a library's exported functions.",
          ListLibraryFunctions, "module");
  Builtin("ffi.ModuleGlobalsAdd", "Keep a module alive until it is removed again.", Pin, "module");
  Builtin("ffi.ModuleGlobalsRemove", "Undo one `ModuleGlobalsAdd`.", Unpin, "module");
  Builtin(
      "ffi.ModuleGetKind", "The name of the module's kind.",
      [](const Module& module) -> String { return module->kind(); }, "module");
  Builtin(
      "ffi.ModuleGetPropertyMask",
      "A sum of 1 for serialisable, 2 for runnable and 4 for exportable.",
      [](const Module& module) { return module->GetPropertyMask(); }, "module");
  Builtin(
      "ffi.ModuleImportModule", "Make `other` an import of the module.",
      [](const Module& module, const Module& other) { module->ImportModule(other); }, "module",
      "other");
  Builtin(
      "ffi.ModuleClearImports", "Remove the module's imports.",
      [](const Module& module) { module->ClearImports(); }, "module");

  Query<Optional<Function>>("ffi.ModuleGetFunction", "The function `name`, or None.",
                            &ModuleObj::GetFunction);
  Query<bool>("ffi.ModuleImplementsFunction", "Whether there is a function `name`.",
              &ModuleObj::ImplementsFunction);
  Query<Optional<String>>("ffi.ModuleGetFunctionDoc", "The documentation of a function, or None.",
                          &ModuleObj::GetFunctionDoc);
  Query<Optional<String>>("ffi.ModuleGetFunctionMetadata",
                          "The metadata of a function as JSON, or None.",
                          &ModuleObj::GetFunctionMetadata);
  Blocking(
      "ffi.ModuleInspectSource", "The module's source in `format`, or an empty string.",
      [](const Module& module, const String& format) { return module->InspectSource(format); },
      "format");
  Blocking("ffi.ModuleGetWriteFormats", "The formats in which the module can be written.",
           [](const Module& module) { return module->GetWriteFormats(); });
  Blocking(
      "ffi.ModuleWriteToFile", "Write the module to a file.",
      [](const Module& module, const String& path, const String& format) {
        module->WriteToFile(path, format);
      },
      "path", "format");
}

}  // namespace runtime
}  // namespace tvm::ffi
