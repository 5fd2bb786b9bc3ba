// Values, strings, objects and errors.
#include <tvm/ffi/cast.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/container/variant.h>
#include <tvm/ffi/rvalue_ref.h>

#include "check.h"

using namespace tvm::ffi;

namespace {

int alive = 0;

struct NodeObj : Object {
  explicit NodeObj(ObjectRef link = {}) : next(std::move(link)) { ++alive; }
  ~NodeObj() { --alive; }
  ObjectRef next;
  static constexpr uint32_t _type_child_slots = 1;
  TVM_FFI_DECLARE_OBJECT_INFO("values.Node", NodeObj, Object);
};

struct LeafObj : NodeObj {
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("values.Leaf", LeafObj, NodeObj);
};

// Beyond the reserved range, over-aligned, and with its header after the table of virtuals.
struct alignas(64) OddObj final : NodeObj {
  virtual int Answer() const { return 42; }
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("values.Odd", OddObj, NodeObj);
};

struct Node : ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Node, ObjectRef, NodeObj);
};

struct MirrorObj : Object {
  TVM_FFI_DECLARE_OBJECT_INFO_LOOKUP("values.Node", 1);
};

Expected<int> Half(int number) {
  TVM_FFI_RET_CHECK_EQ(number % 2, 0, ValueError) << "odd";
  return number / 2;
}

struct Heap {
  void AllocData(DLTensor* tensor) { tensor->data = std::calloc(GetDataSize(*tensor), ++alive); }
  void FreeData(DLTensor* tensor) { std::free(tensor->data), --alive; }
};

}  // namespace

TEST(KeyHashesAreThoseOfPrebuiltClients) {
  AnyHash hash;
  CHECK(hash(nullptr) == 2654435769 && hash(42) == 2654435874 && hash(-1) == 2654435833);
  CHECK(hash(true) == 2654435896 && hash(1.5) == 4609434221268138618);
  CHECK(hash("") == 2654440008 && hash("abcdefg") == 4352227701 && hash("abcdefghi") == 3873181407);
  CHECK(hash(Bytes("\xff\xfe\xfd\xfc\xfb\xfa\xf9\xf8\xf7\xf6\xf5\xf4\xf3\xf2\xf1\xf0", 16)) ==
        3726549296);
  CHECK(!AnyEqual()(1, true) && !AnyEqual()(0.0, -0.0) &&
        AnyEqual()("a long string", "a long string"));
}

TEST(AnIntegerMustFit) {
  enum class Small : uint8_t {};
  int64_t large = (int64_t{1} << 32) + 5;
  CHECK(Any(large).cast<int64_t>() == large && Any(true).cast<int>() == 1 && !Any(true).as<int>());
  CHECK_THROWS(Any(large).cast<int32_t>(), "OverflowError",
               "4294967301, outside the range of int32");
  CHECK_THROWS(Any(-1).cast<size_t>(), "OverflowError", "uint64");
  CHECK_THROWS(Any(256).cast<Small>(), "OverflowError", "uint8");
  CHECK_THROWS(Any(large).cast<Optional<int>>(), "OverflowError", "int32");
  CHECK_THROWS(Any(Array<int64_t>{1, large}).cast<Array<int>>(), "OverflowError", "index 1");
  CHECK_THROWS((Any(large).cast<Variant<String, int>>()), "OverflowError", "int32");
  CHECK(Any(large).cast<Variant<int, double>>().get<double>() == large);
  CHECK_THROWS(Any(1.5).cast<int>(), "TypeError", "from type `float` to `int`");
}

TEST(Uint64HasItsFullRange) {
  Function echo = Function::FromTyped([](uint64_t number) { return number; });
  CHECK(echo(UINT64_MAX).cast<uint64_t>() == UINT64_MAX &&
        echo(UINT64_MAX).type_index() == kTVMFFIBigInt);
  CHECK(echo(uint64_t{7}).type_index() == kTVMFFIInt);
  CHECK_THROWS(echo(UINT64_MAX).cast<int64_t>(), "OverflowError", "int64");
}

