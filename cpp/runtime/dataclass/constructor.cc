#include "dataclass/constructor.h"

#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/reflection/creator.h>
#include <tvm/ffi/reflection/registry.h>

#include <atomic>
#include <memory>

#include "core/type_table.h"
#include "dataclass/markers.h"
#include "members/contents.h"
#include "members/fields.h"
#include "members/hooks.h"

namespace tvm::ffi::runtime {
namespace {

bool HasDefault(const TVMFFIFieldInfo& field) {
  return field.flags & kTVMFFIFieldFlagBitMaskHasDefault;
}

bool IsParameter(const TVMFFIFieldInfo& field) {
  return (field.flags & kTVMFFIFieldFlagBitMaskInitOff) == 0;
}

bool IsKeywordOnly(const TVMFFIFieldInfo& field) {
  return field.flags & kTVMFFIFieldFlagBitMaskKwOnly;
}

// For each field, the argument that was given for it, or null.
class Bindings {
 public:
  explicit Bindings(size_t count) {
    if (count > std::size(few_)) many_.reset(slots_ = new const TVMFFIAny*[count]());
  }
  const TVMFFIAny*& operator[](size_t field) { return slots_[field]; }

 private:
  const TVMFFIAny* few_[8] = {};
  const TVMFFIAny** slots_ = few_;
  std::unique_ptr<const TVMFFIAny*[]> many_;
};

class Constructor {
 public:
  explicit Constructor(int32_t type_index)
      : type_(TVMFFIGetTypeInfo(type_index)),
        creator_(type_->metadata ? type_->metadata->creator : nullptr),
        fields_(CopyFields(*type_)) {
    for (bool optional : {false, true}) {
      for (size_t i = 0; i < fields_.size(); ++i) {
        const TVMFFIFieldInfo& field = fields_[i];
        if (IsParameter(field) && !IsKeywordOnly(field) && HasDefault(field) == optional) {
          positional_.push_back(i);
        }
      }
    }
  }

  Any Construct(const TVMFFIAny* args, size_t count) const {
    Bindings given(fields_.size());
    Bind(args, count, given);
    for (size_t i = 0; i < fields_.size(); ++i) {
      const TVMFFIFieldInfo& field = fields_[i];
      if (given[i] == nullptr && IsParameter(field) && !HasDefault(field)) {
        Refuse({"missing required ", IsKeywordOnly(field) ? "keyword-only " : "", "argument: '",
                impl::View(field.name), "'"});
      }
    }
    Any object = Blank();
    Fill(object.raw().v_obj, given);
    return object;
  }

  // Stores the arguments in an object that exists. Fields with no argument and no default stay.
  void Assign(TVMFFIObject* object, const TVMFFIAny* args, size_t count) const {
    Bindings given(fields_.size());
    Bind(args, count, given);
    Fill(object, given);
  }

 private:
  Any Blank() const {
    if (creator_ == nullptr) return CreateEmptyObject(type_);
    void* handle = nullptr;
    impl::CheckStatus(creator_(&handle));
    return Any::Adopt(impl::ObjectValue(static_cast<TVMFFIObject*>(handle)));
  }

  void Bind(const TVMFFIAny* args, size_t count, Bindings& given) const {
    size_t marker = 0;
    while (marker < count && !impl::SameBits(args[marker], impl::ObjectValue(KeywordMarker()))) {
      ++marker;
    }
    if (marker > positional_.size()) {
      Refuse({"takes at most ", impl::Decimal(positional_.size()), " positional argument(s), but ",
              impl::Decimal(marker), " were given"});
    }
    for (size_t i = 0; i < marker; ++i) given[positional_[i]] = &args[i];
    // Keywords mostly come in the order of the fields, so each search starts where the last ended.
    for (size_t i = marker + 1, field = marker; i < count; i += 2, ++field) {
      if (i + 1 == count)
        Refuse(
            {"KWARGS requires an even number of arguments after it: the last name has no value"});
      std::string_view name = impl::TextOf(&args[i]);
      if (name.data() == nullptr) {
        Refuse({"keywords must be strings, not ", impl::TypeKey(args[i].type_index)});
      }
      field = FindParameter(name, field);
      if (given[field] != nullptr) Refuse({"got multiple values for argument '", name, "'"});
      given[field] = &args[i + 1];
    }
  }

  size_t FindParameter(std::string_view name, size_t at) const {
    for (size_t left = fields_.size(); left > 0; --left, ++at) {
      if (at >= fields_.size()) at = 0;
      if (impl::View(fields_[at].name) == name && IsParameter(fields_[at])) return at;
    }
    Refuse({"got an unexpected keyword argument '", name, "'"});
  }

  void Fill(TVMFFIObject* object, Bindings& given) const {
    for (size_t i = 0; i < fields_.size(); ++i) {
      const TVMFFIFieldInfo& field = fields_[i];
      if (given[i] != nullptr) {
        if (int status = WriteField(object, field, *given[i])) FailIn("field '", field, status);
      } else if (HasDefault(field)) {
        Any value = ViewOf(field.default_value_or_factory);
        if (field.flags & kTVMFFIFieldFlagBitMaskDefaultFromFactory) {
          value = value.cast<Function>()();
        }
        if (int status = WriteField(object, field, value.raw())) {
          FailIn("default for field '", field, status);
        }
      }
    }
  }

