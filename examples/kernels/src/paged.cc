// Attention over a paged cache of keys and values. A planner is told once for each step which
// pages each sequence has, and then serves every layer. Its contracts name its fields.
#include <tvm/ffi/tvm_ffi.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace my_kernels {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;
using ffi::TensorView;

// The order of a page's axes: tokens (n), heads (h) and the items of a head (d).
enum class PageLayout { kNHD, kHND };
TVM_FFI_REFLECT_ENUM(PageLayout, "my_kernels.PageLayout", {"nhd", PageLayout::kNHD},
                     {"hnd", PageLayout::kHND});

template <typename T>
T* RowOf(TensorView cache, PageLayout layout, int64_t page, int64_t token, int64_t head) {
  if (layout == PageLayout::kHND) std::swap(token, head);
  return cache.data<T>() + page * cache.stride(0) + token * cache.stride(1) +
         head * cache.stride(2);
}

void AppendPaged(TensorView keys, TensorView values, TensorView slots, TensorView k_cache,
                 TensorView v_cache, PageLayout layout) {
  ffi::DispatchDType<ffi::Float16, float>(keys.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const int64_t heads = keys.size(1), d = keys.size(2);
    const int64_t page_size = k_cache.size(layout == PageLayout::kNHD ? 1 : 2);
    for (int64_t i = 0; i < keys.size(0); ++i) {
      const int64_t slot = slots.data<int64_t>()[i];
      if (slot < 0 || slot >= k_cache.size(0) * page_size) continue;
      for (int64_t head = 0; head < heads; ++head) {
        for (auto [from, to] : {std::pair(keys, k_cache), std::pair(values, v_cache)}) {
          std::copy_n(from.template data<T>() + (i * heads + head) * d, d,
                      RowOf<T>(to, layout, slot / page_size, slot % page_size, head));
        }
      }
    }
  });
}

// The two caches may be interleaved views of one buffer.
TVM_FFI_DLL_EXPORT_TYPED_FUNC(
    append_paged, AppendPaged,
    "Writes each token to its slot, page * page_size + place. A slot outside the cache, such as "
    "-1, marks padding.",
    refl::arg("keys", "T=float16|float32[n, h, d] @cpu"), refl::arg("values", "T[n, h, d]"),
    refl::arg("slots", "int64[n]"),
    refl::arg("k_cache", "mut T[p, s, h, d] if layout == 0 else [p, h, s, d] last_contiguous"),
    refl::arg("v_cache", "mut T[p, s, h, d] if layout == 0 else [p, h, s, d] last_contiguous"),
    refl::arg("layout") = PageLayout::kNHD);

class DecodePlannerObj : public ffi::Object {
 public:
  DecodePlannerObj(int64_t size, PageLayout order) : page_size(size), layout(order) {}

  // A negative length or page counts as a huge one, which `run` refuses.
  void Plan(TensorView page_table, TensorView lengths) {
    const int64_t width = page_table.size(1);
    sequences_.assign(batch = lengths.size(0), {});
    room = width * page_size, longest = pages_needed = 0;
    for (int64_t i = 0; i < batch; ++i) {
      Sequence& sequence = sequences_[i];
      sequence.length = static_cast<uint32_t>(lengths.data<int32_t>()[i]);
      const int32_t* row = page_table.data<int32_t>() + i * width;
      sequence.pages.assign(row,
                            row + std::min(width, (sequence.length + page_size - 1) / page_size));
      longest = std::max(longest, sequence.length);
      for (uint32_t page : sequence.pages) pages_needed = std::max(pages_needed, page + int64_t{1});
    }
  }

  void Run(TensorView q, TensorView k_cache, TensorView v_cache, TensorView out,
           TensorView sums) const {
    ffi::DispatchDType<ffi::Float16, float>(q.dtype(), [&](auto zero) {
      using T = decltype(zero);
      const int64_t heads = q.size(1), d = q.size(2);
      const int64_t group = heads / k_cache.size(layout == PageLayout::kNHD ? 2 : 1);
      float* mean = sums.data<float>();
      for (int64_t row = 0; row < batch * heads; ++row) {
        const auto& [length, pages] = sequences_[row / heads];
        const T* query = q.data<T>() + row * d;
        std::fill_n(mean, d, 0.f);
        float highest = -INFINITY, total = 0;
        for (int64_t at = 0; at < length; ++at) {
          const int64_t page = pages[at / page_size], head = row % heads / group;
          const T* key = RowOf<T>(k_cache, layout, page, at % page_size, head);
          const T* value = RowOf<T>(v_cache, layout, page, at % page_size, head);
          float score = 0;
          for (int64_t j = 0; j < d; ++j) score += float(query[j]) * float(key[j]);
          score /= std::sqrt(float(d));
          float raised = std::max(highest, score), weight = std::exp(score - raised);
          total = total * std::exp(std::exchange(highest, raised) - raised) + weight;
          for (int64_t j = 0; j < d; ++j) mean[j] += (float(value[j]) - mean[j]) * weight / total;
        }
        std::transform(mean, mean + d, out.data<T>() + row * d, [](float x) { return T(x); });
      }
    });
  }

  int64_t page_size;
  PageLayout layout;
  int64_t batch = 0, longest = 0, room = 0, pages_needed = 0;

  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("my_kernels.DecodePlanner", DecodePlannerObj, ffi::Object);

 private:
  struct Sequence {
    int64_t length;
    std::vector<uint32_t> pages;
  };

  std::vector<Sequence> sequences_;
};

TVM_FFI_STATIC_INIT_BLOCK() {
  using Planner = DecodePlannerObj;
  const char* cache =
      "T[p, self.page_size, h, d] if self.layout == 0 else [p, h, self.page_size, d] "
      "last_contiguous";
  refl::ObjectDef<Planner>("Decodes one token for each sequence of a batch.")
      .def(refl::init<int64_t, PageLayout>(), refl::arg("page_size"),
           refl::arg("layout") = PageLayout::kNHD, refl::where("0 < page_size <= 65536"))
      .def_ro("page_size", &Planner::page_size)
      .def_ro("layout", &Planner::layout)
      .def_ro("batch", &Planner::batch, "The number of sequences in the plan.")
      .def_ro("longest", &Planner::longest, "The most tokens that one of them has.")
      .def_ro("room", &Planner::room, "The tokens that a row of the page table can hold.")
      .def_ro("pages_needed", &Planner::pages_needed, "One more than the highest page in use.")
      .def("plan", &Planner::Plan, "Takes each sequence's pages, and its number of tokens.",
           refl::arg("page_table", "int32[b, _] host"), refl::arg("lengths", "int32[b] host"))
      .def("run", &Planner::Run, "The attention of each query over its sequence.",
           refl::arg("q", "T=float16|float32[self.batch, hq, d] @cpu"), refl::arg("k_cache", cache),
           refl::arg("v_cache", cache), refl::arg("out", "out T[self.batch, hq, d] alias=q"),
           refl::arg("sums", "scratch float32[d]"), refl::where("hq % h == 0"),
           refl::where("self.longest <= self.room and self.pages_needed <= p"));
}

}  // namespace my_kernels
