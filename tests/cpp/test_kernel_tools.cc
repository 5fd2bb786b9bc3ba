// What a kernel uses: elements, dtypes, shapes, tuples and enums.
#include <tvm/ffi/tvm_ffi.h>

#include <cmath>
#include <limits>

#include "check.h"

using namespace tvm::ffi;

namespace paint {
enum class Color : uint8_t { kRed = 1, kBlue = 200, kUnlisted };
TVM_FFI_REFLECT_ENUM(Color, "unit.Color", {"red", Color::kRed}, {"blue", Color::kBlue});
}  // namespace paint

namespace {

using paint::Color;

struct Grid {
  float items[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  int64_t shape[2] = {2, 3}, strides[2] = {-1, 2};
  DLTensor raw{items, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 2 * sizeof(float)};

  TensorView view() const { return &raw; }
};

}  // namespace

TEST(ElementsHonourOffsetAndStrides) {
  Grid grid;
  CHECK(grid.view().data<const float>() == grid.items + 2);
  auto rows = grid.view().accessor<float, 2>();
  CHECK(rows.size(1) == 3 && rows.stride(0) == -1 && rows(0, 0) == 2 && rows(1, 2) == 5);
  rows(1, 0) = 10;
  CHECK(grid.items[1] == 10);
  grid.raw.strides = nullptr;
  CHECK(grid.view().accessor<float, 2>()(1, 2) == 7);
}

TEST(ElementsOfTheWrongKindAreRefused) {
  Grid grid;
  CHECK_THROWS(grid.view().data<double>(), "TypeError", "is float32, but must be float64");
  CHECK_THROWS((grid.view().accessor<float, 3>()), "ValueError", "has 2 axes, but must have 3");
  CHECK_THROWS(Tensor().data<float>(), "ValueError", "is None");
  grid.raw.byte_offset = 1;
  CHECK_THROWS(grid.view().data<float>(), "ValueError", "not aligned to 4 bytes");
  grid.raw.device = {kDLVulkan, 0};
  CHECK_THROWS(grid.view().data<float>(), "ValueError", "not an address");
}

TEST(OneApiDataIsAnAddress) {
  CHECK(IsDirectAddressDevice({kDLOneAPI, 0}) && !IsDirectAddressDevice({kDLOpenCL, 0}));
}

TEST(DispatchPicksTheElementType) {
  auto pick = [](const char* name) {
    return DispatchDType<Float16, BFloat16, int64_t>(
        StringToDLDataType(name), [](auto zero) { return dtype_trait<decltype(zero)>::value; });
  };
  for (const char* name : {"float16", "bfloat16", "int64"}) {
    CHECK(DLDataTypeToString(pick(name)) == name);
  }
  CHECK_THROWS(pick("float16x2"), "TypeError",
               "float16x2, but must be float16 or bfloat16 or int64");
}

// Every value comes back, and each midpoint between neighbours goes to the even one.
template <typename Half>
void CheckRounding(uint16_t infinity, double beyond_largest) {
  auto value = [](int bits) {
    Half half;
    half.bits = static_cast<uint16_t>(bits);
    return static_cast<float>(half);
  };
  for (int bits = 0; bits < infinity; ++bits) {
    float low = value(bits);
    auto middle =
        static_cast<float>((low + (bits + 1 < infinity ? value(bits + 1) : beyond_largest)) / 2);
    CHECK(Half(low).bits == bits && Half(-low).bits == (bits | 0x8000) &&
          value(bits | 0x8000) == -low);
    CHECK(Half(middle).bits == bits + bits % 2);
    CHECK(Half(std::nextafter(middle, 0.0f)).bits == bits);
    CHECK(Half(std::nextafter(middle, INFINITY)).bits == bits + 1);
  }
  CHECK(value(infinity) == INFINITY && Half(INFINITY).bits == infinity);
  CHECK(std::isnan(value(infinity + 1)) && std::isnan(static_cast<float>(Half(NAN))));
  CHECK(Half(std::numeric_limits<float>::denorm_min()).bits == 0);
}

TEST(HalvesRoundToNearestEven) {
  CheckRounding<Float16>(0x7c00, 65536);
  CheckRounding<BFloat16>(0x7f80, std::ldexp(1, 128));
  CHECK(Float16(1).bits == 0x3c00 && Float16(65504).bits == 0x7bff && BFloat16(1).bits == 0x3f80);
  CHECK(Float16(std::ldexp(1.0f, -24)).bits == 1 && Float16(1.5f) * BFloat16(2) + 1 == 4);
}

TEST(ShapesCompareByTheirExtents) {
  Grid a, b;
  CHECK(a.view().shape() == b.view().shape() && a.view().shape() != a.view().strides());
  CHECK(a.view().shape() == Shape{2, 3} && Shape{2, 3} == a.view().shape());
  CHECK(a.view().shape() != ShapeView{2} && Shape{2, 3, 1} != a.view().shape());
  CHECK(ShapeView() == Shape());
}

TEST(BracesMakeATuple) {
  auto [number, text] = []() -> Tuple<int64_t, String> { return {1, "one"}; }();
  CHECK(number == 1 && text == "one");
}

TEST(AnEnumTravelsAsItsMember) {
  Any blue = Color::kBlue;
  CHECK(blue.GetTypeKey() == "unit.Color" && blue.cast<Enum>()->_str_index == "blue");
  CHECK(blue.same_as(Color::kBlue) && blue.cast<Color>() == Color::kBlue);
  CHECK(Any(Array<int>{1, 200}).cast<Array<Color>>()[1] == Color::kBlue);
  CHECK_THROWS(Any(2).cast<Color>(), "TypeError", "2, the value of no member");
  CHECK_THROWS(Any(257).cast<Color>(), "TypeError", "257, the value of no member");
  CHECK_THROWS(Any(true).cast<Color>(), "TypeError", "`bool` to `unit.Color`");
  CHECK_THROWS(Any(Color::kUnlisted), "ValueError", "201");

  reflection::GlobalDef().def(
      "unit.color", [](Color color) { return color; }, reflection::arg("color") = Color::kBlue);
  CHECK(Function::GetGlobalRequired("unit.color")().same_as(blue));
}
