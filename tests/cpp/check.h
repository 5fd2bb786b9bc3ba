// The few macros that the C++ unit tests need. Each test file is a program of its own.
#ifndef TESTS_CPP_CHECK_H_
#define TESTS_CPP_CHECK_H_

#include <tvm/ffi/error.h>

#include <cstdio>
#include <string>
#include <vector>

namespace check {

struct Test {
  const char* name;
  void (*body)();
};

inline std::vector<Test> tests;
inline int failures = 0;

inline void Fail(const char* file, int line, const std::string& what) {
  std::printf("%s:%d: %s\n", file, line, what.c_str());
  ++failures;
}

template <typename Body>
void Throws(Body body, const std::string& kind, const std::string& part, const char* file,
            int line) {
  try {
    body();
    Fail(file, line, "no " + kind + " was thrown");
  } catch (const tvm::ffi::Error& error) {
    if (error.kind() != kind || error.message().find(part) == std::string::npos) {
      Fail(file, line, "unexpected " + error.kind() + ": " + error.message());
    }
  }
}

}  // namespace check

#define TEST(Name)                                                                        \
  static void Test##Name();                                                               \
  static const bool kListed##Name = (check::tests.push_back({#Name, &Test##Name}), true); \
  static void Test##Name()

#define CHECK(...) \
  ((__VA_ARGS__) ? void() : check::Fail(__FILE__, __LINE__, "false: " #__VA_ARGS__))

// Put the expression in parentheses if it has a comma outside any.
#define CHECK_THROWS(expression, kind, part) \
  check::Throws([&] { static_cast<void>(expression); }, kind, part, __FILE__, __LINE__)

int main() {
  for (const check::Test& test : check::tests) {
    try {
      test.body();
    } catch (const std::exception& error) {
      check::Fail(test.name, 0, std::string("threw: ") + error.what());
    }
  }
  std::printf("%zu tests ran, %d checks failed\n", check::tests.size(), check::failures);
  return check::tests.empty() || check::failures != 0;
}

#endif  // TESTS_CPP_CHECK_H_
