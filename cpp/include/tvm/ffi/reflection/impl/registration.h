// The steps of registration that do not depend on the class or function being registered.
#ifndef TVM_FFI_REFLECTION_IMPL_REGISTRATION_H_
#define TVM_FFI_REFLECTION_IMPL_REGISTRATION_H_

#include <tvm/ffi/reflection/accessor.h>
#include <tvm/ffi/reflection/impl/value_fields.h>
#include <tvm/ffi/reflection/traits.h>

namespace tvm::ffi::impl {

// The owner of a global function.
inline constexpr int32_t kNoOwner = kTVMFFINone;

TVM_FFI_OUTLINE void RegisterAttr(int32_t owner, std::string_view name, const TVMFFIAny& value) {
  TVMFFIByteArray span = Span(name);
  CheckStatus(TVMFFITypeRegisterAttr(owner, &span, &value));
}

// Registers `function` as a global, or as a method of `owner`.
TVM_FFI_OUTLINE void RegisterFunction(int32_t owner, const char* name, const Object* function,
                                      const FunctionInfo& info) {
  if (info.has_results() && std::strcmp(name, type_attr::kInit.name) == 0) {
    Throw("ValueError", {info.label, ": a constructor returns its object, so it has no `out`"});
  }
  std::string metadata = info.Metadata();
  bool is_static = owner != kNoOwner && !info.has_self;
  TVMFFIMethodInfo record{Span(name), Span(info.doc), Span(metadata),
                          is_static ? kTVMFFIFieldFlagBitMaskIsStaticMethod : 0,
                          ObjectValue(Header(function))};
  CheckStatus(owner == kNoOwner ? TVMFFIFunctionSetGlobalFromMethodInfo(&record, 0)
                                : TVMFFITypeRegisterMethod(owner, &record));
}

// One extra of a function, with its type erased.
struct TVM_FFI_LOCAL Extra {
  template <typename T>
  Extra(const T& extra) : address(&extra), add(&Add<T>) {}
  Extra(const char* doc) : address(doc), add(&AddDoc) {}

  template <typename T>
  static void Add(FunctionInfo& info, const void* extra) {
    info.Add(*static_cast<const T*>(extra));
  }
  static void AddDoc(FunctionInfo& info, const void* doc) {
    info.Add(static_cast<const char*>(doc));
  }

  const void* address;
  void (*add)(FunctionInfo&, const void*);
};

using Extras = std::initializer_list<Extra>;

// Takes over `function`, which NewTypedFunction made with no name, and returns a reference to it.
TVM_FFI_OUTLINE Function RegisterTyped(int32_t owner, const char* name, bool has_self,
                                       TypedFunctionObj* function, Extras extras) {
  Function owned(Adopt<FunctionObj>(Header(function)));
  function->info.label = owner == kNoOwner ? name : Join({TypeKey(owner), ".", name});
  function->info.has_self = has_self;
  for (const Extra& extra : extras) extra.add(function->info, extra.address);
  function->Finish();
  RegisterFunction(owner, name, function, function->info);
  return owned;
}

TVM_FFI_OUTLINE void RegisterPacked(int32_t owner, const char* name, bool has_self,
                                    const Function& function, Extras extras) {
  FunctionInfo info(name, {});
  info.has_self = has_self;
  for (const Extra& extra : extras) extra.add(info, extra.address);
  info.Finish();
  RegisterFunction(owner, name, function.get(), info);
}

// A member function as a plain callable that takes the object first.
template <typename Self, typename Member, typename Type>
struct BoundMember;

template <typename Self, typename Member, typename R, typename... Args>
struct BoundMember<Self, Member, R(Args...)> {
  R operator()(Self self, Args... args) const {
    if constexpr (std::is_pointer_v<Self>) {
      return (self->*member)(std::forward<Args>(args)...);
    } else {
      if constexpr (std::is_base_of_v<ObjectRef, Self>) {
        if (!self.defined()) Throw("TypeError", {"A method was called on None"});
      }
      return (self.*member)(std::forward<Args>(args)...);
    }
  }

  Member member;
};

template <typename F>
inline F AsCallable(F function) {
  return function;
}

// What a member function of `Class` takes as its object.
template <typename Class, typename = void>
struct Receiver : std::conditional<std::is_base_of_v<ObjectRef, Class>, Class, Class*> {};
// `&Tensor::ndim` is a member of the template that Tensor inherits it from.
template <typename Class>
struct Receiver<Class, std::enable_if_t<!std::is_base_of_v<typename Class::MixedInto, Class>>> {
  using type = typename Class::MixedInto;
};

template <typename Class, typename Type>
inline auto AsCallable(Type Class::* member) {
  return BoundMember<typename Receiver<Class>::type, Type Class::*,
                     typename CallType<Type Class::*>::type>{member};
}

template <typename F>
TVM_FFI_LOCAL inline void Define(int32_t owner, const char* name, bool has_self, F function,
                                 Extras extras) {
  if constexpr (std::is_base_of_v<Function, F>) {
    RegisterPacked(owner, name, has_self, function, extras);
  } else {
    RegisterTyped(owner, name, has_self, NewTypedFunction(AsCallable(std::move(function)), {}),
                  extras);
  }
}

template <typename T>
int GetField(void* address, TVMFFIAny* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  new (out) Any(ToAny(*static_cast<const T*>(address)));
  TVM_FFI_SAFE_CALL_END();
}

template <typename T>
int SetField(void* address, const TVMFFIAny* value) {
  TVM_FFI_SAFE_CALL_BEGIN();
  *static_cast<T*>(address) = Cast<T>(*value);
  TVM_FFI_SAFE_CALL_END();
}

template <typename T>
constexpr TVMFFIFieldInfo FieldOfType() {
  TVMFFIFieldInfo field{};
  field.size = sizeof(T);
  field.alignment = alignof(T);
  field.getter = &GetField<T>;
  field.field_static_type_index = TypeToFieldStaticTypeIndex<T>::value;
  return field;
}

class TVM_FFI_LOCAL FieldBuilder : public reflection::FieldInfoBuilder {
 public:
  TVM_FFI_OUTLINE FieldBuilder(const TVMFFIFieldInfo& of_type, TVMFFIFieldSetter set) {
    static_cast<TVMFFIFieldInfo&>(*this) = of_type;
    setter = reinterpret_cast<void*>(set);
  }
  TVM_FFI_OUTLINE ~FieldBuilder() {}

