#include "module/shared_object.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/function_table.h"
#include "core/load_scope.h"
#include "core/locks.h"
#include "module/elf.h"

namespace tvm::ffi::runtime {
namespace {

using FileId = std::pair<dev_t, ino_t>;
using Revision = std::tuple<off_t, time_t, long>;  // size and modification time

// What dlopen is asked for to get one file.
struct Source {
  std::string name;
  Revision revision;
  void* handle = nullptr;
};

struct Opened {
  int users = 0;                 // live modules, and everyone who opened it for good
  bool detached = false;         // its file may have been overwritten
  std::optional<Error> failure;  // static initialisers run once, so this is repeated
  std::shared_ptr<const std::vector<Registration>> functions;  // and so are these
};

struct Loaded {
  std::map<FileId, Source> sources;
  std::map<std::string, size_t> files_at_path;
  std::map<void*, Opened> libraries;
};

[[noreturn]] void CannotLoad(const std::string& path, std::string_view reason) {
  impl::Throw("RuntimeError", {"Failed to load dynamic shared library ", path, ": ", reason});
}

// dlopen answers a name that it has seen with the old library, even if the file has been replaced.
// So each further file gets its own spelling of the path, with its number in `./` and `/` digits.
std::string Spelling(std::string path, size_t number) {
  std::string digits;
  for (; number != 0; number /= 2) digits += number % 2 != 0 ? "./" : "/";
  return path.insert(path.rfind('/') + 1, digits);
}

// dlopen also knows a file by its inode, so one that was overwritten in place is loaded from a
// copy.
std::string CopyInMemory(const std::string& path) {
  std::string name = "/proc/self/fd/" + std::to_string(memfd_create("tvm_ffi", MFD_CLOEXEC));
  if (!(std::ofstream(name, std::ios::binary) << std::ifstream(path, std::ios::binary).rdbuf())
           .flush()) {
    CannotLoad(path, "it was overwritten in place, and no copy could be made");
  }
  return name;
}

// Null if there is no such file: a name without a slash is then left to dlopen's own search.
Source* FindSource(std::string path) {
  if (path.empty() || path.find('\0') != path.npos)
    CannotLoad(path, "the path is empty or holds a NUL");
  struct stat file;
  if (stat(path.c_str(), &file) != 0) return nullptr;
  if (!S_ISREG(file.st_mode)) CannotLoad(path, "it is not a regular file");
  if (IsTruncated(path)) CannotLoad(path, "the file is truncated");
  if (path.find('/') == path.npos) path = "./" + path;
  Revision revision{file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};

  Loaded& loaded = Immortal<Loaded>();
  auto lock = Lock(Guarded::kModules);
  Source& source = loaded.sources[{file.st_dev, file.st_ino}];
  if (source.handle == nullptr) {
    source = {Spelling(path, loaded.files_at_path[path]++), revision};
  } else if (source.revision != revision && loaded.libraries[source.handle].detached) {
    lock.unlock();
    Source copy{CopyInMemory(path), revision};
    lock.lock();
    source = std::move(copy);
  }
  return &source;
}

class SharedLibrary final : public Library {
 public:
  SharedLibrary(const std::string& path, const std::string& build_name)
      : handle_(OpenSharedObject(path, false, build_name)) {}

  // Whoever lets go of a library expects to be free to overwrite its file.
  ~SharedLibrary() {
    auto lock = Lock(Guarded::kModules);
    Opened& library = Immortal<Loaded>().libraries[handle_];
    if (--library.users != 0 || std::exchange(library.detached, true)) return;
    lock.unlock();
    DetachFromFile(handle_);
  }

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

void* OpenSharedObject(const std::string& path, bool global_symbols,
                       const std::string& build_name) {
  // Compiled kernels import the C functions without naming this library as a dependency.
  dlopen(RuntimePath().c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);

  Source* source = FindSource(path);
  auto lock = Lock(Guarded::kModules);
  std::string name = source != nullptr ? source->name : path;
  lock.unlock();

  bool was_open = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  LoadScope load(
      {source != nullptr ? std::filesystem::absolute(path).lexically_normal().string() : path,
       build_name});
  // Binding now turns a missing symbol into this error instead of death at the first call.
  void* handle =
      dlopen(name.c_str(), RTLD_NOW | RTLD_NODELETE | (global_symbols ? RTLD_GLOBAL : RTLD_LOCAL));
  if (handle == nullptr) CannotLoad(path, std::string(dlerror()));

  lock.lock();
  if (source != nullptr) source->handle = handle;
  auto [place, is_new] = Immortal<Loaded>().libraries.try_emplace(handle);
  Opened& library = place->second;
  library.users += is_new && was_open ? 2 : 1;
  if (load.failure) library.failure = load.failure;
  std::optional<Error> failure = library.failure;
  auto earlier = library.functions;
  lock.unlock();
  if (!failure) {
    if (earlier != nullptr) {
      std::for_each(earlier->rbegin(), earlier->rend(), Reinstate);  // the last of a name counts
    } else if (!load.functions.empty()) {
      for (Registration& function : load.functions) function.replaced.reset();
      auto kept = std::make_shared<std::vector<Registration>>(std::move(load.functions));
      lock.lock();
      library.functions = std::move(kept);
    }
    return handle;
  }

  std::for_each(load.functions.rbegin(), load.functions.rend(), Undo);
  throw Error(failure->kind(), impl::Join({failure->message(), " (while loading ", path, ")"}),
              failure->backtrace());
}

std::unique_ptr<Library> LoadSharedLibrary(const std::string& path, const std::string& build_name) {
  return std::make_unique<SharedLibrary>(path, build_name);
}

}  // namespace tvm::ffi::runtime
