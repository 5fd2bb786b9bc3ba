// Classes with and without members that no field reflects.
#include <tvm/ffi/extra/serialization.h>
#include <tvm/ffi/reflection/registry.h>

#include <vector>

namespace {

using namespace tvm::ffi;

#define CLASS(Name, Parent) TVM_FFI_DECLARE_OBJECT_INFO("members." #Name, Name, Parent)

struct Padded : Object {
  bool a = true;
  int64_t b = 2;
  bool c = true;
  CLASS(Padded, Object);
};
struct InTheTail : Padded {
  bool d = true;
  CLASS(InTheTail, Padded);
};
struct Virtual : Object {
  virtual ~Virtual() = default;
  int32_t a = 1;
  CLASS(Virtual, Object);
};
struct Large : Object {
  int64_t a = 1;
  char hidden[5000] = {};
  CLASS(Large, Object);
};
struct HiddenInTheTail final : Padded {
  bool hidden = false;
  CLASS(HiddenInTheTail, Padded);
};
struct HiddenBetween : Object {
  bool a = true, hidden = false;
  int64_t b = 2;
  CLASS(HiddenBetween, Object);
};
struct Hidden : Object {
  std::vector<int> hidden;
  CLASS(Hidden, Object);
};
struct FromHidden : Hidden {
  CLASS(FromHidden, Hidden);
};
struct Cache : Object {
  std::vector<int> hidden;
  bool filled = false;
  CLASS(Cache, Object);
};
struct FromCache : Cache {
  bool a = true;
  CLASS(FromCache, Cache);
};
struct HiddenAfterCache : Cache {
  bool hidden_too = false;
  CLASS(HiddenAfterCache, Cache);
};
struct Stored : Object {
  int64_t hidden = 0;
  CLASS(Stored, Object);
};

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::init, reflection::ObjectDef;
  // Before its parent, as may happen between two files.
  ObjectDef<InTheTail>().def(init<>()).def_ro("d", &InTheTail::d);
  ObjectDef<Padded>()
      .def(init<>())
      .def_ro("a", &Padded::a)
      .def_ro("b", &Padded::b)
      .def_ro("c", &Padded::c);
  ObjectDef<Virtual>().def(init<>()).def_ro("a", &Virtual::a);
  ObjectDef<Large>().def(init<>()).def_ro("a", &Large::a);
  ObjectDef<HiddenInTheTail>().def(init<>());
  ObjectDef<HiddenBetween>()
      .def(init<>())
      .def_ro("a", &HiddenBetween::a)
      .def_ro("b", &HiddenBetween::b);
  ObjectDef<Hidden>().def(init<>());
  ObjectDef<FromHidden>().def(init<>());
  ObjectDef<Cache>().def(init<>()).def_type_attr("__ffi_disposable__", true);
  ObjectDef<FromCache>().def(init<>()).def_ro("a", &FromCache::a);
  ObjectDef<HiddenAfterCache>().def(init<>());
  ObjectDef<Stored>()
      .def(init<>())
      .def("next", [](const Stored* self) { return ++const_cast<Stored*>(self)->hidden; })
      .def_type_attr("__data_to_json__", [](const Stored* self) { return self->hidden; })
      .def_type_attr("__data_from_json__", [](int64_t hidden) {
        auto made = make_object<Stored>();
        made->hidden = hidden;
        return ObjectRef(made);
      });
#if __GNUC__ >= 11
  reflection::GlobalDef().def("members.knows_padding", [] {});
#endif
}

}  // namespace
