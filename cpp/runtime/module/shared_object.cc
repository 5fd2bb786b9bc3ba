#include "module/shared_object.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <map>

#include "core/function_table.h"
#include "core/load_scope.h"
#include "core/locks.h"
#include "module/elf.h"

namespace tvm::ffi::runtime {
namespace {

struct Loaded {
  // For each path, the files that it has named, in order.
  std::map<std::string, std::vector<std::pair<dev_t, ino_t>>> files;
  // Static initialisers run once, so their failure is repeated from here.
  std::map<void*, Error> failures;
};

[[noreturn]] void CannotLoad(const std::string& path, std::string_view reason) {
  impl::Throw("RuntimeError", {"Failed to load dynamic shared library ", path, ": ", reason});
}

// dlopen answers a name that it has seen with the old library, even if the file has been replaced.
// So each further file gets its own spelling of the path, with its number in `./` and `/` digits.
std::string SpellingFor(const std::string& path, const struct stat& file) {
  auto lock = Lock(Guarded::kModules);
  auto& files = Immortal<Loaded>().files[path];
  std::pair identity{file.st_dev, file.st_ino};
  size_t number = std::find(files.begin(), files.end(), identity) - files.begin();
  if (number == files.size()) files.push_back(identity);
  std::string digits;
  for (; number != 0; number /= 2) digits += number % 2 != 0 ? "./" : "/";
  return std::string(path).insert(path.rfind('/') + 1, digits);
}

// A name without a slash is left to dlopen's own search.
std::string CheckedName(const std::string& path) {
  if (path.empty() || path.find('\0') != path.npos)
    CannotLoad(path, "the path is empty or holds a NUL");
  struct stat file;
  if (path.find('/') == path.npos || stat(path.c_str(), &file) != 0) return path;
  if (!S_ISREG(file.st_mode)) CannotLoad(path, "it is not a regular file");
  if (IsTruncated(path)) CannotLoad(path, "the file is truncated");
  return SpellingFor(path, file);
}

class SharedLibrary final : public Library {
 public:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* Find(std::string_view kind, std::string_view name) const final {
    return dlsym(handle_, impl::Join({kind, name}).c_str());
  }
  std::vector<std::string> SymbolNames() const final { return DefinedSymbols(handle_); }

 private:
  void* handle_;
};

}  // namespace

std::string RuntimePath() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&RuntimePath), &info);
  return info.dli_fname;
}

void* OpenSharedObject(const std::string& path, bool global_symbols) {
  // Compiled kernels import the C functions without naming this library as a dependency.
  dlopen(RuntimePath().c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);

  std::string name = CheckedName(path);
  LoadScope load;
  // Binding now turns a missing symbol into this error instead of death at the first call.
  void* handle =
      dlopen(name.c_str(), RTLD_NOW | RTLD_NODELETE | (global_symbols ? RTLD_GLOBAL : RTLD_LOCAL));
  if (handle == nullptr) CannotLoad(path, std::string(dlerror()));

  auto lock = Lock(Guarded::kModules);
  auto& failures = Immortal<Loaded>().failures;
  if (load.failure) failures.emplace(handle, *load.failure);
  auto found = failures.find(handle);
  if (found == failures.end()) return handle;
  const Error& failure = found->second;
  lock.unlock();

  for (const std::string& added : load.functions) RemoveGlobal(added);
  throw Error(failure.kind(), impl::Join({failure.message(), " (while loading ", path, ")"}),
              failure.backtrace());
}

std::unique_ptr<Library> LoadSharedLibrary(const std::string& path) {
  return std::make_unique<SharedLibrary>(OpenSharedObject(path, false));
}

}  // namespace tvm::ffi::runtime
