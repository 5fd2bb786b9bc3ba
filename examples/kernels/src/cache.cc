// A class whose methods have contracts: a cache of attention keys and values.
#include <tvm/ffi/tvm_ffi.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>

namespace my_kernels {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;
using ffi::TensorView;

enum class WhenFull { kDropOldest, kDropNewest };
TVM_FFI_REFLECT_ENUM(WhenFull, "my_kernels.WhenFull", {"drop_oldest", WhenFull::kDropOldest},
                     {"drop_newest", WhenFull::kDropNewest});

class CacheObj : public ffi::Object {
 public:
  CacheObj(size_t capacity, WhenFull policy) : when_full(policy), capacity_(capacity) {}

  int64_t Length() const { return entries_.size(); }

  void Append(TensorView keys, TensorView values) {
    for (int64_t i = 0; i < keys.size(0); ++i) {
      Entry& entry = entries_.emplace_back();
      std::copy_n(keys.data<float>() + i * kWidth, kWidth, entry.key.begin());
      std::copy_n(values.data<float>() + i * kWidth, kWidth, entry.value.begin());
      if (entries_.size() <= capacity_) continue;
      when_full == WhenFull::kDropOldest ? entries_.pop_front() : entries_.pop_back();
    }
  }

  void Attend(TensorView queries, TensorView out) const {
    for (int64_t i = 0; i < queries.size(0); ++i) {
      const float* query = queries.data<float>() + i * kWidth;
      Row mean{};
      float highest = -INFINITY, total = 0;
      for (const auto& [key, value] : entries_) {
        float score = std::inner_product(key.begin(), key.end(), query, 0.f) / std::sqrt(kWidth);
        float raised = std::max(highest, score), weight = std::exp(score - raised);
        total = total * std::exp(std::exchange(highest, raised) - raised) + weight;
        for (int j = 0; j < kWidth; ++j) mean[j] += (value[j] - mean[j]) * weight / total;
      }
      std::copy(mean.begin(), mean.end(), out.data<float>() + i * kWidth);
    }
  }

  WhenFull when_full;

  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("my_kernels.Cache", CacheObj, ffi::Object);

 private:
  static constexpr int kWidth = 64;
  using Row = std::array<float, kWidth>;
  struct Entry {
    Row key, value;
  };

  size_t capacity_;
  std::deque<Entry> entries_;
};

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<CacheObj>("The keys and values of one attention head of width 64.")
      .def(refl::init<size_t, WhenFull>(), refl::arg("capacity"), refl::arg("when_full"))
      .def_ro("when_full", &CacheObj::when_full)
      .def("length", &CacheObj::Length, "The number of entries.")
      .def("append", &CacheObj::Append, "Adds an entry for each row.",
           refl::arg("keys", "float32[n, 64] @cpu"), refl::arg("values", "float32[n, 64]"))
      .def("attend", &CacheObj::Attend, "The attention of each query over the entries.",
           refl::arg("queries", "float32[n, 64] @cpu"), refl::arg("out", "out float32[n, 64]"));
}

}  // namespace my_kernels
