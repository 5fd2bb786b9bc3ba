#include <tvm/ffi/extra/base64.h>
#include <tvm/ffi/extra/serialization.h>
#include <tvm/ffi/extra/structural_key.h>
#include <tvm/ffi/reflection/registry.h>

#include <unordered_set>

#include "check.h"

using namespace tvm::ffi;

namespace {

struct CounterObj : Object {
  uint64_t total = 0;
  int8_t step = 0;

  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("serialization.Counter", CounterObj, Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  reflection::ObjectDef<CounterObj>()
      .def_ro("total", &CounterObj::total)
      .def_ro("step", &CounterObj::step);
}

}  // namespace

TEST(Base64HasTheVectorsOfItsStandard) {
  const char* encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (size_t size = 0; size < 7; ++size) {
    CHECK(Base64Encode(Bytes("foobar", size)) == encoded[size]);
    CHECK(Base64Decode(String(encoded[size])) == Bytes("foobar", size));
  }
  CHECK_THROWS(Base64Decode(String("Zm9v!m9v")), "ValueError", "offset 4");
  CHECK_THROWS(Base64Decode(String("Z===")), "ValueError", "offset 1");
  CHECK_THROWS(Base64Decode(String("Zg=")), "ValueError", "length 3");
}

TEST(ParseCanReportWithoutThrowing) {
  String problem = "stale";
  CHECK(json::Stringify(json::Parse("[1, 2.5]", &problem)) == "[1,2.5]" && problem.empty());
  CHECK(json::Parse("[1,\n?", &problem) == nullptr);
  CHECK(problem == "Expecting value: line 2 column 1 (char 4)");
  CHECK_THROWS(json::Parse("{"), "ValueError", "Expecting property name");
}

TEST(AGraphOfValuesTakesAnyMetadata) {
  Bytes metadata("not JSON", 8);
  auto graph = ToJSONGraph(Array<int>{7, 7}, metadata).cast<json::Object>();
  CHECK(graph["metadata"].cast<Bytes>() == metadata);
  CHECK(graph["nodes"].cast<json::Array>().size() == 2);
  CHECK(StructuralEqual()(FromJSONGraph(graph), Array<int>{7, 7}));
  CHECK_THROWS(FromJSONGraph(1), "ValueError", "expected an object");
}

TEST(AnIntegerFieldKeepsItsWholeRangeAndNoMore) {
  auto counter = make_object<CounterObj>();
  counter->total = UINT64_MAX - 1;
  CHECK(FromJSONGraph(ToJSONGraph(counter)).as<CounterObj>()->total == UINT64_MAX - 1);
  Any graph = json::Parse(R"({"root_index": 0, "nodes": [
      {"type": "serialization.Counter", "data": {"total": 0, "step": 128}}]})");
  CHECK_THROWS(FromJSONGraph(graph), "ValueError", "(in node 0)");
}

TEST(AStructuralKeyWorksInBothKindsOfContainer) {
  auto key = [](int last) { return StructuralKey(Array<int>{1, last}); };
  CHECK(std::unordered_set<StructuralKey>{key(2), key(2), key(3)}.size() == 2);
  CHECK(Map<StructuralKey, int>{{key(2), 5}}.at(key(2)) == 5);
}

TEST(BothFormsOfShortBytesHashAlike) {
  struct HeapBytes {
    TVMFFIObject header;
    TVMFFIByteArray content;
  } heap{{2, kTVMFFIBytes, 0, nullptr}, {"ab", 2}};
  TVMFFIAny raw{};
  raw.type_index = kTVMFFIBytes;
  raw.v_obj = &heap.header;
  Any old_form = AnyView::CopyFromTVMFFIAny(raw);
  CHECK(StructuralEqual()(old_form, Bytes("ab", 2)));
  CHECK(StructuralHash()(old_form) == StructuralHash()(Bytes("ab", 2)));
}
