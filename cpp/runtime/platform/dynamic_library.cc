#include "platform/dynamic_library.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "platform/elf.h"
#include "platform/locks.h"

namespace tvm::ffi::runtime {
namespace {

// A loaded file stays mapped, even once it is deleted, so no other file can get its identity.
using FileId = std::pair<dev_t, ino_t>;
using Revision = std::pair<off_t, std::string>;  // size, and build ID or else time of modification

struct Files {
  struct Latest {
    FileId file;
    size_t number;  // of the files that were at this path before it
  };
  std::map<std::string, Latest> at_path;
  std::map<FileId, Revision> loaded;
  std::map<void*, std::string> first_seen;  // the time of a dependency that has no build ID
};

std::string TimeOf(const struct stat& status) {
  return std::to_string(status.st_mtim.tv_sec) + "." + std::to_string(status.st_mtim.tv_nsec);
}

// Whether the file at `path` is another version of a loaded library. False if there is no file.
bool Differs(void* handle, const LoadedLibrary& held, const std::string& path) {
  struct stat status, own;
  if (stat(path.c_str(), &status) != 0) return false;
  if (!held.build_id.empty()) return held.build_id != Inspect(path).build_id;
  if (stat(held.path.c_str(), &own) != 0) return true;
  auto lock = Acquire(Mutex::kModules);
  return Immortal<Files>().first_seen.try_emplace(handle, TimeOf(own)).first->second !=
         TimeOf(status);
}

// The file of this name in a library's own search folders, or nothing.
std::string InFoldersOf(const LoadedLibrary& library, const std::string& name) {
  std::istringstream folders(library.folders);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (folder.rfind("$ORIGIN", 0) == 0) {
      folder.replace(0, 7, std::filesystem::path(library.path).parent_path());
    }
    if (std::string path = folder + "/" + name; access(path.c_str(), F_OK) == 0) return path;
  }
  return {};
}

// dlopen answers a name that it has seen with the library that it found then. So each further file
// at a path gets an equivalent name of its own, which leaves $ORIGIN as it is. The number is
// written in binary, since a path has a limited length.
std::string NumberedName(const std::filesystem::path& path, size_t number) {
  std::string name = path.parent_path().string() + "/";
  for (; number != 0; number /= 2) name += number % 2 != 0 ? "./" : "/";
  return name + path.filename().string();
}

const char* RuntimePath() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&RuntimePath), &info);
  return info.dli_fname;
}

// Binding now turns a missing symbol into an error instead of death at the first call.
OpenedLibrary Open(const std::string& name, bool global_symbols) {
  // Compiled kernels import the C functions without naming this library as a dependency.
  RuntimeHandle();
  void* handle =
      dlopen(name.c_str(), RTLD_NOW | RTLD_NODELETE | (global_symbols ? RTLD_GLOBAL : RTLD_LOCAL));
  return {handle, handle == nullptr ? dlerror() : ""};
}

}  // namespace

OpenedLibrary OpenDynamicLibrary(const std::string& path, bool global_symbols) {
  if (path.empty() || path.find('\0') != path.npos) {
    return {nullptr, "the path is empty or holds a NUL"};
  }
  struct stat status;
  if (stat(path.c_str(), &status) != 0) return Open(path, global_symbols);
  if (!S_ISREG(status.st_mode)) return {nullptr, "it is not a regular file"};
  auto [is_truncated, edition] = Inspect(path);
  if (is_truncated) return {nullptr, "the file is truncated"};
  FileId file{status.st_dev, status.st_ino};
  if (edition.empty()) edition = TimeOf(status);
  Revision revision{status.st_size, edition};
  std::filesystem::path place = std::filesystem::absolute(path);
  place = std::filesystem::canonical(place.parent_path()) / place.filename();

  Files& files = Immortal<Files>();
  auto lock = Acquire(Mutex::kModules);
  if (auto known = files.loaded.find(file);
      known != files.loaded.end() && known->second != revision) {
    return {nullptr,
            "the file was overwritten in place since it was loaded, which damages the loaded code. "
            "Restart the process. To replace a library, delete the old file first or rename the "
            "new one over it"};
  }
  Files::Latest& latest = files.at_path.try_emplace(place, Files::Latest{file, 0}).first->second;
  if (latest.file != file) latest = {file, latest.number + 1};
  std::string name = NumberedName(place, latest.number);
  lock.unlock();

  OpenedLibrary library = Open(name, global_symbols);
  lock.lock();
  if (library.handle != nullptr) files.loaded.emplace(file, revision);
  return library;
}

std::string OutdatedDependency(void* handle, bool was_just_built) {
  std::set<void*> seen{RuntimeHandle(), handle};
  std::vector<LoadedLibrary> users{InspectLoaded(handle)};
  for (size_t i = 0; i < users.size(); ++i) {
    for (const std::string& name : std::exchange(users[i].needed, {})) {
      void* needed = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
      if (needed == nullptr || !seen.insert(needed).second) continue;
      LoadedLibrary held = InspectLoaded(needed);
      // An upgrade of the system must not stop a process that is running.
      if (held.path.rfind("/lib", 0) == 0 || held.path.rfind("/usr/lib", 0) == 0) continue;
      bool is_own = was_just_built && i == 0 && std::filesystem::path(name).extension() == ".so";
      std::string path = is_own ? InFoldersOf(users[i], name) : "";
      if (path.empty()) path = held.path;
      if (Differs(needed, held, path)) return path;
      users.push_back(std::move(held));
    }
  }
  return {};
}

void* FindSymbol(void* handle, const char* name) { return dlsym(handle, name); }

const void* LibraryAt(const void* address) {
  Dl_info info;
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

void* RuntimeHandle() { return dlopen(RuntimePath(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL); }

std::string PathBesideRuntime(std::string_view name) {
  return std::filesystem::path(RuntimePath()).replace_filename("lib" + std::string(name) + ".so");
}

}  // namespace tvm::ffi::runtime
