// Preloaded, counts the bytes that glibc's allocator hands out. Resident memory moves in pages and
// hides reuse, which is too coarse for a list of a thousand ints.
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* block);

static _Atomic int64_t held, peak;

void heap_reset(void) { held = peak = 0; }

int64_t heap_peak(void) { return peak; }

static void* counted(void* block) {
  int64_t now = held += malloc_usable_size(block);
  if (now > peak) peak = now;
  return block;
}

void* malloc(size_t size) { return counted(__libc_malloc(size)); }

void* calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }

void* realloc(void* block, size_t size) {
  held -= malloc_usable_size(block);
  return counted(__libc_realloc(block, size));
}

void* memalign(size_t alignment, size_t size) { return counted(__libc_memalign(alignment, size)); }

void* aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void** out, size_t alignment, size_t size) {
  *out = memalign(alignment, size);
  return *out ? 0 : ENOMEM;
}

void free(void* block) {
  held -= malloc_usable_size(block);
  __libc_free(block);
}
