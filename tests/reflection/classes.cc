// Classes with overloads, comparisons and hidden state. It builds with either set of headers.
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/reflection/registry.h>
#include <tvm/ffi/rvalue_ref.h>

#include <memory>
#include <vector>

using namespace tvm::ffi;
namespace refl = reflection;

namespace {

struct CoinObj : Object {
  explicit CoinObj(int64_t cents) : cents(cents) {}

  int64_t cents;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(PREFIX ".Coin", CoinObj, Object);
};

struct Coin : ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Coin, ObjectRef, CoinObj);
};

struct NoteObj : Object {
  int64_t value = 0;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(PREFIX ".Note", NoteObj, Object);
};

struct TillObj : Object {
  int64_t runs = 0;
  Any content;
  std::vector<int64_t> hidden;
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(PREFIX ".Till", TillObj, Object);
};

struct SafeObj : Object {
  std::unique_ptr<int> hidden;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(PREFIX ".Safe", SafeObj, Object);
};

template <typename T>
auto Answering(const char* answer) {
  return [answer](TillObj* self, T) { return ++self->runs, String(answer); };
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<CoinObj>()
      .def(refl::init<int64_t>())
      .def_ro("cents", &CoinObj::cents, "What it is worth.")
      .def("__eq__", [](const CoinObj* a, Coin b) { return a->cents == b->cents; })
      .def("__lt__", [](const CoinObj* a, const CoinObj* b) { return a->cents < b->cents; })
      .def("__lt__", [](const CoinObj* a, int64_t b) { return a->cents < b; });
  refl::ObjectDef<NoteObj>()
      .def_rw("value", &NoteObj::value)
      .def("__eq__", [](NoteObj* a, NoteObj* b) { return a->value == b->value; })
      .def("__hash__", [](NoteObj* self) { return self->value; })
      .def("__le__", [](NoteObj*, Function other) { return other(); });
  refl::ObjectDef<SafeObj>();
  refl::ObjectDef<TillObj>()
      .def(refl::init<>())
      .def_ro("runs", &TillObj::runs)
      .def_rw("content", &TillObj::content)
      .def("hide", [](TillObj* self, int64_t item) { self->hidden.push_back(item); })
      .def("count", [](TillObj* self) { return static_cast<int64_t>(self->hidden.size()); })
      .def("kind", Answering<int64_t>("int"))
      .def("kind", Answering<double>("float"))
      .def("kind", Answering<DLDataType>("dtype"))
      .def("kind", Answering<String>("str"))
      .def("kind", Answering<Array<int64_t>>("ints"))
      .def("kind", Answering<Array<String>>("strs"))
      .def("kind", Answering<Coin>("coin"))
      .def("kind", Answering<RValueRef<Coin>>("moved"))
      .def("kind", Answering<TensorView>("tensor"))
      .def("kind", Answering<std::string>("bytes"))
      .def("add", [](TillObj* self, Function work) { return ++self->runs, work(); })
      .def("add", Answering<Any>("anything"));
  refl::GlobalDef().def(PREFIX ".vector_add", [](int64_t a, int64_t b) { return a + b; }, "Add.");
}
