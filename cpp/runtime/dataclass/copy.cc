// Deep copy.
#include <tvm/ffi/enum.h>
#include <tvm/ffi/extra/dataclass.h>
#include <tvm/ffi/impl/def_region.h>
#include <tvm/ffi/reflection/creator.h>
#include <tvm/ffi/reflection/registry.h>

#include <memory>
#include <unordered_map>

#include "core/keep_gil.h"
#include "core/signals.h"
#include "dataclass/storage.h"
#include "members/children.h"
#include "members/hooks.h"

namespace tvm::ffi::runtime {
namespace {

// Values that cannot change, and members of enums, are their own copies.
bool NeedsCopy(const Any& value) {
  int32_t type = value.type_index();
  return impl::HoldsObject(value.raw()) && type != kTVMFFIStr && type != kTVMFFIBytes &&
         type != kTVMFFIShape && type != kTVMFFIBigInt && value.as<EnumObj>() == nullptr;
}

AnyView ShallowCopier(int32_t type) {
  static const Column copiers("__ffi_shallow_copy__");
  return copiers[type];
}

// The copy of an object whose stored form says what it is, as an operator's name does.
std::optional<Any> CopyThroughJson(const Any& original) {
  static const Column writers("__data_to_json__"), readers("__data_from_json__");
  int32_t type = original.type_index();
  if (writers[type] == nullptr || readers[type] == nullptr) return std::nullopt;
  bool is_unique =
      impl::StructuralKind(*TVMFFIGetTypeInfo(type)) == kTVMFFISEqHashKindUniqueInstance;
  if (ShallowCopier(type) != nullptr && !is_unique) return std::nullopt;
  return readers[type].cast<Function>()(writers[type].cast<Function>()(original));
}

// Without a copy constructor, only an object that is nothing but its fields can be copied.
Any CopyFields(TVMFFIObject* original) {
  const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(original->type_index);
  if (!HasCreator(type) || !LayoutOf(type).obstacle.empty()) {
    impl::Throw("RuntimeError",
                {"Cannot deep copy object of type \"", impl::View(type->type_key),
                 "\" because it is not copy-constructible, and holds more than its fields show"});
  }
  Any copy = CreateEmptyObject(type);
  for (const TVMFFIFieldInfo& field : AllFields(*type)) {
    impl::CheckStatus(WriteField(copy.raw().v_obj, field, ReadField(original, field).raw()));
  }
  return copy;
}

// An empty container with room for all that `original` holds, or a shallow copy of an object.
// It keeps its address while it is filled, so a cycle can refer to it early.
Any StartCopy(const Any& original) {
  int32_t type = original.type_index();
  if (IsSequenceType(type) || IsMappingType(type))
    return NewContainer(type, SizeOf(original.raw()));
  if (ShallowCopier(type) == nullptr) return CopyFields(original.raw().v_obj);
  Any copy = ShallowCopier(type).cast<Function>()(original);
  if (copy.type_index() != type) {
    impl::Throw("TypeError", {"__ffi_shallow_copy__ of `", impl::TypeKey(type), "` returned a `",
                              impl::TypeKey(copy.type_index()), "`"});
  }
  return copy;
}

class Copier {
 public:
  // `host` copies the parts that only the calling language can: its objects, functions, tensors.
  Any Copy(Any value, Optional<Function> host = std::nullopt) {
    Walk walk{std::move(host)};
    bool ready = Enter(walk, value);
    while (!walk.levels.empty()) {
      signals_.Tick();
      Level& level = walk.levels.back();
      if (ready) Store(walk, std::move(value));
      if (level.children.Next(&value)) {
        ready = Enter(walk, value);
      } else {
        value = level.copied->copy;
        level.copied->finished = ready = true;
        walk.levels.pop_back();
      }
    }
    for (const Assignment& assignment : walk.postponed) assignment.Run();
    return value;
  }

 private:
  struct Copied {
    Any original;
    Any copy;
    bool finished = false;
  };

  struct Level {
    Children children;
    Copied* copied;
    Any key = {};
  };

  struct Assignment {
    void Run() const { impl::CheckStatus(WriteField(object, *field, value.raw())); }

    TVMFFIObject* object;
    const TVMFFIFieldInfo* field;
    Any value;
  };

  struct Walk {
    Optional<Function> host;
    std::vector<Level> levels = {};
    // A setter looks into what it is given. Once a cycle has led into a container that is still
    // being filled, fields must wait until the end.
    bool met_cycle = false;
    std::vector<Assignment> postponed = {};
  };

  // Replaces `value` by its copy and returns true, or adds a level that will make the copy.
  bool Enter(Walk& walk, Any& value) {
    if (!NeedsCopy(value)) return true;
    if (auto found = copied_.find(value.raw().v_obj); found != copied_.end()) {
      value = found->second.copy;
      int32_t type = value.type_index();
      walk.met_cycle |= !found->second.finished && (IsSequenceType(type) || IsMappingType(type));
      return true;
    }
    if (std::optional<Any> whole = CopyWhole(walk, value)) {
      value = copied_.emplace(value.raw().v_obj, Copied{value, *whole, true}).first->second.copy;
      return true;
    }
    auto entry = copied_.emplace(value.raw().v_obj, Copied{value, StartCopy(value)}).first;
    walk.levels.push_back({Children(std::move(value)), &entry->second});
    return false;
  }

  // Not the root, which the host has just passed on.
  static std::optional<Any> CopyWhole(const Walk& walk, const Any& value) {
    int32_t type = value.type_index();
    bool for_host = type == kTVMFFIOpaquePyObject || type == kTVMFFIFunction ||
                    type == kTVMFFITensor || type == kTVMFFIModule;
    if (for_host && walk.host && !walk.levels.empty()) return walk.host.value()(value);
    return CopyThroughJson(value);
  }

  static void Store(Walk& walk, Any child) {
    Level& level = walk.levels.back();
    const Any& copy = level.copied->copy;
    if (const TVMFFIFieldInfo* field = level.children.field()) {
      if (!NeedsCopy(child)) return;
      Assignment assignment{copy.raw().v_obj, field, std::move(child)};
      if (!walk.met_cycle) return assignment.Run();
      walk.postponed.push_back(std::move(assignment));
    } else if (IsSequenceType(copy.type_index())) {
      AddElement(copy, std::move(child));
    } else if (level.children.count() % 2 == 1) {
      level.key = std::move(child);
    } else {
      AddEntry(copy, std::move(level.key), std::move(child));
    }
  }

  std::unordered_map<TVMFFIObject*, Copied> copied_;
  SignalClock signals_;
};

TypedFunction<Any(Any, Function)> MakeDeepCopier() {
  auto copier = std::make_shared<Copier>();
  return KeepingGil(Function::FromTyped(
      [copier](Any value, Function host) { return copier->Copy(std::move(value), host); }));
}

}  // namespace

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = reflection;
  refl::GlobalDef()
      .def("ffi.DeepCopy", DeepCopy,
           "Copy a value and all that it holds, keeping what is shared and any cycles.",
           refl::arg("value"), refl::keep_gil())
      .def("ffi._MakeDeepCopier", MakeDeepCopier,
           "Return a deep copy function that remembers its earlier calls. For one thread only.\n\n"
           "Its second argument copies foreign objects, functions, tensors and modules.",
           refl::keep_gil());
}

}  // namespace tvm::ffi::runtime

tvm::ffi::Any tvm::ffi::DeepCopy(const Any& value) { return runtime::Copier().Copy(value); }
