// The containers, and the key hooks of both generations.
#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/reflection/registry.h>

#include <map>
#include <random>

#include "check.h"

using namespace tvm::ffi;

namespace {

template <typename Range>
std::vector<int> Items(const Range& range) {
  return {range.begin(), range.end()};
}

template <int kKind>
struct KeyObj : Object {
  explicit KeyObj(int64_t number) : value(number) {}
  int64_t value;
  static constexpr const char* kKeys[6] = {"keys.Old",         "keys.New",
                                           "keys.OldHashOnly", "keys.NewHashOnly",
                                           "keys.OldRebuilt",  "keys.NewUnmarked"};
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(kKeys[kKind], KeyObj, Object);
};

int64_t ValueOf(const Any& key) { return *reinterpret_cast<const int64_t*>(key.raw().v_obj + 1); }

int64_t OldHash(const Any& key) {
  TVM_FFI_CHECK_GE(ValueOf(key), 0, ValueError);
  return ValueOf(key);
}

bool OldEqual(const Any& a, const Any& b) { return ValueOf(a) == ValueOf(b); }

TVMFFIAny NewHash(const Any& key) {
  return (ValueOf(key) < 0 ? Any(Error("ValueError", "negative", "")) : Any(ValueOf(key))).Detach();
}

TVMFFIAny NewEqual(const Any& a, const Any& b) { return Any(OldEqual(a, b)).Detach(); }

template <int kKind>
ObjectRef Key(int64_t number) {
  return ObjectRef(make_object<KeyObj<kKind>>(number));
}

template <int kKind, typename Hash, typename Equal>
void CheckHooks(Hash* hash, Equal* equal) {
  reflection::TypeAttrDef<KeyObj<kKind>> type;
  type.attr("__any_hash__", reinterpret_cast<void*>(hash));
  if (equal != nullptr) type.attr("__any_equal__", reinterpret_cast<void*>(equal));

  // Clients of either generation can call a Function, but only their own kind of pointer.
  Function stored = reflection::TypeAttrColumn("__any_hash__")[Key<kKind>(0).type_index()]
                        .template cast<Function>();
  CHECK_THROWS(stored(5), "TypeError", "keys.");

  // 1 and 67 are the type indices of what a newer hook returns.
  for (int i : {1, 67, 0, 12345}) CHECK(stored(Key<kKind>(i)).template cast<int>() == i);
  Map<ObjectRef, int> map;
  for (int i = 0; i < 100; ++i) map.Set(Key<kKind>(i), i);
  for (const auto& [key, i] : map) CHECK(map[equal != nullptr ? Key<kKind>(i) : key] == i);
  CHECK_THROWS(map.Set(Key<kKind>(-1), 0), "ValueError", "");
  CHECK(map.size() == 100);
}

}  // namespace

TEST(AnArrayIsCopiedOnlyWhenShared) {
  Array<int> array{1, 2, 3}, copy = array;
  array.Set(0, 9);
  const ArrayObj* own = array.GetArrayObj();
  array.erase(array.begin() + 1);
  array.push_back(4);
  CHECK(array.GetArrayObj() == own && Items(array) == Items(Array{9, 3, 4}) && copy[0] == 1);
  array.insert(array.begin() + 1, array.begin(), array.end());
  CHECK(Items(array) == Items(Array{9, 9, 3, 4, 3, 4}));
  CHECK(copy.Map([](int x) { return x; }).same_as(copy) &&
        copy.Map([](int x) { return x / 2.0; })[0] == 0.5);
  copy.MutateByApply([](int x) { return -x; });
  CHECK(Items(Array<int>::Agregate(0, copy)) == Items(Array{0, -1, -2, -3}));
  CHECK_THROWS(array[6], "IndexError", "Index 6 out of bounds 6");
  CHECK_THROWS(Array<int>().pop_back(), "IndexError", "");
}

TEST(AListIsShared) {
  List<int> list, alias = list;
  for (int i = 0; i < 100; ++i) list.push_back(i);
  alias.erase(alias.begin() + 2, alias.end());
  alias.resize(3);
  CHECK(Items(list) == Items(Array{0, 1, 0}));
}

