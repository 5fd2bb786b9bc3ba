// The runtime's tables, used by several threads at once.
#include <tvm/ffi/reflection/registry.h>

#include <atomic>
#include <thread>

#include "check.h"

using namespace tvm::ffi;

namespace {

constexpr int kThreads = 4, kRounds = 300;

// Returns how many calls said yes.
template <typename Work>
int InThreads(Work work) {
  std::atomic<int> successes{0};
  std::vector<std::thread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < kRounds; ++round) successes += work(thread, round);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return successes;
}

}  // namespace

TEST(TypesAndAttributesCanBeReadWhileTheyGrow) {
  reflection::EnsureTypeAttrColumn("threads.round");
  reflection::TypeAttrColumn column("threads.round");
  CHECK(InThreads([&](int thread, int round) {
          std::string key = "threads.T" + std::to_string(thread * kRounds + round);
          TVMFFIByteArray span{key.data(), key.size()},
              name = reflection::AsByteArray("threads.round");
          int32_t index = TVMFFITypeGetOrAllocIndex(&span, -1, 1, 0, 1, kTVMFFIObject);
          TVMFFITypeRegisterAttr(index, &name, &AnyView(round).raw());
          return TypeIndexToTypeKey(index) == key && column[index].cast<int>() == round &&
                 column[index - 1].type_index() <= kTVMFFIInt;
        }) == kThreads * kRounds);
}

TEST(ExactlyOneThreadGetsEachName) {
  CHECK(InThreads([](int, int round) {
          try {
            Function::SetGlobal("threads.f" + std::to_string(round), Function::FromTyped([] {}));
            return true;
          } catch (const Error&) {
            return false;
          }
        }) == kRounds);
}

TEST(AFunctionCanBeReplacedWhileItIsCalled) {
  CHECK(InThreads([](int, int round) {
          Function::SetGlobal("threads.shared", Function::FromTyped([round] { return round; }),
                              true);
          return Function::GetGlobalRequired("threads.shared")().cast<int>() < kRounds;
        }) == kThreads * kRounds);
}

TEST(AHandleIsInitialisedOnce) {
  static void* slots[kRounds];
  static std::atomic<int> runs{0};
  InThreads([](int, int round) {
    return TVMFFIHandleInitOnce(slots + round, [](void** out) { return *out = &runs, ++runs, 0; });
  });
  CHECK(runs == kRounds);
}
