// Registers a class in which several methods, or several constructors, share a name:
//
//   refl::OverloadObjectDef<PointObj>()
//       .def(refl::init<>())
//       .def(refl::init<double, double>(), refl::arg("x"), refl::arg("y"));
//
// A call goes to the first overload, in the order of registration, that can take its arguments.
// That is settled before any of them runs, so an error from the one that ran is the error of the
// call.
#ifndef TVM_FFI_REFLECTION_OVERLOAD_H_
#define TVM_FFI_REFLECTION_OVERLOAD_H_

#include <tvm/ffi/reflection/registry.h>

namespace tvm::ffi {
namespace impl {

// Whether each of the first `count` arguments converts to its parameter.
template <typename... Args>
bool ArgumentsConvert([[maybe_unused]] const TVMFFIAny* args, int32_t count) {
  [[maybe_unused]] int32_t at = 0;
  auto converts = [&]([[maybe_unused]] auto* type) {
    using T = std::remove_pointer_t<decltype(type)>;
    TVMFFIAny value = args[at++];
    // Converting a moved argument would take it, so look at the object that it points to.
    if (value.type_index == kTVMFFIObjectRValueRef) {
      value = ObjectValue(*static_cast<TVMFFIObject**>(value.v_ptr));
    }
    return Traits<T>::TryCastFromAnyView(&value).has_value();
  };
  static_cast<void>(converts);
  return count <= static_cast<int32_t>(sizeof...(Args)) &&
         ((at == count || converts(static_cast<Bare<Args>*>(nullptr))) && ...);
}

// One of the functions of a name. Each is registered as a method, with its own schema and doc, and
// each starts a call at the first of them, so it does not matter which of them a caller finds.
struct TVM_FFI_LOCAL Overload : FunctionObj {
  using Test = bool (*)(const TVMFFIAny*, int32_t);

  template <typename R, typename... Args>
  static constexpr Test TestFor(R (*)(Args...)) {
    return &ArgumentsConvert<Args...>;
  }

  static int Dispatch(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    TVM_FFI_SAFE_CALL_BEGIN();
    const Overload* first = FromHeader<Overload>(self)->first;
    TypedFunctionObj* chosen = first->Choose(args, count).target.get();
    return chosen->safe_call(Header(chosen), args, count, result);
    TVM_FFI_SAFE_CALL_END();
  }

  // Where the arguments have the types of some overloads but keep the contract of none, the first
  // of those is called, and says what is wrong.
  const Overload& Choose(const TVMFFIAny* args, int32_t count) const {
    const Overload* nearest = target->info.has_results() ? this : nullptr;
    for (const Overload* each = this; each != nullptr; each = each->next) {
      const FunctionInfo& info = each->target->info;
      if (count < info.required || !each->converts(args, count)) continue;
      if (info.guard == nullptr || info.guard->accepts(info.guard, args, count)) return *each;
      if (nearest == nullptr) nearest = each;
    }
    if (nearest == nullptr) ThrowNoMatch(args, count);
    return *nearest;
  }

  [[noreturn]] TVM_FFI_OUTLINE void ThrowNoMatch(const TVMFFIAny* args, int32_t count) const {
    std::string known;
    for (const Overload* each = this; each != nullptr; each = each->next) {
      Append(known, {"\n  ", each->target->info.Describe()});
    }
    Throw("TypeError",
          {"No matching overload found when calling: `", name(), "` with ", Decimal(count),
           " arguments ", ArgumentTypes(args, count), ". The overloads are:", known});
  }

  const std::string& name() const { return target->info.label; }

  ObjectPtr<TypedFunctionObj> target;
  Test converts = nullptr;
  // The registry keeps them all alive.
  Overload* first = this;
  Overload* next = nullptr;
  Overload* earlier_name = nullptr;
};

// The overloads of one class, while it is being registered.
class TVM_FFI_LOCAL OverloadTable {
 public:
  // Takes over `target`, which NewTypedFunction made.
  TVM_FFI_OUTLINE void Add(int32_t owner, const char* name, bool has_self, TypedFunctionObj* target,
                           Overload::Test converts, Extras extras) {
    auto added = make_object<Overload>();
    added->target = Adopt<TypedFunctionObj>(Header(target));
    added->safe_call = &Overload::Dispatch;
    added->cpp_call = nullptr;
    added->converts = converts;
    target->info.label = Join({TypeKey(owner), ".", name});
    target->info.has_self = has_self;
    for (const Extra& extra : extras) extra.add(target->info, extra.address);
    target->info.AddEntry("dispatches", "true");
    target->Finish();

    Overload* last = names_;
    while (last != nullptr && last->name() != added->name()) last = last->earlier_name;
    // Python allocates the results before the call, and so before an overload is chosen.
    if (last != nullptr && (last->target->info.has_results() || target->info.has_results())) {
      Throw("ValueError", {added->name(),
                           ": a method with an `out` cannot have overloads. Use a "
                           "dtype variable, `...` or another name"});
    }
    RegisterFunction(owner, name, added.get(), target->info);
    if (last == nullptr) {
      added->earlier_name = std::exchange(names_, added.get());
      if (std::strcmp(name, type_attr::kInit.name) != 0) return;
      return RegisterAttr(owner, name, ObjectValue(Header(names_)));
    }
    added->first = last;
    while (last->next != nullptr) last = last->next;
    last->next = added.get();
  }

 private:
  Overload* names_ = nullptr;
};

}  // namespace impl

namespace reflection {

// As ObjectDef, except that a name may be defined more than once.
template <typename Class>
class TVM_FFI_LOCAL OverloadObjectDef : private ObjectDef<Class> {
 public:
  using Super = ObjectDef<Class>;

  template <typename... Extras>
  explicit OverloadObjectDef(const Extras&... extras) : Super(extras...) {}

  template <typename T, typename Base, typename... Extras>
  OverloadObjectDef& def_ro(const char* name, T Base::* field, const Extras&... extras) {
    Super::def_ro(name, field, extras...);
    return *this;
  }

  template <typename T, typename Base, typename... Extras>
  OverloadObjectDef& def_rw(const char* name, T Base::* field, const Extras&... extras) {
    Super::def_rw(name, field, extras...);
    return *this;
  }

  template <typename F, typename... Extras>
  OverloadObjectDef& def(const char* name, F method, const Extras&... extras) {
    return Add(name, true, impl::AsCallable(std::move(method)), extras...);
  }

  template <typename F, typename... Extras>
  OverloadObjectDef& def_static(const char* name, F function, const Extras&... extras) {
    return Add(name, false, impl::AsCallable(std::move(function)), extras...);
  }

  template <typename... Args, typename... Extras>
  OverloadObjectDef& def(init<Args...>, const Extras&... extras) {
    this->facts_.generate_init = false;
    using Constructor = typename Super::template Constructor<Args...>;
    return Add(type_attr::kInit.name, false, Constructor{}, extras...);
  }

 private:
  template <typename F, typename... Extras>
  OverloadObjectDef& Add(const char* name, bool has_self, F function, const Extras&... extras) {
    typename impl::CallType<F>::type* type = nullptr;
    table_.Add(this->facts_.index, name, has_self, impl::NewTypedFunction(std::move(function), {}),
               impl::Overload::TestFor(type), {extras...});
    return *this;
  }

  impl::OverloadTable table_;
};

}  // namespace reflection
}  // namespace tvm::ffi

#endif  // TVM_FFI_REFLECTION_OVERLOAD_H_
