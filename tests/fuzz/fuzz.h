// What the fuzz targets share. Each defines Fuzz, and may refuse an input only through Accepts.
#ifndef TESTS_FUZZ_FUZZ_H_
#define TESTS_FUZZ_FUZZ_H_

#include <tvm/ffi/error.h>

#include <algorithm>
#include <string_view>

void Fuzz(std::string_view input);

// Whether `body` succeeded. An error of any kind but those listed ends the run.
template <typename Body>
bool Accepts(std::initializer_list<std::string_view> refusals, Body body) {
  try {
    body();
    return true;
  } catch (const tvm::ffi::Error& error) {
    if (std::count(refusals.begin(), refusals.end(), error.kind()) == 0) throw;
    return false;
  }
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  Fuzz({data, size});
  return 0;
}

#endif  // TESTS_FUZZ_FUZZ_H_
