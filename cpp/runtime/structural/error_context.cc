// Finds the places under a root that a visit error context points at.
#include <tvm/ffi/extra/visit_error_context.h>
#include <tvm/ffi/impl/stack_guard.h>
#include <tvm/ffi/reflection/registry.h>

#include <map>

#include "core/signals.h"
#include "members/contents.h"
#include "members/fields.h"

namespace tvm::ffi {
namespace runtime {

using namespace impl;

namespace {

using reflection::AccessKind;
using reflection::AccessPath;
using reflection::AccessStep;

class PathFinder {
 public:
  PathFinder(const VisitErrorContextObj& context, bool allow_prefix_match)
      : allow_prefix_match_(allow_prefix_match) {
    if (!context.reverse_visit_pattern.defined()) return;
    const TVMFFISeqCell& passed = SeqCell(Header(context.reverse_visit_pattern));
    for (int64_t i = passed.size; i-- > 0;) {
      AnyView node = ViewOf(Items(passed)[i]);
      bool repeated = !pattern_.empty() && pattern_.back().same_as(node);
      if (HoldsObject(node.raw()) && !repeated) pattern_.push_back(node);
    }
  }

  Array<AccessPath> FindUnder(const ObjectRef& root) && {
    if (!pattern_.empty()) Search(root, 0);
    return std::move(found_);
  }

 private:
  // `matched` objects of the pattern lie on the way to `value`.
  void Search(AnyView value, size_t matched) {
    if (!HoldsObject(value.raw())) return;
    CheckStack("while finding access paths");
    // A place that is being searched, or was in vain, is skipped: that ends cycles and repeats.
    auto [place, is_new] = fruitless_.try_emplace({value.raw().v_obj, matched}, value);
    if (!is_new) return;
    signals_.Tick();

    size_t found_before = found_.size();
    bool is_next = pattern_[matched].same_as(value);
    if (is_next && matched + 1 == pattern_.size()) {
      Report();
    } else {
      SearchChildren(value.raw().v_obj, matched + is_next);
      if (is_next && allow_prefix_match_ && found_.size() == found_before && !steps_.empty()) {
        Report();
      }
    }
    if (found_.size() != found_before) fruitless_.erase(place);
  }

  void SearchChildren(TVMFFIObject* object, size_t matched) {
    auto search = [&](AccessKind kind, Any key, AnyView child) {
      steps_.emplace_back(kind, std::move(key));
      Search(child, matched);
      steps_.pop_back();
    };
    if (IsSequenceType(object->type_index)) {
      for (int64_t i = 0; i < SeqCell(object).size; ++i) {
        search(AccessKind::kArrayItem, i, ViewOf(Items(SeqCell(object))[i]));
      }
    } else if (IsMappingType(object->type_index)) {
      for (const auto& [key, child] : CopyEntries(object)) search(AccessKind::kMapItem, key, child);
    } else {
      for (const TVMFFIFieldInfo& field : AllFields(*TVMFFIGetTypeInfo(object->type_index))) {
        Any child = ReadField(object, field);
        if (HoldsObject(child.raw())) search(AccessKind::kAttr, String(field.name), child);
      }
    }
  }

  void Report() {
    AccessPath path = AccessPath::Root();
    for (const auto& [kind, key] : steps_) path = path->Extend(AccessStep(kind, key));
    found_.push_back(std::move(path));
  }

  bool allow_prefix_match_;
  std::vector<Any> pattern_;  // outermost first
  std::vector<std::pair<AccessKind, Any>> steps_;
  // The values keep the addresses in the keys from being used again.
  std::map<std::pair<TVMFFIObject*, size_t>, Any> fruitless_;
  Array<AccessPath> found_;
  SignalClock signals_;
};

}  // namespace
}  // namespace runtime

Array<reflection::AccessPath> VisitErrorContext::FindAccessPaths(
    const ObjectRef& root, const VisitErrorContext& visit_context, bool allow_prefix_match) {
  return runtime::PathFinder(*visit_context.get(), allow_prefix_match).FindUnder(root);
}

TVM_FFI_STATIC_INIT_BLOCK() {
  using reflection::arg;
  reflection::ObjectDef<VisitErrorContextObj>("Where a traversal was when it failed.",
                                              reflection::init(false))
      .def_ro("reverse_visit_pattern", &VisitErrorContextObj::reverse_visit_pattern,
              "The objects passed, innermost first.")
      .def_ro("prev_error_context", &VisitErrorContextObj::prev_error_context,
              "What the error's extra context was before.");
  reflection::GlobalDef().def(
      "ffi.VisitErrorContext.FindAccessPaths", &VisitErrorContext::FindAccessPaths,
      "Return the path of every place under a root that a visit error context points at.",
      arg("root"), arg("visit_context"), arg("allow_prefix_match") = false, reflection::keep_gil());
}

}  // namespace tvm::ffi
