// AccessPath: the way from a root object to one of its parts, such as `<root>.body[2]`.
#ifndef TVM_FFI_REFLECTION_ACCESS_PATH_H_
#define TVM_FFI_REFLECTION_ACCESS_PATH_H_

#include <tvm/ffi/cast.h>
#include <tvm/ffi/container/tuple.h>
#include <tvm/ffi/reflection/registry.h>

namespace tvm::ffi::reflection {

enum class AccessKind : int32_t {
  kAttr,
  kArrayItem,
  kMapItem,
  // The same three, for a part that is not there.
  kAttrMissing,
  kArrayItemMissing,
  kMapItemMissing,
};

class AccessStep;
class AccessPath;

class AccessStepObj : public Object {
 public:
  AccessStepObj() = default;
  AccessStepObj(AccessKind step_kind, Any step_key) : kind(step_kind), key(std::move(step_key)) {}

  bool StepEqual(const AccessStep& other) const;

  AccessKind kind = AccessKind::kAttr;
  Any key;  // the name, index or map key

  static constexpr bool _type_final = true;
  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindConstTreeNode;
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.reflection.AccessStep", AccessStepObj, Object)
};

class AccessStep : public ObjectRef {
 public:
  AccessStep(AccessKind kind, Any key)
      : ObjectRef(make_object<AccessStepObj>(kind, std::move(key))) {}

  static AccessStep Attr(String name) { return {AccessKind::kAttr, name}; }
  static AccessStep ArrayItem(int64_t index) { return {AccessKind::kArrayItem, index}; }
  static AccessStep MapItem(Any key) { return {AccessKind::kMapItem, key}; }
  static AccessStep AttrMissing(String name) { return {AccessKind::kAttrMissing, name}; }
  static AccessStep ArrayItemMissing(int64_t index) {
    return {AccessKind::kArrayItemMissing, index};
  }
  static AccessStep MapItemMissing(Any key = {}) { return {AccessKind::kMapItemMissing, key}; }

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(AccessStep, ObjectRef, AccessStepObj);
};

inline bool AccessStepObj::StepEqual(const AccessStep& other) const {
  return kind == other->kind && AnyEqual()(key, other->key);
}

// Linked towards the root, which has neither parent nor step.
class AccessPathObj : public Object {
 public:
  AccessPathObj() = default;
  AccessPathObj(Optional<ObjectRef> before, Optional<AccessStep> last, int32_t step_count)
      : parent(std::move(before)), step(std::move(last)), depth(step_count) {}

  Optional<AccessPath> GetParent() const;
  AccessPath Extend(AccessStep next) const;
  AccessPath Attr(String name) const;
  AccessPath ArrayItem(int64_t index) const;
  AccessPath MapItem(Any key) const;
  AccessPath AttrMissing(String name) const;
  AccessPath ArrayItemMissing(int64_t index) const;
  AccessPath MapItemMissing(Any key) const;

  // From the root outwards. These follow the links, since a stored path can claim any depth.
  Array<AccessStep> ToSteps() const;
  bool IsPrefixOf(const AccessPath& other) const;
  bool PathEqual(const AccessPath& other) const;

  Optional<ObjectRef> parent;
  Optional<AccessStep> step;
  int32_t depth = 0;

  static constexpr bool _type_final = true;
  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindConstTreeNode;
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.reflection.AccessPath", AccessPathObj, Object)
};

class AccessPath : public ObjectRef {
 public:
  static AccessPath Root() { return impl::Wrap<AccessPath>(make_object<AccessPathObj>()); }

  template <typename Iterator>
  static AccessPath FromSteps(Iterator first, Iterator last) {
    AccessPath path = Root();
    for (; first != last; ++first) path = path->Extend(*first);
    return path;
  }
  static AccessPath FromSteps(const Array<AccessStep>& steps) {
    return FromSteps(steps.begin(), steps.end());
  }

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(AccessPath, ObjectRef, AccessPathObj);
};

using AccessPathPair = Tuple<AccessPath, AccessPath>;

inline Optional<AccessPath> AccessPathObj::GetParent() const { return parent.as<AccessPath>(); }

inline AccessPath AccessPathObj::Extend(AccessStep next) const {
  ObjectRef self(impl::Share(impl::Header(this)));
  return impl::Wrap<AccessPath>(
      make_object<AccessPathObj>(self, next, depth < INT32_MAX ? depth + 1 : depth));
}

#define TVM_FFI_EXTEND_(Step, Key) \
  inline AccessPath AccessPathObj::Step(Key key) const { return Extend(AccessStep::Step(key)); }
TVM_FFI_EXTEND_(Attr, String)
TVM_FFI_EXTEND_(ArrayItem, int64_t)
TVM_FFI_EXTEND_(MapItem, Any)
TVM_FFI_EXTEND_(AttrMissing, String)
TVM_FFI_EXTEND_(ArrayItemMissing, int64_t)
TVM_FFI_EXTEND_(MapItemMissing, Any)
#undef TVM_FFI_EXTEND_

inline Array<AccessStep> AccessPathObj::ToSteps() const {
  Array<AccessStep> steps;
  const AccessPathObj* mark = nullptr;  // moved at each power of two, so a cycle comes back to it
  for (const AccessPathObj* path = this; path && path->step;
       path = path->parent.as<AccessPathObj>()) {
    if (path == mark) impl::Throw("ValueError", {"An access path is its own ancestor"});
    steps.push_back(*path->step);
    if ((steps.size() & (steps.size() - 1)) == 0) mark = path;
  }
  steps.CopyOnWrite()->Reverse();
  return steps;
}

inline bool AccessPathObj::IsPrefixOf(const AccessPath& other) const {
  Array<AccessStep> mine = ToSteps(), theirs = other->ToSteps();
  size_t shared = 0;
  while (shared < mine.size() && shared < theirs.size() && mine[shared]->StepEqual(theirs[shared]))
    ++shared;
  return shared == mine.size();
}

inline bool AccessPathObj::PathEqual(const AccessPath& other) const {
  return ToSteps().size() == other->ToSteps().size() && IsPrefixOf(other);
}

}  // namespace tvm::ffi::reflection

#endif  // TVM_FFI_REFLECTION_ACCESS_PATH_H_