TEST(Strings) {
  String small = "short", large = small + ", and then longer", moved = std::move(small);
  CHECK(moved == "short" && small.empty() && large.size() == 22 && large.c_str()[22] == '\0');
  CHECK(large > moved && std::string("short") == moved && large.starts_with(moved) &&
        large.ends_with("er"));
  CHECK(large.find("and") == 7 && large.substr(7, 3) == "and" && large.Split(' ').size() == 4);
  CHECK(Any(std::string("a\0b", 3)).cast<String>().size() == 3 && !Any("a").try_cast<Bytes>());
  CHECK(Any(Bytes("ab", 2)).cast<std::string>() == "ab");
  CHECK(EscapeStringJSON("\"/\x01é") == R"("\"\/\u0001é")" &&
        EscapedStringPy("é\n\xff") == R"("\u00e9\n\xff")");
  String zero("\0\x7f%", 3);
  CHECK(EscapeStringJSON(zero) == R"("\u0000\u007f%")" &&
        EscapedStringPy(zero) == R"("\x00\x7f%")");
}

TEST(NamesConvertToDtypesAndDevices) {
  CHECK(Any("bf16x2").cast<DLDataType>() == DLDataType{kDLBfloat, 16, 2});
  CHECK(DTypeAbbrev(StringToDLDataType("float8_e4m3fn")) == "f8_e4m3fn");
  CHECK(Any("cuda:12").cast<DLDevice>().device_id == 12);
  CHECK(DTypeAbbrev({kDLBfloat, 16, 1}) == "bf16" && DTypeAbbrev({kDLUInt, 8, 4}) == "u8x4");
  CHECK(!Any(1).try_cast<DLDevice>() && !Any(1).try_cast<DLDataType>());
  for (const char* bad :
       {"", ":", ":0", "cud", "cuda:", "cuda:1 junk", "cuda:-1", "cuda:4294967297", "gpu"}) {
    CHECK(!Any(bad).try_cast<DLDevice>());
  }
}

TEST(InstancesAndCasts) {
  ObjectRef leaf(make_object<LeafObj>()), odd(make_object<OddObj>());
  CHECK(leaf.as<NodeObj>() && odd.as<Node>() && !leaf.as<OddObj>() && odd.as<MirrorObj>());
  CHECK(odd.as<OddObj>()->Answer() == 42 &&
        reinterpret_cast<uintptr_t>(odd.as<OddObj>()) % 64 == 0);
  CHECK(GetRef<Node>(odd.as<OddObj>()).same_as(odd));
  CHECK(odd.unique());
  CHECK(!Any().cast<Node>().defined() && !Any().try_cast<const NodeObj*>());
  CHECK_THROWS(leaf.as_or_throw<Shape>(), "TypeError", "values.Leaf");
}

TEST(AWeakPointerOutlivesTheContents) {
  ObjectPtr<OddObj> strong = make_object<OddObj>();
  WeakObjectPtr<NodeObj> weak = strong;
  CHECK(weak.lock().get() == strong.get());
  CHECK(!strong.unique() && strong.use_count() == 1);
  strong.reset();
  CHECK(alive == 0 && weak.expired() && weak.lock() == nullptr);
}

TEST(ALongChainIsFreed) {
  ObjectRef chain;
  for (int i = 0; i < 200000; ++i) {
    chain = i % 2 ? ObjectRef(make_object<NodeObj>(chain)) : ObjectRef(Array<ObjectRef>{chain});
  }
  CHECK(alive == 100000);
  chain = {};
  CHECK(alive == 0);
}

TEST(Optionals) {
  Optional<int> number = 3, none;
  Optional<String> text = "words";
  Optional<Node> node = Node(make_object<NodeObj>());
  Optional<ObjectRef> wider = node;
  Optional<std::string> plain = std::string("x");
  CHECK(number == 3 && none == std::nullopt && none.value_or(5) == 5 && number != none);
  CHECK(text.value() == "words" && wider.same_as(*node) && node->next == ObjectRef() &&
        plain->size() == 1);
  CHECK(Any(none) == nullptr && Any(plain).cast<Optional<String>>() == "x");
  CHECK_THROWS(none.value(), "RuntimeError", "optional");
}

