// Records where a traversal was when it failed, so that the error can point at the place.
//
//   void Check(const ObjectRef& node) {
//     TVM_FFI_VISIT_BEGIN();
//     if (IsBad(node)) TVM_FFI_THROW(ValueError) << "bad node";
//     for (const ObjectRef& child : Children(node)) Check(child);
//     TVM_FFI_VISIT_END(node);
//   }
#ifndef TVM_FFI_EXTRA_VISIT_ERROR_CONTEXT_H_
#define TVM_FFI_EXTRA_VISIT_ERROR_CONTEXT_H_

#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/error.h>
#include <tvm/ffi/expected.h>
#include <tvm/ffi/extra/base.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/optional.h>
#include <tvm/ffi/reflection/access_path.h>
#include <tvm/ffi/reflection/accessor.h>

namespace tvm::ffi {

namespace type_attr {

// Gives the error to raise when a traversal that started at an object of this type fails.
inline constexpr reflection::AttrKey<TypedFunction<Error(Error, ObjectRef)>> kEnrichVisitError{
    "__ffi_enrich_visit_error__"};

}  // namespace type_attr

class VisitErrorContextObj : public Object {
 public:
  // The objects passed, innermost first. It is for reading: the handle may be that of a List,
  // which has the same layout and which libraries of every version can append to.
  Array<ObjectRef> reverse_visit_pattern;
  // What the error's extra context was before.
  Optional<ObjectRef> prev_error_context;

  static constexpr bool _type_final = true;
  TVM_FFI_IMPL_DECLARE_BUILTIN("ffi.VisitErrorContext", VisitErrorContextObj, Object)
};

class VisitErrorContext : public ObjectRef {
 public:
  explicit VisitErrorContext(ObjectPtr<VisitErrorContextObj> context)
      : ObjectRef(std::move(context)) {}

  TVM_FFI_LOCAL static Optional<VisitErrorContext> TryGetFromError(const Error& error);

  // What the hook of `root`'s type makes of an error with a context; failing that, the error.
  TVM_FFI_LOCAL static Error EnrichVisitError(Error error, const ObjectRef& root) noexcept;

  // The path of every place under `root` that is reached by passing the recorded objects in order.
  // With `allow_prefix_match`, the deepest one found stands in where the rest are not there.
  TVM_FFI_EXTRA_CXX_API static Array<reflection::AccessPath> FindAccessPaths(
      const ObjectRef& root, const VisitErrorContext& visit_context,
      bool allow_prefix_match = false);

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(VisitErrorContext, ObjectRef, VisitErrorContextObj);
};

namespace impl {

TVM_FFI_OUTLINE void AppendVisited(VisitErrorContextObj* context, const ObjectRef& node) {
  ObjectPtr<Object>& pattern = PointerOf(context->reverse_visit_pattern);
  bool is_list = pattern != nullptr && pattern->type_index() == kTVMFFIList;
  List<Any> list = is_list ? Wrap<List<Any>>(pattern) : List<Any>();
  if (!is_list && pattern != nullptr) {
    for (const Any& earlier : Wrap<Array<Any>>(pattern)) list.push_back(earlier);
  }
  if (list.empty() || !list.back().same_as(node)) list.push_back(node);
  pattern = PointerOf(list);
}

// Adds `node` to the context of an error, which gets one if it has none.
TVM_FFI_OUTLINE void RecordVisited(TVMFFIObject* error, AnyView node) noexcept try {
  if (!HoldsObject(node.raw())) return;
  void*& slot = TVMFFIErrorGetCellPtr(error)->extra_context;
  Object* current = FromHeader(slot);
  if (current == nullptr || !current->IsInstance<VisitErrorContextObj>()) {
    auto context = make_object<VisitErrorContextObj>();
    if (current != nullptr) context->prev_error_context = ObjectRef(Adopt(slot));
    slot = Detach(std::move(context));
  }
  AppendVisited(FromHeader<VisitErrorContextObj>(slot), ObjectRef(Share(node.raw().v_obj)));
} catch (const std::exception&) {
  // Out of memory: the error matters more than its place.
}

// Like Thrower, with a node as the error's place.
struct VisitThrower {
  [[noreturn]] TVM_FFI_OUTLINE void operator&(std::ostream& message) const {
    Error error = static_cast<Message&>(message).error();
    RecordVisited(Header(error), node);
    throw error;
  }

  ObjectRef node;
};

}  // namespace impl

TVM_FFI_OUTLINE Optional<VisitErrorContext> VisitErrorContext::TryGetFromError(const Error& error) {
  auto* context = static_cast<TVMFFIObject*>(error->extra_context);
  if (context == nullptr || !impl::IsInstance<VisitErrorContextObj>(context->type_index)) {
    return std::nullopt;
  }
  return VisitErrorContext(impl::Share<VisitErrorContextObj>(context));
}

TVM_FFI_OUTLINE Error VisitErrorContext::EnrichVisitError(Error error,
                                                          const ObjectRef& root) noexcept {
  if (!root.defined() || !TryGetFromError(error).has_value()) return error;
  TVMFFIAny hook =
      impl::ColumnEntry(impl::FindColumn("__ffi_enrich_visit_error__"), root.type_index());
  if (hook.type_index != kTVMFFIFunction) return error;
  try {
    return impl::Read<Function>(hook)(error, root).cast<Error>();
  } catch (const std::exception&) {
    return error;
  }
}

}  // namespace tvm::ffi

// Bracket the handling of `node`. An error that passes through gets it added to its context.
#define TVM_FFI_VISIT_BEGIN() try {
#define TVM_FFI_VISIT_END(node)                                                       \
  }                                                                                   \
  catch (const ::tvm::ffi::Error& tvm_ffi_error) {                                    \
    ::tvm::ffi::impl::RecordVisited(::tvm::ffi::impl::Header(tvm_ffi_error), (node)); \
    throw;                                                                            \
  }
// The same, in a function that returns an Expected.
#define TVM_FFI_VISIT_END_RETURN_EXPECTED(node)                                       \
  }                                                                                   \
  catch (const ::tvm::ffi::Error& tvm_ffi_error) {                                    \
    ::tvm::ffi::impl::RecordVisited(::tvm::ffi::impl::Header(tvm_ffi_error), (node)); \
    return ::tvm::ffi::Unexpected<::tvm::ffi::Error>(tvm_ffi_error);                  \
  }

// Like TVM_FFI_THROW, with `node` as the innermost object of the context.
#define TVM_FFI_VISIT_THROW(Kind, node) \
  ::tvm::ffi::impl::VisitThrower{(node)} & TVM_FFI_IMPL_MESSAGE(#Kind)

#endif  // TVM_FFI_EXTRA_VISIT_ERROR_CONTEXT_H_
