// The library that both runtimes load. It is compiled once, against the peer's headers.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/reflection/overload.h>
#include <tvm/ffi/reflection/registry.h>
#include <tvm/ffi/string.h>

namespace subject {

namespace ffi = tvm::ffi;
namespace refl = tvm::ffi::reflection;

struct PointObj : ffi::Object {
  PointObj(int64_t x, int64_t y) : x(x), y(y) {}
  int64_t Sum() const { return x + y; }

  int64_t x, y;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("subject.Point", PointObj, ffi::Object);
};

struct Point : ffi::ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Point, ffi::ObjectRef, PointObj);
};

// Has no constructor of its own, so the runtime generates one from the fields.
struct PairObj : ffi::Object {
  int64_t x = 0, y = 0;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("subject.Pair", PairObj, ffi::Object);
};

struct BoxObj : ffi::Object {
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("subject.Box", BoxObj, ffi::Object);
};

struct NodeObj : ffi::Object {
  int64_t value = 0;
  ffi::Array<ffi::ObjectRef> children;

  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindTreeNode;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("subject.Node", NodeObj, ffi::Object);
};

// Nodes are numbered level by level, with four children each.
ffi::ObjectRef Subtree(int64_t index, int64_t size) {
  auto node = ffi::make_object<NodeObj>();
  node->value = index;
  for (int64_t child = 4 * index + 1; child <= 4 * index + 4 && child < size; ++child) {
    node->children.push_back(Subtree(child, size));
  }
  return ffi::ObjectRef(node);
}

float First(const ffi::TensorView& tensor) { return *static_cast<float*>(tensor.data_ptr()); }

int64_t Three(ffi::TensorView a, ffi::TensorView b, ffi::TensorView c) {
  return static_cast<int64_t>(First(a) + First(b) + First(c));
}

// As many arguments as a paged attention kernel takes.
using T = ffi::TensorView;
int64_t Wide(T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, int64_t layout,
             int64_t window, bool causal, double scale, double cap, double theta, int64_t seed) {
  float sum = Three(a, b, c) + Three(d, e, f) + Three(g, h, i) + Three(j, k, l);
  return static_cast<int64_t>(sum + scale + cap + theta) + layout + window + causal + seed;
}

int64_t Listed(ffi::Array<ffi::Tensor> all) { return Three(all[0], all[1], all[2]); }

int64_t Total(ffi::Array<int64_t> items) {
  int64_t total = 0;
  for (int64_t item : items) total += item;
  return total;
}

int64_t TotalValues(ffi::Map<ffi::String, int64_t> entries) {
  int64_t total = 0;
  for (const auto& entry : entries) total += entry.second;
  return total;
}

void Fail() { TVM_FFI_THROW(ValueError) << "no good"; }

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<PointObj>()
      .def(refl::init<int64_t, int64_t>())
      .def_ro("x", &PointObj::x)
      .def_ro("y", &PointObj::y)
      .def("sum", &PointObj::Sum);
  refl::ObjectDef<PairObj>().def_ro("x", &PairObj::x).def_ro("y", &PairObj::y);
  auto twice = [](const BoxObj*, int64_t x) { return 2 * x; };
  refl::OverloadObjectDef<BoxObj>()
      .def(refl::init<>())
      .def("plain", twice)
      .def("either", [](const BoxObj*, ffi::TensorView x) { return x.numel(); })
      .def("either", twice);
  refl::ObjectDef<NodeObj>()
      .def_ro("value", &NodeObj::value)
      .def_ro("children", &NodeObj::children);
  refl::GlobalDef()
      .def("subject.empty", [] {})
      .def("subject.add", [](int64_t a, int64_t b) { return a + b; })
      .def("subject.length", [](ffi::String text) { return static_cast<int64_t>(text.size()); })
      .def("subject.same", [](Point point) { return point; })
      .def("subject.three", Three)
      .def("subject.wide", Wide)
      .def("subject.listed", Listed)
      .def("subject.apply", [](ffi::Function f, int64_t x) { return f(x).cast<int64_t>(); })
      .def("subject.fail", Fail)
      .def("subject.total", Total)
      .def("subject.total_values", TotalValues)
      .def("subject.tree", [](int64_t size) { return Subtree(0, size); });
}

}  // namespace subject