TEST(AnRValueRefArrivesAsTheSoleOwner) {
  Function is_sole =
      Function::FromTyped([](RValueRef<Node> node) { return (*std::move(node)).unique(); });
  Node node(make_object<NodeObj>());
  CHECK(!is_sole(node).cast<bool>() && is_sole(RValueRef<Node>(std::move(node))).cast<bool>());
}

TEST(ExpectedCarriesFailures) {
  CHECK(Half(4).value() == 2 && Half(3).is_err() && Half(3).value_or(0) == 0);
  CHECK_THROWS(Half(3).value(), "ValueError", "(1 vs. 0) : odd");
  Function half = Function::FromTyped(Half);
  CHECK(half(3).type_index() == kTVMFFIError && half.CallExpected<int>(8).value() == 4);
  CHECK(half.CallExpected<int>("x").error().kind() == "TypeError");
  CHECK(half.CallExpected<String>(8).error().kind() == "TypeError");
  CHECK(Expected<double>(Half(6)).value() == 3.0 && Expected<void>().is_ok());
}

TEST(ErrorsKeepTheirPlace) {
  int line = __LINE__ + 2;
  try {
    TVM_FFI_ICHECK_LT(line, 0) << "why";
  } catch (const Error& error) {
    CHECK(error.message() == "Check failed: line < 0 (" + std::to_string(line) + " vs. 0) : why");
    CHECK(error.backtrace().find("test_values.cc\", line " + std::to_string(line)) <
          error.backtrace().find('\n'));
    line = 0;
  }
  CHECK(line == 0 && Error("K", "m", "a\nb\n").TracebackMostRecentCallLast() == "b\na\n");
  CHECK_THROWS(Function::FromTyped([] { throw std::logic_error("plain"); })(), "InternalError",
               "plain");
  CHECK_THROWS(Function::FromTyped([] { throw 1; })(), "InternalError", "no std::exception");
}

TEST(AMessageArrivesAsItWasWritten) {
  auto thrown = [](auto write) -> std::string {
    try {
      TVM_FFI_THROW(ValueError) << +write;
    } catch (const Error& error) {
      return error.message();
    }
  };
  CHECK(thrown([](std::ostream& out) -> auto& { return out; }).empty());
  CHECK(thrown([](std::ostream& out) -> auto& { return out.write("a\0%s", 4); }) ==
        std::string("a\0%s", 4));
  CHECK(thrown([](std::ostream& out) -> auto& { return (out << "long").seekp(0) << "s"; }) ==
        "song");
  CHECK(thrown([](std::ostream& out) -> auto& { return out << std::string(100000, 'x'); }).size() ==
        100000);
}

TEST(AnErrorKeepsItsLinks) {
  Error cause("K", "cause", ""), outer("K", "outer", "a\n\nb", cause, Array<int>{1});
  CHECK(outer.cause_chain()->same_as(cause) && outer.extra_context()->as<Array<int>>());
  CHECK(!cause.cause_chain() && !cause.extra_context());
  CHECK(outer.FullMessage() == "Traceback (most recent call last):\nb\n\na\nK: outer\n");
}

TEST(AMessageThatCannotBeWrittenIsAnErrorToo) {
  DLDataType nameless{kDLComplex, 64, 1};
  CHECK_THROWS([&] { TVM_FFI_THROW(TypeError) << "got " << nameless; }(), "ValueError",
               "type_code=5");
}

TEST(Tensors) {
  Tensor tensor = Tensor::FromNDAlloc(Heap{}, {2, 3}, {kDLFloat, 32, 1}, {kDLCPU, 0});
  Tensor column = tensor.as_strided({2}, {3}, 1);
  CHECK(tensor.numel() == 6 && tensor.stride(0) == 3 && tensor.size(-1) == 3 &&
        tensor.IsContiguous());
  CHECK(!column.IsContiguous() && column.data_ptr() == static_cast<float*>(tensor.data_ptr()) + 1);
  CHECK(Any(tensor).cast<TensorView>().ndim() == 2);
  CHECK_THROWS(tensor.size(2), "IndexError", "2");
  CHECK_THROWS(Tensor().shape(), "ValueError", "None");
  tensor = {};
  CHECK(alive == 1);
  column = {};
  CHECK(alive == 0);
}