  void Add(const char* text) { doc = Span(text); }
  template <typename Trait, If<std::is_base_of_v<reflection::InfoTrait, Trait>> = 0>
  void Add(const Trait& trait) {
    trait.Apply(static_cast<reflection::FieldInfoBuilder*>(this));
  }

  TVM_FFI_OUTLINE void Register(int32_t owner, const char* field_name, int64_t field_offset,
                                bool writable, TextSource schema, TextSource exact) {
    std::string json = MetadataJson(schema(), exact(), entries);
    name = Span(field_name);
    metadata = Span(json);
    offset = field_offset;
    if (writable) flags |= kTVMFFIFieldFlagBitMaskWritable;
    CheckStatus(TVMFFITypeRegisterField(owner, this));
  }
};

template <typename Class>
int CreateBlank(TVMFFIObjectHandle* out) {
  TVM_FFI_SAFE_CALL_BEGIN();
  if constexpr (std::is_default_constructible_v<Class>) {
    *out = Header(NewObject<Class>(sizeof(Class)));
  } else {
    *out = Header(NewObject<Class>(sizeof(Class), UnsafeInit{}));
  }
  TVM_FFI_SAFE_CALL_END();
}

template <typename Class>
Object* CopyObject(const Object* source) {
  return NewObject<Class>(sizeof(Class), *static_cast<const Class*>(source));
}

// What registration needs to know about a class.
struct ClassFacts {
  int32_t index;
  TVMFFITypeMetadata metadata;
  Object* (*copy)(const Object*);  // null if it cannot be copied
  bool is_final, is_mutable;
  bool generate_init;
};

TVM_FFI_OUTLINE void RegisterHook(int32_t owner, const char* name, void* self,
                                  TVMFFISafeCallType call) {
  RegisterAttr(owner, name, ObjectValue(Header(Function::FromExternC(self, call, nullptr))));
}

TVM_FFI_LOCAL inline int NewHook(void* facts, const TVMFFIAny*, int32_t, TVMFFIAny* result) {
  void* blank = nullptr;
  int status = static_cast<ClassFacts*>(facts)->metadata.creator(&blank);
  *result = ObjectValue(static_cast<TVMFFIObject*>(blank));
  return status;
}

TVM_FFI_LOCAL inline int CopyHook(void* self, const TVMFFIAny* args, int32_t count,
                                  TVMFFIAny* result) {
  TVM_FFI_SAFE_CALL_BEGIN();
  auto* facts = static_cast<ClassFacts*>(self);
  if (count != 1 || !Derives(args->type_index, facts->index)) {
    Throw("TypeError", {"__ffi_shallow_copy__ takes one `", TypeKey(facts->index), "`"});
  }
  *result = ObjectValue(Header(facts->copy(FromHeader(args->v_obj))));
  TVM_FFI_SAFE_CALL_END();
}

// Registers what follows a class's fields and methods. The hooks keep a copy of `facts` for good.
TVM_FFI_OUTLINE void FinishClass(const ClassFacts& facts) {
  ClassFacts* kept = facts.copy || facts.metadata.creator ? new ClassFacts(facts) : nullptr;
  if (facts.copy) RegisterHook(facts.index, type_attr::kShallowCopy.name, kept, &CopyHook);
  if (facts.metadata.creator) {
    RegisterHook(facts.index, type_attr::kNew.name, kept, &NewHook);
    if (facts.generate_init) {
      if (auto generate = Function::GetGlobal("ffi._RegisterFFIInit")) (*generate)(facts.index);
    }
  }
  RegisterAttr(facts.index, type_attr::kTypeFinal.name, MakeValue(kTVMFFIBool, facts.is_final));
  RegisterAttr(facts.index, type_attr::kTypeMutable.name, MakeValue(kTVMFFIBool, facts.is_mutable));
}

// A value as it is, and anything else as the function that calls it.
template <typename T>
inline void DefineAttr(int32_t owner, const char* name, T value) {
  if constexpr (Traits<T>::convert_enabled) {
    RegisterAttr(owner, name, Any(std::move(value)).raw());
  } else {
    DefineAttr(
        owner, name,
        Function::FromTyped(AsCallable(std::move(value)), Join({TypeKey(owner), ".", name})));
  }
}

template <typename T>
inline void DefineConvert(int32_t owner) {
  DefineAttr(owner, type_attr::kConvert.name, [](AnyView value) { return value.cast<T>(); });
}

}  // namespace tvm::ffi::impl

#endif  // TVM_FFI_REFLECTION_IMPL_REGISTRATION_H_
