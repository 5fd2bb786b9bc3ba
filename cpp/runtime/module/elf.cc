#include "module/elf.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>

namespace tvm::ffi::runtime {
namespace {

template <typename Record>
bool ReadAt(std::ifstream& file, uint64_t offset, Record& record) {
  return !file.seekg(offset).read(reinterpret_cast<char*>(&record), sizeof record).fail();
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

// Calls `visit` with the load address of each library and each of its segments.
template <typename Visit>
void ForEachSegment(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        for (int i = 0; i < library->dlpi_phnum; ++i) {
          (*static_cast<Visit*>(data))(library->dlpi_addr, library->dlpi_phdr[i]);
        }
        return 0;
      },
      &visit);
}

const link_map* LinkMap(void* handle) {
  link_map* library = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &library);
  return library;
}

// The pages hold a sanitizer's guard zones too, so this copy must not be checked.
__attribute__((no_sanitize("address", "thread"))) void CopyPages(void* to, const void* from,
                                                                 size_t size) {
  for (size_t i = 0; i < size / sizeof(long); ++i) {
    static_cast<volatile long*>(to)[i] = static_cast<const long*>(from)[i];
  }
}

// Swaps the pages for a copy in one step. If that fails, they stay as they were.
void ReplaceByCopy(char* pages, size_t size, int protection) {
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  CopyPages(copy, pages, size);
  if (mprotect(copy, size, protection) != 0 ||
      mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, pages) == MAP_FAILED) {
    munmap(copy, size);
  }
}

}  // namespace

bool IsTruncated(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  uint64_t size = file.tellg();
  ElfW(Ehdr) header;
  // dlopen itself explains a file that is no ELF library of this machine's kind.
  if (!ReadAt(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof(ElfW(Phdr))) {
    return false;
  }
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment;
    if (!ReadAt(file, header.e_phoff + i * sizeof segment, segment)) return true;
    if (segment.p_type == PT_LOAD &&
        (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)) {
      return true;
    }
  }
  return false;
}

std::vector<std::string> DefinedSymbols(void* handle) {
  const link_map* library = LinkMap(handle);
  const ElfW(Sym)* symbols = nullptr;
  const char* names = nullptr;
  uint32_t count = 0;
  for (const ElfW(Dyn)* entry = library->l_ld; entry->d_tag != DT_NULL; ++entry) {
    // glibc makes these addresses absolute on most machines, but not on all.
    uintptr_t address = entry->d_un.d_ptr;
    auto* table = reinterpret_cast<const void*>(
        address < library->l_addr ? address + library->l_addr : address);
    if (entry->d_tag == DT_SYMTAB) symbols = static_cast<const ElfW(Sym)*>(table);
    if (entry->d_tag == DT_STRTAB) names = static_cast<const char*>(table);
    if (entry->d_tag == DT_HASH) count = static_cast<const uint32_t*>(table)[1];
    if (entry->d_tag == DT_GNU_HASH) count = CountByGnuHash(static_cast<const uint32_t*>(table));
  }
  std::vector<std::string> defined;
  for (uint32_t i = 0; i < count; ++i) {
    if (symbols[i].st_shndx != SHN_UNDEF) defined.emplace_back(names + symbols[i].st_name);
  }
  return defined;
}

void DetachFromFile(void* handle) {
  const uintptr_t own = LinkMap(handle)->l_addr, page = sysconf(_SC_PAGESIZE);
  // The part that is read-only after relocation has its header after the segment that holds it.
  ForEachSegment([&](uintptr_t base, const ElfW(Phdr) & segment) {
    if (base != own) return;
    uintptr_t start = (base + segment.p_vaddr) & -page;
    auto* pages = reinterpret_cast<char*>(start);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_R)) {
      ReplaceByCopy(pages, ((base + segment.p_vaddr + segment.p_filesz + page - 1) & -page) - start,
                    PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) |
                        (segment.p_flags & PF_X ? PROT_EXEC : 0));
    } else if (segment.p_type == PT_GNU_RELRO) {
      mprotect(pages, ((base + segment.p_vaddr + segment.p_memsz) & -page) - start, PROT_READ);
    }
  });
}

size_t BytesLeftInSegment(const void* address) {
  size_t left = size_t{1} << 46;
  ForEachSegment([&](uintptr_t base, const ElfW(Phdr) & segment) {
    uintptr_t offset = reinterpret_cast<uintptr_t>(address) - (base + segment.p_vaddr);
    if (segment.p_type == PT_LOAD && offset < segment.p_memsz) left = segment.p_memsz - offset;
  });
  return left;
}

}  // namespace tvm::ffi::runtime
