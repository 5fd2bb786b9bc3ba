// The part of subject.cc that plain C can express, for ctypes.
#include <stdint.h>
#include <string.h>

void empty(void) {}

int64_t add(int64_t a, int64_t b) { return a + b; }

int64_t length(const char* text) { return (int64_t)strlen(text); }

int64_t three(const float* a, const float* b, const float* c) { return (int64_t)(*a + *b + *c); }

int64_t apply(int64_t (*f)(int64_t), int64_t x) { return f(x); }

int64_t total(const int64_t* items, int64_t count) {
  int64_t sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += items[i];
  return sum;
}
