#include "platform/elf.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <sstream>

namespace tvm::ffi::runtime {
namespace {

template <typename Record>
bool ReadAt(std::istream& file, uint64_t offset, Record& record) {
  return !file.seekg(offset).read(reinterpret_cast<char*>(&record), sizeof record).fail();
}

std::string BuildIdIn(std::istream& file, const ElfW(Phdr) & notes) {
  auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  ElfW(Nhdr) note;
  for (uint64_t at = 0; at < notes.p_filesz && ReadAt(file, notes.p_offset + at, note);) {
    uint64_t size = padded(note.n_namesz) + padded(note.n_descsz);
    if (note.n_type == NT_GNU_BUILD_ID && size <= notes.p_filesz) {
      std::string id(size, '\0');
      file.read(id.data(), size);
      return id;
    }
    at += sizeof note + size;
  }
  return {};
}

// The dynamic section records no count of symbols, so it is worked out from the hash table.
uint32_t CountByGnuHash(const uint32_t* table) {
  uint32_t bucket_count = table[0], first_hashed = table[1];
  const uint32_t* buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
  const uint32_t* chains = buckets + bucket_count;
  uint32_t last = bucket_count == 0 ? 0 : *std::max_element(buckets, chains);
  if (last < first_hashed) return first_hashed;
  while ((chains[last - first_hashed] & 1) == 0) ++last;
  return last + 1;
}

const link_map& MapOf(void* handle) {
  link_map* library = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &library);
  return *library;
}

// glibc makes these addresses absolute on most machines, but not on all.
const void* TableAt(const link_map& library, const ElfW(Dyn) & entry) {
  uintptr_t address = entry.d_un.d_ptr;
  return reinterpret_cast<const void*>(address < library.l_addr ? address + library.l_addr
                                                                : address);
}

// Those that the library defines, or else those that it imports.
std::vector<std::string_view> DynamicSymbols(void* handle, bool defined) {
  const link_map& library = MapOf(handle);
  const ElfW(Sym)* symbols = nullptr;
  const char* names = nullptr;
  uint32_t count = 0;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    const void* table = TableAt(library, *entry);
    if (entry->d_tag == DT_SYMTAB) symbols = static_cast<const ElfW(Sym)*>(table);
    if (entry->d_tag == DT_STRTAB) names = static_cast<const char*>(table);
    if (entry->d_tag == DT_HASH) count = static_cast<const uint32_t*>(table)[1];
    if (entry->d_tag == DT_GNU_HASH) count = CountByGnuHash(static_cast<const uint32_t*>(table));
  }
  std::vector<std::string_view> found;
  for (uint32_t i = 0; i < count; ++i) {
    if ((symbols[i].st_shndx != SHN_UNDEF) == defined)
      found.emplace_back(names + symbols[i].st_name);
  }
  return found;
}

}  // namespace

LibraryFile Inspect(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  uint64_t size = file.tellg();
  ElfW(Ehdr) header;
  LibraryFile found;
  // dlopen itself explains a file that is no ELF library of this machine's kind.
  if (!ReadAt(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof(ElfW(Phdr))) {
    return found;
  }
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment;
    if (!ReadAt(file, header.e_phoff + i * sizeof segment, segment)) return {true, {}};
    if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset) {
      if (segment.p_type == PT_LOAD) return {true, {}};
    } else if (segment.p_type == PT_NOTE && found.build_id.empty()) {
      found.build_id = BuildIdIn(file, segment);
    }
  }
  return found;
}

LoadedLibrary InspectLoaded(void* handle) {
  const link_map& library = MapOf(handle);
  LoadedLibrary found{library.l_name, {}, {}, {}};
  const char* names = nullptr;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = static_cast<const char*>(TableAt(library, *entry));
  }
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) found.needed.emplace_back(names + entry->d_un.d_val);
    if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
      found.folders = names + entry->d_un.d_val;
  }
  // Nothing may throw while the loader's lock is held.
  dl_phdr_info segments{};
  segments.dlpi_name = library.l_name;
  dl_iterate_phdr(
      [](dl_phdr_info* each, size_t, void* data) -> int {
        auto& wanted = *static_cast<dl_phdr_info*>(data);
        if (each->dlpi_name != wanted.dlpi_name) return 0;
        wanted.dlpi_phdr = each->dlpi_phdr;
        return wanted.dlpi_phnum = each->dlpi_phnum;
      },
      &segments);
  for (int i = 0; i < segments.dlpi_phnum && found.build_id.empty(); ++i) {
    ElfW(Phdr) segment = segments.dlpi_phdr[i];
    // A tool that rewrites libraries can leave a note where nothing, or something else, is mapped.
    auto maps_it = [&](const ElfW(Phdr) & load) {
      return load.p_type == PT_LOAD && load.p_offset <= segment.p_offset &&
             segment.p_offset + segment.p_filesz <= load.p_offset + load.p_filesz &&
             segment.p_vaddr - load.p_vaddr == segment.p_offset - load.p_offset;
    };
    if (segment.p_type != PT_NOTE ||
        std::none_of(segments.dlpi_phdr, segments.dlpi_phdr + segments.dlpi_phnum, maps_it)) {
      continue;
    }
    auto* start = reinterpret_cast<const char*>(library.l_addr + segment.p_vaddr);
    std::istringstream notes(std::string(start, segment.p_filesz));
    segment.p_offset = 0;
    found.build_id = BuildIdIn(notes, segment);
  }
  return found;
}

std::vector<std::string> DefinedSymbols(void* handle) {
  std::vector<std::string_view> names = DynamicSymbols(handle, true);
  return {names.begin(), names.end()};
}

// Only those headers call the allocator hook. These C++ functions pass an Optional of an object.
bool UsesLayoutsOf0113(void* handle) {
  std::vector<std::string_view> imports = DynamicSymbols(handle, false);
  auto has = [&](std::string_view start) {
    return std::any_of(imports.begin(), imports.end(), [&](std::string_view name) {
      return name.substr(0, start.size()) == start;
    });
  };
  return has("TVMFFIGetCustomAllocator") &&
         (has("_ZN3tvm3ffi9ModuleObj") || has("_ZN3tvm3ffi15StructuralEqual16GetFirstMismatch") ||
          has("_ZN3tvm3ffi17VisitErrorContext"));
}

size_t BytesLeftInSegment(const void* address) {
  struct Search {
    uintptr_t address;
    size_t left = size_t{1} << 46;
  } search{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        auto& [wanted, left] = *static_cast<Search*>(data);
        for (int i = 0; i < library->dlpi_phnum; ++i) {
          const ElfW(Phdr) & segment = library->dlpi_phdr[i];
          uintptr_t offset = wanted - (library->dlpi_addr + segment.p_vaddr);
          if (segment.p_type == PT_LOAD && offset < segment.p_memsz)
            left = segment.p_memsz - offset;
        }
        return 0;
      },
      &search);
  return search.left;
}

}  // namespace tvm::ffi::runtime
