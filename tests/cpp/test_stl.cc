#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/extra/dtype.h>
#include <tvm/ffi/extra/stl.h>
#include <tvm/ffi/optional.h>

#include "check.h"

using namespace tvm::ffi;

template <typename T>
bool RoundTrips(const T& value) {
  Function echo = Function::FromTyped([](T argument) { return argument; });
  return echo(value).template cast<T>() == value;
}

TEST(EachTypeCrossesACallBothWays) {
  CHECK(RoundTrips(std::vector<std::string>{"a", std::string("longer\0than small", 17)}));
  CHECK(RoundTrips(std::vector<bool>{true, false}));
  CHECK(RoundTrips(std::vector<std::vector<uint64_t>>{{}, {UINT64_MAX}}));
  CHECK(RoundTrips(std::array<double, 2>{0.5, 2}));
  CHECK(RoundTrips(std::tuple<int, std::string, std::optional<float>>{1, "b", std::nullopt}));
  CHECK(RoundTrips(std::tuple<>{}));
  CHECK(RoundTrips(std::map<std::string, std::vector<int>>{{"a", {1}}, {"b", {}}}));
  CHECK(RoundTrips(std::unordered_map<int, int>{{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 0}}));
  CHECK(RoundTrips(std::optional<std::vector<int>>{{1, 2}}));
  CHECK(RoundTrips(std::optional<uint64_t>{UINT64_MAX}));
  CHECK(RoundTrips(std::variant<int, std::vector<int>>{std::vector<int>{3}}));
  CHECK(RoundTrips(Optional<std::vector<int>>(std::vector<int>{4})));
}

TEST(ResultsAreArraysAndMaps) {
  CHECK(Any(std::vector<int>{1, 2}).as<Array<int>>()->size() == 2);
  CHECK(Any(std::make_tuple(1, "a")).as<Array<Any>>()->size() == 2);
  CHECK(Any(std::map<std::string, int>{{"a", 1}}).as<Map<String, int>>()->at("a") == 1);
}

TEST(ListsAndDictsAreAcceptedAndItemsConverted) {
  CHECK(Any(List<int>{1, 2}).cast<std::vector<double>>() == std::vector<double>{1, 2});
  CHECK(Any(List<int>{1, 2}).cast<std::array<int, 2>>()[1] == 2);
  CHECK(Any(Dict<String, int>{{"a", 1}}).cast<std::map<std::string, float>>().at("a") == 1);
}

TEST(AnArrayOfItemsWithNoDefault) {
  auto flags = Any(Array<bool>{false, true}).cast<std::array<StrictBool, 2>>();
  CHECK(!flags[0] && flags[1]);
}

TEST(ARefusalNamesTheItem) {
  Any mixed = Array<Any>{1, "two"};
  CHECK_THROWS(mixed.cast<std::vector<int>>(), "TypeError", "index 1");
  CHECK_THROWS((mixed.cast<std::tuple<int, int>>()), "TypeError", "index 1");
  CHECK_THROWS((mixed.cast<std::array<Any, 3>>()), "TypeError", "size=2");
  CHECK_THROWS((mixed.cast<std::variant<int, std::vector<int>>>()), "TypeError", "index 1");
  CHECK_THROWS(Any("text").cast<std::vector<std::string>>(), "TypeError", "std::vector");
  CHECK_THROWS(Any(1.5).cast<std::optional<int>>(), "TypeError", "std::optional<int>");
}

TEST(AnItemThatDoesNotFitOverflows) {
  CHECK_THROWS(Any(Array<int>{300}).cast<std::vector<uint8_t>>(), "OverflowError", "300");
  Any map = Map<int, int>{{1, -1}};
  CHECK_THROWS((map.cast<std::map<int, unsigned>>()), "OverflowError", "-1");
}

TEST(AVariantPrefersTheExactMember) {
  CHECK(Any(1).cast<std::variant<double, int>>().index() == 1);
  CHECK(Any(true).cast<std::variant<int, bool>>().index() == 1);
  CHECK(Any(1).cast<std::variant<std::string, double>>().index() == 1);
  CHECK(Any("a").cast<std::variant<int, std::string>>().index() == 1);
}

TEST(OptionalsAndVariantsCanBeStored) {
  Array<std::optional<int>> optionals{1, std::nullopt};
  CHECK(optionals[0] == 1 && !optionals[1]);
  Array<std::variant<int, String>> variants{String("a long string")};
  CHECK(std::get<String>(variants[0]) == "a long string");
}

TEST(Functions) {
  using Sum = std::function<int(std::vector<int>)>;
  Function twice = Function::FromTyped(
      [](Sum sum) -> Sum { return [sum](std::vector<int> numbers) { return 2 * sum(numbers); }; });
  Sum sum = [](std::vector<int> numbers) { return numbers.at(0) + numbers.at(1); };
  CHECK(twice(sum).cast<Sum>()({1, 2}) == 6);
  CHECK(Any(Sum()) == nullptr && !Any().cast<Sum>());
}

TEST(PassingAContainerKeepsNoReference) {
  Array<int> item{1};
  Function::FromTyped([](Any) {})(std::vector<Array<int>>{item});
  CHECK(item.use_count() == 1);
}

TEST(Schemas) {
  CHECK(TypeTraits<std::array<int, 3>>::TypeSchema() ==
        R"({"type":"std::array","args":[{"type":"int"},3]})");
  CHECK(TypeTraits<std::map<std::string, std::optional<Any>>>::TypeSchema() ==
        R"({"type":"std::map","args":[{"type":"std::string"},)"
        R"({"type":"std::optional","args":[{"type":"Any"}]}]})");
}

TEST(DTypeTraits) {
  auto name = [](DLDataType dtype) { return DLDataTypeToString(dtype); };
  CHECK(name(dtype_trait<int8_t>::value) == "int8");
  CHECK(name(dtype_trait<const uint64_t>::value) == "uint64");
  CHECK(name(dtype_trait<long long>::value) == "int64");
  CHECK(name(dtype_trait<bool>::value) == "bool");
  CHECK(name(dtype_trait<double>::value) == "float64");
  CHECK(name(dtype_trait<__nv_bfloat16>::value) == "bfloat16");
  CHECK(name(dtype_trait<__hip_fp8_e5m2_fnuz>::value) == "float8_e5m2fnuz");
}
