// Module: a named collection of functions, such as a loaded library.
#ifndef TVM_FFI_EXTRA_MODULE_H_
#define TVM_FFI_EXTRA_MODULE_H_

#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/extra/base.h>
#include <tvm/ffi/function.h>

namespace tvm::ffi {

class Module;

// Derive from this to add a kind of module. Prebuilt subclasses fix the order of the virtual
// functions, and that there is no virtual destructor.
class TVM_FFI_EXTRA_CXX_API ModuleObj : public Object {
 public:
  virtual const char* kind() const = 0;
  // A sum of Module::ModulePropertyMask.
  virtual int GetPropertyMask() const { return 0; }

  virtual Optional<Function> GetFunction(const String& name) = 0;
  virtual bool ImplementsFunction(const String& name) { return GetFunction(name).has_value(); }
  virtual Optional<String> GetFunctionDoc(const String& /*name*/) { return {}; }
  virtual Optional<String> GetFunctionMetadata(const String& /*name*/) { return {}; }

  virtual void WriteToFile(const String& /*path*/, const String& /*format*/) const {
    Unsupported("WriteToFile");
  }
  virtual Array<String> GetWriteFormats() const { return {}; }
  // What the global `ffi.Module.load_from_bytes.<kind>` reads back.
  virtual Bytes SaveToBytes() const { Unsupported("SaveToBytes"); }
  virtual String InspectSource(const String& /*format*/) const { return {}; }

  // Refuses an import that would close a cycle.
  virtual void ImportModule(const Module& imported);
  virtual void ClearImports();

  // With `also_imports`, these go on to the imports, depth first.
  Optional<Function> GetFunction(const String& name, bool also_imports);
  bool ImplementsFunction(const String& name, bool also_imports);
  Optional<String> GetFunctionDoc(const String& name, bool also_imports);
  Optional<String> GetFunctionMetadata(const String& name, bool also_imports);

  const Array<Any>& imports() const { return imports_; }

  // The runtime's way in to the two members below.
  struct InternalUnsafe;

  static constexpr int32_t _type_index = kTVMFFIModule;
  static constexpr bool _type_final = true;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIModule, ModuleObj, Object)

 protected:
  Array<Any> imports_;

 private:
  [[noreturn]] TVM_FFI_LOCAL void Unsupported(const char* operation) const {
    impl::Throw("RuntimeError", {"Module[", kind(), "] does not support ", operation});
  }

  // Keeps alive the functions that TVMFFIEnvModLookupFromImports has lent out.
  Map<String, Function> lookup_cache_;
};

class Module : public ObjectRef {
 public:
  enum ModulePropertyMask : int {
    kBinarySerializable = 1,     // SaveToBytes works
    kRunnable = 2,               // its functions can be called as they are
    kCompilationExportable = 4,  // WriteToFile gives something to compile or link
  };

  explicit Module(ObjectPtr<ModuleObj> object) : ObjectRef(std::move(object)) {
    TVM_FFI_ICHECK(defined());
  }

  // The file's extension picks the loader: the global `ffi.Module.load_from_file.<extension>`.
  TVM_FFI_EXTRA_CXX_API static Module LoadFromFile(const String& path);
  // Calls `visit` with the name and address of each registered context symbol.
  TVM_FFI_EXTRA_CXX_API static void VisitContextSymbols(
      const TypedFunction<void(String, void*)>& visit);

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Module, ObjectRef, ModuleObj);
};

// What the loader looks for in a library.
namespace symbol {

inline constexpr const char *tvm_ffi_symbol_prefix = "__tvm_ffi_",
                            *tvm_ffi_metadata_prefix = "__tvm_ffi__metadata_",
                            *tvm_ffi_doc_prefix = "__tvm_ffi__doc_",
                            *tvm_ffi_main = "__tvm_ffi_main",
                            *tvm_ffi_library_ctx = "__tvm_ffi__library_ctx",
                            *tvm_ffi_library_bin = "__tvm_ffi__library_bin";

}  // namespace symbol
}  // namespace tvm::ffi

#endif  // TVM_FFI_EXTRA_MODULE_H_