  std::string Label() const {
    return impl::Join({impl::View(type_->type_key), ".__ffi_init__() "});
  }

  [[noreturn]] TVM_FFI_COLD_CODE void Refuse(impl::Pieces why) const {
    impl::Throw("TypeError", {Label(), impl::Join(why)});
  }

  // Throws a setter's error again, with the place before its message.
  [[noreturn]] TVM_FFI_COLD_CODE void FailIn(std::string_view place, const TVMFFIFieldInfo& field,
                                             int status) const {
    Error error = impl::TakeRaised(status);
    std::string message =
        impl::Join({Label(), place, impl::View(field.name), "':\n  ", error.message()});
    throw Error(error.kind(), message, error.backtrace(), error.cause_chain(),
                error.extra_context());
  }

  const TVMFFITypeInfo* type_;
  TVMFFIObjectCreator creator_;
  std::vector<TVMFFIFieldInfo> fields_;
  std::vector<size_t> positional_;
};

// Reads the fields at the first call: a library may register a parent's after its child's.
class LazyConstructor {
 public:
  explicit LazyConstructor(int32_t type_index) : type_index_(type_index) {}
  LazyConstructor(const LazyConstructor& other) : type_index_(other.type_index_) {}
  ~LazyConstructor() { delete ready_.load(); }

  void operator()(PackedArgs args, Any* result) const {
    const Constructor* constructor = ready_.load(std::memory_order_acquire);
    if (constructor == nullptr) constructor = Prepare();
    *result = constructor->Construct(reinterpret_cast<const TVMFFIAny*>(args.data()), args.size());
  }

 private:
  TVM_FFI_COLD_CODE const Constructor* Prepare() const {
    auto made = std::make_unique<Constructor>(type_index_);
    const Constructor* earlier = nullptr;
    return ready_.compare_exchange_strong(earlier, made.get()) ? made.release() : earlier;
  }

  int32_t type_index_;
  mutable std::atomic<const Constructor*> ready_ = nullptr;
};

void InitInheritedFields(const ObjectRef& object, int32_t base, const Array<Any>& args,
                         const Map<String, Any>& kwargs) {
  if (!impl::Derives(object.type_index(), RequireObjectType(base)->type_index)) {
    impl::Throw("TypeError", {"Expected a `", impl::TypeKey(base), "`, but got `",
                              impl::TypeKey(object.type_index()), "`"});
  }
  std::vector<Any> packed(args.begin(), args.end());
  packed.push_back(ObjectRef(impl::Share(KeywordMarker())));
  for (const auto& [name, value] : kwargs) packed.insert(packed.end(), {name, value});
  Constructor(base).Assign(impl::Header(object), &packed[0].raw(), packed.size());
}

void MakeObjectFromPackedArgs(PackedArgs args, Any* result) {
  if (args.size() % 2 != 1) {
    impl::Throw("TypeError", {"MakeObjectFromPackedArgs takes a type and then a value after each "
                              "field name, but got ",
                              impl::Decimal(args.size()), " argument(s)"});
  }
  std::optional<int32_t> index = args[0].as<int32_t>();
  reflection::ObjectCreator creator(
      RequireObjectType(index ? *index : TypeKeyToIndex(args[0].cast<String>().view())));
  Map<String, Any> fields;
  for (int i = 1; i < args.size(); i += 2) {
    String name = args[i].cast<String>();
    if (fields.count(name)) impl::Throw("TypeError", {"Field `", name.view(), "` is given twice"});
    fields.Set(name, args[i + 1]);
  }
  *result = creator(fields);
}

}  // namespace

void RegisterGeneratedConstructor(int32_t type_index) {
  RequireObjectType(type_index);
  SetTypeAttr(type_index, "__ffi_init__", Function::FromPacked(LazyConstructor(type_index)));
}

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = reflection;
  refl::GlobalDef()
      .def("ffi._RegisterFFIInit", RegisterGeneratedConstructor,
           "Give a type the constructor that follows from its fields.", refl::arg("type_index"),
           refl::keep_gil())
      .def("ffi._InitInheritedFields", InitInheritedFields,
           "Store the arguments of an ancestor's constructor in an existing object.",
           refl::arg("obj"), refl::arg("base_index"), refl::arg("args"), refl::arg("kwargs"),
           refl::keep_gil())
      .def(
          "ffi.GetKwargsObject", [] { return ObjectRef(impl::Share(KeywordMarker())); },
          "Return the marker that precedes the keywords in a call of a generated constructor.",
          refl::keep_gil())
      .def_packed("ffi.MakeObjectFromPackedArgs", MakeObjectFromPackedArgs,
                  "Make an object from a type key or index, then field names and values in turn.",
                  refl::keep_gil());
}

}  // namespace tvm::ffi::runtime