TEST(ConversionsCopyOnlyWhenNeeded) {
  Array<int> numbers{1, 2};
  CHECK(Any(numbers).cast<Array<Any>>().same_as(numbers) &&
        Any(numbers).cast<List<double>>()[1] == 2.0);
  CHECK(Any(numbers).cast<Shape>().Product() == 2);
  auto [flag, real] = Any(numbers).cast<Tuple<bool, double>>();
  CHECK(flag && real == 2.0);
  CHECK_THROWS(Any(numbers).cast<Tuple<int>>(), "TypeError", "size=2");
  Dict<String, int> dict{{"a", 1}};
  CHECK(Any(dict).cast<Map<String, double>>()["a"] == 1.0);
  CHECK_THROWS((Any(dict).cast<Map<String, String>>()), "TypeError", "some value is int");
  CHECK_THROWS(dict["b"], "KeyError", "\"b\"");
}

TEST(AMappingAgreesWithAModel) {
  std::mt19937 random(7);
  for (int range : {5, 20, 3000}) {
    Map<int, int> map, snapshot;
    std::map<int, int> model, model_snapshot;
    for (int step = 0; step < 10000; ++step) {
      int key = random() % range;
      if (random() % 3 == 0) {
        map.erase(key), model.erase(key);
      } else {
        map.Set(key, step), model[key] = step;
      }
      if (step % 1000 == 500) snapshot = map, model_snapshot = model;
      key = random() % range;
      CHECK(map.size() == model.size() && map.count(key) == model.count(key));
    }
    CHECK(std::map<int, int>(map.begin(), map.end()) == model);
    CHECK(std::map<int, int>(snapshot.begin(), snapshot.end()) == model_snapshot);
  }
}

TEST(ReleasingAValueMayChangeItsContainer) {
  List<Any> list;
  Dict<int, Any> dict;
  auto meddler = [&] {
    std::shared_ptr<void> on_release(nullptr, [&](void*) {
      for (int i = 0; i < 50; ++i) list.push_back(i), dict.Set(100 + i, i);
    });
    return Function::FromTyped([on_release] {});
  };
  list = {meddler(), meddler()};
  list.clear();
  CHECK(list.size() == 100);
  dict.Set(0, meddler());
  dict.clear();
  CHECK(dict.size() == 50 && list.size() == 150);
}

TEST(KeyHooksOfBothGenerations) {
  CheckHooks<0>(&OldHash, &OldEqual);
  CheckHooks<1>(&NewHash, &NewEqual);
  CheckHooks<2, decltype(OldHash), void>(&OldHash, nullptr);
  reflection::ObjectDef<KeyObj<3>>();
  CheckHooks<3, decltype(NewHash), void>(&NewHash, nullptr);
  reflection::ObjectDef<KeyObj<4>>();
  CheckHooks<4>(&OldHash, &OldEqual);
}

TEST(KeysAreFoundEvenIfNothingTellsTheGenerationOfTheirHook) {
  reflection::TypeAttrDef<KeyObj<5>>().attr("__any_hash__", reinterpret_cast<void*>(&NewHash));
  Map<ObjectRef, int> map;
  for (int i = 0; i < 100; ++i) map.Set(Key<5>(i), i);
  for (const auto& [key, i] : map) CHECK(map[key] == i);
  CHECK(map.size() == 100);
}

TEST(ItemsBindToAutoReferences) {
  Array<String> words{"a", "b"};
  Map<String, String> pairs{{"c", "d"}};
  String seen;
  for (auto& word : words) seen = seen + word;
  for (auto& [key, value] : pairs) seen = seen + key + value;
  auto &last = *words.rbegin(), &found = pairs.at("c");
  CHECK(seen + last + found == "abcdbd");
}

TEST(ASharedContainerIsChangedThroughItsParent) {
  List<List<int>> rows{List<int>{}};
  Dict<String, List<int>> named{{"row", rows[0]}};
  rows[0].push_back(1);
  named["row"].push_back(2);
  CHECK(rows[0].size() == 2);
}
