// The workspace pool. A counting allocator stands for a device, and shows what the pool keeps.
#include <tvm/ffi/extra/c_env_api.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "../cpp/check.h"
#include "helpers.h"

constexpr int kDevice = kDLExtDev;
constexpr int64_t kMiB = 1 << 20;

struct Device {
  static inline std::atomic<int64_t> blocks, bytes, capacity, offset;

  struct Tensor : DLManagedTensorVersioned {
    int64_t extent;
  };

  // Nobody reads a device's memory from the host, so a token block is enough.
  static int Allocate(DLTensor* prototype, DLManagedTensorVersioned** out, void* context,
                      void (*set_error)(void*, const char*, const char*)) {
    if (bytes + prototype->shape[0] > capacity) {
      set_error(context, "MemoryError", "the device is full");
      return -1;
    }
    auto* tensor = new Tensor{};
    tensor->version = {1, 0};
    tensor->extent = prototype->shape[0];
    tensor->dl_tensor = {std::aligned_alloc(64, 64),
                         prototype->device,
                         1,
                         prototype->dtype,
                         &tensor->extent,
                         nullptr,
                         static_cast<uint64_t>(offset)};
    tensor->deleter = [](DLManagedTensorVersioned* self) {
      --blocks;
      bytes -= static_cast<Tensor*>(self)->extent;
      std::free(self->dl_tensor.data);
      delete static_cast<Tensor*>(self);
    };
    ++blocks;
    bytes += tensor->extent;
    *out = tensor;
    return 0;
  }
};

// Runs `body` in a new thread, which starts with an empty pool and must leave nothing behind.
template <typename Body>
void OnDevice(Body body) {
  Device::capacity = INT64_MAX;
  Device::offset = 0;
  InThreads(1, [&](int) {
    TVMFFIEnvSetDLPackManagedTensorAllocator(Device::Allocate, 0, nullptr);
    body();
  });
  CHECK(Device::blocks == 0);
}

void Touch(int count, int64_t size) {
  std::vector<void*> blocks;
  for (int i = 0; i < count; ++i) blocks.push_back(Allocate(size, kDevice));
  for (void* block : blocks) CHECK(block && Free(block, kDevice) == 0);
}

TEST(BlocksAreAlignedSeparateAndReused) {
  const std::vector<size_t> sizes = {0, 1, 63, 65, 65, 4096, 1 << 20};
  std::vector<char*> blocks;
  for (size_t size : sizes) {
    blocks.push_back(static_cast<char*>(Allocate(size)));
    CHECK(blocks.back() && reinterpret_cast<uintptr_t>(blocks.back()) % 64 == 0);
    std::memset(blocks.back(), blocks.size(), size);
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    CHECK(std::string(blocks[i], sizes[i]) == std::string(sizes[i], i + 1));
    CHECK(Free(blocks[i]) == 0);
  }
  CHECK(Allocate(4000) == blocks[5] && Free(blocks[5]) == 0);
}

TEST(MistakesAreErrors) {
  for (uint64_t size : {UINT64_MAX, UINT64_MAX - 63, uint64_t{1} << 62}) {
    CHECK(!Allocate(size) && Raised("MemoryError: Cannot allocate a workspace"));
  }
  CHECK(!Allocate(8, kDLCUDA) && Raised("no allocator is registered"));
  CHECK(!Allocate(8, -1) && Raised("valid device"));
  void* block = Allocate(8);
  CHECK(Free(block, kDLCUDA) == -1 && Raised("not a workspace"));
  CHECK(Free(&block) == -1 && Raised("not a workspace"));
  CHECK(Free(block) == 0 && Free(block) == -1 && Raised("freed already"));
  CHECK(Free(nullptr) == 0);
}

TEST(ThePoolIsBounded) {
  OnDevice([] {
    Touch(100, 64);
    CHECK(Device::blocks == 32);
    Touch(10, 100 * kMiB);
    CHECK(Device::bytes == 200 * kMiB);
  });
  OnDevice([] {
    Touch(1, 257 * kMiB);
    CHECK(Device::blocks == 0);
    for (int size = 1; size <= 20; ++size) Touch(1, size * kMiB);
    CHECK(Device::bytes == 20 * kMiB);
  });
}

TEST(AFullDeviceGetsTheIdleBlocksBack) {
  OnDevice([] {
    Device::capacity = 4 * kMiB;
    Touch(4, kMiB);
    Touch(1, 4 * kMiB);
    CHECK(!Raised(""));
    CHECK(!Allocate(5 * kMiB, kDevice) && Raised("MemoryError: the device is full"));
  });
}

TEST(ADeviceBlockStaysWithItsStream) {
  OnDevice([] {
    int stream;
    Touch(1, 64);
    Touch(1, 64);
    CHECK(Device::blocks == 1);
    TVMFFIEnvSetStream(kDevice, 0, &stream, nullptr);
    Touch(1, 64);
    CHECK(Device::blocks == 2);
  });
}

TEST(MisalignedDeviceMemoryIsRefused) {
  OnDevice([] {
    Device::offset = 16;
    CHECK(!Allocate(64, kDevice) && Raised("aligned to 64 bytes"));
  });
}

TEST(ABlockOutlivesItsThread) {
  void* block = nullptr;
  OnDevice([&] {
    InThreads(1, [&](int) {
      TVMFFIEnvSetDLPackManagedTensorAllocator(Device::Allocate, 0, nullptr);
      block = Allocate(64, kDevice);
    });
    CHECK(Device::blocks == 1 && Free(block, kDevice) == 0);
  });
}

TEST(ThreadsFreeEachOthersBlocks) {
  std::atomic<void*> shared{nullptr};
  std::atomic<int> failures{0};
  InThreads(4, [&](int thread) {
    for (int i = 0; i < 2000; ++i) {
      void* block = Allocate(64 + i % 300);
      std::memset(block, thread, 64);
      failures += Free(shared.exchange(block)) != 0;
    }
  });
  CHECK(failures == 0 && Free(shared) == 0);
}
