// Forks while other threads are inside every service.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

#include "../cpp/check.h"
#include "helpers.h"

TEST(TheChildCanUseEveryService) {
  std::atomic<bool> stop{false};
  std::atomic<int> started{0};
  void* handle = nullptr;
  std::thread initialising([&] {
    Once(&handle, [&] {
      ++started;
      while (!stop) usleep(1000);
      return 0;
    });
  });
  std::thread working([&] {
    for (bool first = true; !stop; first = false) {
      Launch(0, [](int, TVMParallelGroupEnv*) { return 0; });
      Free(Allocate(100));
      started += first;
    }
  });
  // A sanitizer's allocator does not survive a fork in the middle of a thread's start.
  while (started < 2) usleep(1000);
  usleep(50000);

  void* inherited = Allocate(100);
  for (int i = 0; i < 10; ++i) {
    pid_t child = fork();
    if (child == 0) {
      alarm(100);
      bool ran = false;
      Once(&handle, [&] { return ran = true, 0; });
      _exit(!(ran && PassesBarriers(0, 2) && Free(inherited) == 0 && Free(Allocate(5000)) == 0));
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  stop = true;
  initialising.join();
  working.join();
  CHECK(Free(inherited) == 0 && PassesBarriers(0, 2));
}
