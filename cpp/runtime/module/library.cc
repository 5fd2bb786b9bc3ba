#include "module/library.h"

#include <map>
#include <set>
#include <unordered_set>

#include "core/builtins.h"
#include "core/metadata.h"
#include "module/blob.h"
#include "module/imports.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

// Calls a symbol, and keeps its module alive, since the code may look up the module's imports.
struct SymbolFunction : FunctionObj {
  SymbolFunction(void* address, const ModuleObj* owner)
      : symbol(reinterpret_cast<TVMFFISafeCallType>(address)),
        module(impl::Share(impl::Header(owner))) {
    safe_call = &Entry;
    cpp_call = nullptr;
  }
  static int Entry(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    return impl::FromHeader<SymbolFunction>(self)->symbol(nullptr, args, count, result);
  }

  TVMFFISafeCallType symbol;
  ObjectPtr<Object> module;
};

// Names that follow the function prefix but are no functions: data that must never be called.
bool IsReserved(std::string_view name) {
  return name.find('\0') != name.npos || name == "_library_ctx" || name == "_library_bin";
}

// The live modules of each library, by the address of its context variable, oldest first.
using Contexts = std::multimap<void**, ModuleObj*>;

class LibraryModule final : public ModuleObj {
 public:
  explicit LibraryModule(std::unique_ptr<Library> library)
      : library_(std::move(library)),
        context_(static_cast<void**>(library_->Find("", symbol::tvm_ffi_library_ctx))) {
    if (context_ == nullptr) return;
    auto lock = Acquire(Mutex::kModules);
    *context_ = Immortal<Contexts>().emplace(context_, this)->second;
  }

  // The library outlives this module, and its variables still hold the functions lent to it.
  ~LibraryModule() {
    if (context_ == nullptr) return;
    auto lock = Acquire(Mutex::kModules);
    const Map<String, Function>& lent = InternalUnsafe::LookupCache(this);
    if (!lent.empty()) Immortal<std::vector<ObjectRef>>().push_back(lent);
    Contexts& contexts = Immortal<Contexts>();
    *context_ = nullptr;
    for (auto [entry, end] = contexts.equal_range(context_); entry != end;) {
      if (entry->second == this) {
        entry = contexts.erase(entry);
      } else {
        *context_ = entry++->second;
      }
    }
  }

  const char* kind() const final { return "library"; }
  int GetPropertyMask() const final { return Module::kBinarySerializable | Module::kRunnable; }

  Optional<Function> GetFunction(const String& name) final {
    void* address = IsReserved(name.view())
                        ? nullptr
                        : library_->Find(symbol::tvm_ffi_symbol_prefix, name.view());
    if (address == nullptr) return std::nullopt;
    return Function(make_object<SymbolFunction>(address, this));
  }

  Optional<String> GetFunctionMetadata(const String& name) final {
    return ReadText(symbol::tvm_ffi_metadata_prefix, name);
  }

  // Our export macro puts a doc in the metadata instead of a symbol of its own.
  Optional<String> GetFunctionDoc(const String& name) final {
    if (Optional<String> doc = ReadText(symbol::tvm_ffi_doc_prefix, name)) return doc;
    Optional<String> metadata = GetFunctionMetadata(name);
    if (!metadata) return std::nullopt;
    return MetadataEntry(metadata.value(), "doc").as<String>();
  }

  const Library& library() const { return *library_; }

 private:
  Optional<String> ReadText(const char* kind, const String& name) const {
    void* address = IsReserved(name.view()) ? nullptr : library_->Find(kind, name.view());
    if (address == nullptr) return std::nullopt;
    return Function::InvokeExternC(nullptr, reinterpret_cast<TVMFFISafeCallType>(address))
        .cast<String>();
  }

  std::unique_ptr<Library> library_;
  void** context_;
};

using PinnedModules = std::unordered_multiset<Module, ObjectPtrHash, ObjectPtrEqual>;

intptr_t FunctionIdentity(const Function& function) {
  TVMFFIObject* header = impl::Header(function);
  if (header == nullptr || TVMFFIFunctionGetCellPtr(header)->safe_call != &SymbolFunction::Entry) {
    return reinterpret_cast<intptr_t>(header);
  }
  return reinterpret_cast<intptr_t>(impl::FromHeader<SymbolFunction>(header)->symbol);
}

TVM_FFI_STATIC_INIT_BLOCK() {
  Builtin("ffi._FunctionIdentity",
          "A number that tells live functions apart, and is the same for each lookup of a symbol.",
          FunctionIdentity, "function");
}

}  // namespace

Module MakeLibraryModule(std::unique_ptr<Library> library) {
  FillContextSymbols(*library);
  const void* blob = library->Find("", symbol::tvm_ffi_library_bin);
  Module own(make_object<LibraryModule>(std::move(library)));
  return blob != nullptr ? ReadBlob(blob, own) : own;
}

Array<String> ListLibraryFunctions(const Module& module) {
  if (impl::Header(module)->deleter != &impl::FlatDeleter<&impl::Destroy<LibraryModule>>) return {};
  std::string_view prefix = symbol::tvm_ffi_symbol_prefix;
  std::set<std::string> names;
  for (const std::string& name :
       static_cast<LibraryModule*>(module.get())->library().SymbolNames()) {
    if (name.rfind(prefix, 0) != 0 || name.rfind(symbol::tvm_ffi_metadata_prefix, 0) == 0 ||
        name.rfind(symbol::tvm_ffi_doc_prefix, 0) == 0 || IsReserved(name.substr(prefix.size()))) {
      continue;
    }
    names.insert(name.substr(prefix.size()));
  }
  return {names.begin(), names.end()};
}

void Pin(const Module& module) {
  auto lock = Acquire(Mutex::kModules);
  Immortal<PinnedModules>().insert(module);
}

// The caller's reference keeps the module from dying under the lock.
void Unpin(const Module& module) {
  auto lock = Acquire(Mutex::kModules);
  PinnedModules& pinned = Immortal<PinnedModules>();
  if (auto found = pinned.find(module); found != pinned.end()) pinned.erase(found);
}

}  // namespace tvm::ffi::runtime
