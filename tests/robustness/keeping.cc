// Functions that keep the GIL, and count on what it would give them.
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/reflection/registry.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace keeping {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

struct TallyObj : ffi::Object {
  void Add() {
    int64_t before = count;
    std::this_thread::yield();
    count = before + 1;
  }

  // Whether a second call starts before this one gives up.
  static bool Meet() {
    static std::atomic<int> started{0};
    auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    for (++started; started < 2; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
    }
    return true;
  }

  int64_t count = 0;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("keeping.Tally", TallyObj, ffi::Object);
};

struct ShelfObj : ffi::Object {
  bool StaysStill() const {
    size_t before = items.size();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return items.size() == before;
  }

  ffi::List<int64_t> items;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("keeping.Shelf", ShelfObj, ffi::Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<TallyObj>()
      .def(refl::init<>())
      .def_ro("count", &TallyObj::count)
      .def("add", &TallyObj::Add, refl::keep_gil())
      .def_static("meet", &TallyObj::Meet, refl::keep_gil());
  refl::ObjectDef<ShelfObj>()
      .def(refl::init<>())
      .def_ro("items", &ShelfObj::items)
      .def("stays_still", &ShelfObj::StaysStill, refl::keep_gil());
}

}  // namespace keeping
