// What sources written for Apache's headers count on: moves, comparisons and lesser-known names.
#include <tvm/ffi/extra/structural_mutate.h>
#include <tvm/ffi/tvm_ffi.h>

#include "check.h"

using namespace tvm::ffi;

namespace {

struct PetObj : Object {
  int Feed(int) { return 1; }
  int Feed(int, double) { return 2; }
  int Feed(char, int) const { return 3; }
  TVM_FFI_DECLARE_OBJECT_INFO("moves.Pet", PetObj, Object);
};
struct CatObj : PetObj {
  TVM_FFI_DECLARE_OBJECT_INFO("moves.Cat", CatObj, PetObj);
};
struct Pet : ObjectRef {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Pet, ObjectRef, PetObj);
};
struct Cat : Pet {
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NULLABLE(Cat, Pet, CatObj);
};

Pet NewPet() { return Pet(make_object<PetObj>()); }

static_assert(object_ref_contains_v<Pet, CatObj> && !object_ref_contains_v<Cat, PetObj>);
static_assert(!object_ref_contains_v<Array<int>, ArrayObj>);
static_assert(detail::storage_enabled_v<String> &&
              !detail::all_storage_enabled_v<Any, std::string>);
static_assert(TypeTraits<ObjectPtr<PetObj>>::convert_enabled);
static_assert(!TypeTraits<ObjectPtr<const PetObj>>::convert_enabled);
static_assert(!TypeTraits<Arc<const PetObj>>::convert_enabled);

// A layer with state, which callbacks that are Functions do not get.
class Counting : public StructuralMutatorObj {
 public:
  using StateTupleType = std::tuple<int&>;
  explicit Counting(const StructuralMutatorVTable* table) : StructuralMutatorObj(table) {}
  Expected<UnchangedOr<Any>> DefaultMutateExpected(AnyView value, InplaceMode mode) noexcept {
    ++descents;
    return StructuralMutatorObj::DefaultMutateExpected(value, mode);
  }
  StateTupleType StateTuple() { return {descents}; }

  int descents = 0;
};

}  // namespace

TEST(ACastOfATemporaryMoves) {
  ObjectRef ref = NewPet();
  CHECK_THROWS(std::move(ref).as_or_throw<Cat>(), "TypeError", "moves.Cat");
  CHECK(!std::move(ref).as<Cat>() && ref.defined());
  CHECK(std::move(ref).as_or_throw<Pet>().unique() && !ref.defined());
  CHECK(ObjectRef(NewPet()).as<Pet>()->unique() && ObjectRef(NewPet()).as<PetObj>() != nullptr);
  Optional<ObjectRef> optional = NewPet();
  CHECK(std::move(optional).as_or_throw<Pet>().unique() && !optional);
}

TEST(ASoleTupleHandsItsItemsOver) {
  auto [pet, number] = Tuple<Pet, int>(NewPet(), 1);
  CHECK(pet.unique() && number == 1);
  Tuple<Pet, int> tuple(NewPet(), 1), shared = tuple;
  CHECK(get<0>(std::move(tuple)).use_count() == 2 && shared.get<0>().defined());
}

TEST(TextTakesOverABuffer) {
  std::string text(40, 'x'), bytes = text;
  const char *text_at = text.data(), *bytes_at = bytes.data();
  CHECK(String(std::move(text)).c_str() == text_at && Bytes(std::move(bytes)).data() == bytes_at);
  CHECK(Any(String(std::string("1234567"))).type_index() == kTVMFFISmallStr);
  CHECK(Map<String, int>{{"12345678", 1}}.at(std::string("12345678")) == 1);
}

TEST(TextCompares) {
  CHECK(String("a").compare("z") == -1 && String("abcd").compare("a") == 1 &&
        String().compare("") == 0);
  CHECK(Bytes("ab", 2) == "ab" && "ab" != Bytes("ab\0", 3) && Bytes("ab", 2) < std::string("ac"));
}

TEST(AnOverloadMayBeAPrefixOfAnother) {
  PetObj pet;
  CHECK((pet.*reflection::overload_cast<int>(&PetObj::Feed))(0) == 1);
  CHECK((pet.*reflection::overload_cast<int, double>(&PetObj::Feed))(0, 0) == 2);
  CHECK((pet.*reflection::overload_cast<char>(&PetObj::Feed, reflection::const_))(0, 0) == 3);
}

TEST(XpuIsOneApi) { CHECK(Any("xpu:1").cast<DLDevice>().device_type == kDLOneAPI); }

TEST(UncheckedNames) {
  CHECK(detail::IsObjectInstance<PetObj>(CatObj::RuntimeTypeIndex()));
  CHECK(!detail::IsObjectInstance<CatObj>(PetObj::RuntimeTypeIndex()));
  using Unsafe = detail::ExpectedUnsafe;
  auto moved = Unsafe::MoveFromTVMFFIAny<Any>(Unsafe::MoveToTVMFFIAny(Expected<Pet>(NewPet())));
  CHECK(Unsafe::ValueAs<Pet>(moved).use_count() == 2 && Unsafe::GetData(moved).as<PetObj>());
  CHECK_THROWS(Unsafe::ValueAs<int>(Expected<int>(Error("KeyError", "k", ""))), "KeyError", "k");
}

TEST(AMapWithCallbacksChosenAtRunTime) {
  using Callbacks = Array<Tuple<int32_t, Function>>;
  Function twice = Function::FromTyped([](int64_t x) { return 2 * x; });
  Function region = Function::FromTyped([](double, int kind) { return kind; });
  auto engine = make_object<StructuralMapDynEngine<Counting, WalkOrder::kPostOrder>>(
      Callbacks{{kTVMFFIInt, twice}}, Callbacks{{kTVMFFIFloat, region}});
  auto mapped = engine->Mutate(Array<Any>{3, 0.5, "a"}).ValueUnchecked().cast<Array<Any>>();
  CHECK(mapped[0].cast<int>() == 6 && mapped[1].cast<int>() == 0 &&
        mapped[2].cast<String>() == "a");
  CHECK(engine->descents == 4);
}
