#include "dataclass/storage.h"

#include <tvm/ffi/enum.h>
#include <tvm/ffi/reflection/registry.h>

#include <algorithm>
#include <cstring>

#include "core/onlookers.h"
#include "core/type_table.h"
#include "dataclass/constructor.h"
#include "members/fields.h"
#include "members/hooks.h"
#include "members/schema.h"
#include "members/unreflected.h"

namespace tvm::ffi::runtime {
namespace {

template <int32_t kType, typename T>
constexpr Storage kPayload = {
    sizeof(T), alignof(T),
    [](void* address, TVMFFIAny* out) {
      *out = impl::MakeValue(kType);
      std::memcpy(&out->v_int64, address, sizeof(T));
      return 0;
    },
    [](void* address, Any value) { std::memcpy(address, &value.raw().v_int64, sizeof(T)); }};

constexpr Storage kHandle = {
    8, 8,
    [](void* address, TVMFFIAny* out) {
      impl::Retain(*out = impl::ObjectValue(*static_cast<TVMFFIObject**>(address)));
      return 0;
    },
    [](void* address, Any value) {
      impl::Adopt(std::exchange(*static_cast<TVMFFIObject**>(address), value.Detach().v_obj));
    }};

constexpr Storage kValue = {
    16, 8,
    [](void* address, TVMFFIAny* out) {
      impl::Retain(*out = *static_cast<TVMFFIAny*>(address));
      return 0;
    },
    [](void* address, Any value) { static_cast<Any*>(address)->swap(value); }};

enum class Holds { kNumber, kHandle, kValue, kUnknown };

// Tells from its description what a field holds, whichever language defined it.
Holds Classify(const TVMFFITypeInfo& type, const TVMFFIFieldInfo& field) {
  int32_t hint = field.field_static_type_index;
  if (CanBorrow(type, field)) return field.size == 8 ? Holds::kHandle : Holds::kValue;
  Schema schema = Schema::OfField(field);
  if (schema.is_foreign) return Holds::kUnknown;
  // A C++ enum, whose getter gives the member.
  if (hint == kTVMFFIAny && impl::IsInstance<EnumObj>(schema.type)) return Holds::kNumber;
  if (hint > kTVMFFINone && hint <= kTVMFFIDevice) return Holds::kNumber;
  if (field.size == 8) return Holds::kHandle;
  return field.size == 16 && hint == kTVMFFIAny ? Holds::kValue : Holds::kUnknown;
}

// All fields by offset. Some types give two names to one place, which counts once.
std::vector<TVMFFIFieldInfo> Places(const TVMFFITypeInfo* type) {
  std::vector<TVMFFIFieldInfo> fields = CopyFields(*type);
  std::sort(fields.begin(), fields.end(), [](auto& a, auto& b) { return a.offset < b.offset; });
  auto same = [](auto& a, auto& b) { return a.offset == b.offset; };
  fields.erase(std::unique(fields.begin(), fields.end(), same), fields.end());
  return fields;
}

// Lives as long as the process. Each object has its address just before the header.
class Layout {
 public:
  Layout(int32_t type_index, int64_t size, Links searched)
      : type_index_(type_index), size_(size), searched_(std::move(searched)) {
    const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(type_index);
    for (const TVMFFIFieldInfo& field : Places(type)) {
      Holds holds = Classify(*type, field);
      if (holds == Holds::kHandle) handles_.push_back(field.offset);
      if (holds == Holds::kValue) values_.push_back(field.offset);
    }
  }

  ObjectRef NewBlank() const {
    auto* block = static_cast<const Layout**>(impl::Allocate(sizeof(Layout*) + size_));
    *block = this;
    auto* object = reinterpret_cast<TVMFFIObject*>(block + 1);
    bool is_searched = !searched_.handles.empty() || !searched_.values.empty();
    impl::InitHeader(object, type_index_,
                     is_searched ? &DeleteTracked : &impl::FlatDeleter<&Destroy>);
    std::memset(object + 1, 0, size_ - sizeof(TVMFFIObject));
    ObjectRef owned(impl::Adopt(object));
    if (is_searched) LookOn(), Track(object, searched_);
    return owned;
  }

  ObjectRef NewCopy(AnyView original) const {
    if (original.type_index() != type_index_) {
      impl::Throw("TypeError", {"Expected a `", impl::TypeKey(type_index_), "` to copy, but got `",
                                impl::TypeKey(original.type_index()), "`"});
    }
    ObjectRef owned = NewBlank();
    TVMFFIObject* copy = impl::Header(owned);
    std::memcpy(copy + 1, original.raw().v_obj + 1, size_ - sizeof(TVMFFIObject));
    ForEachHeld(copy, [](TVMFFIObject* held) { impl::Retain(held); });
    return owned;
  }

  static void Destroy(void* object, int flags) {
    const Layout** block = static_cast<const Layout**>(object) - 1;
    if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
      (*block)->ForEachHeld(object, [](TVMFFIObject* held) { impl::Release(held); });
    }
    if (flags & kTVMFFIObjectDeleterFlagBitMaskWeak) std::free(block);
  }

 private:
  template <typename Action>
  void ForEachHeld(void* object, Action action) const {
    char* bytes = static_cast<char*>(object);
    for (int64_t offset : handles_) {
      if (auto* held = *reinterpret_cast<TVMFFIObject**>(bytes + offset)) action(held);
    }
    for (int64_t offset : values_) {
      const auto& value = *reinterpret_cast<TVMFFIAny*>(bytes + offset);
      if (impl::HoldsObject(value)) action(value.v_obj);
    }
  }

  int32_t type_index_;
  int64_t size_;
  Links searched_;
  std::vector<int64_t> handles_;
  std::vector<int64_t> values_;
};

// What another language's binding supplies to convert a value for a field.
using ForeignConvert = int (*)(void* converter, const TVMFFIAny* value, TVMFFIAny* result);

Function MakeFieldSetter(int32_t static_type_index, int64_t converter, int64_t convert) {
  if (convert == 0) impl::Throw("ValueError", {"The address of the conversion function is null"});
  return Function::FromTyped([=](void* address, AnyView value) {
    Any converted;
    impl::CheckStatus(reinterpret_cast<ForeignConvert>(convert)(reinterpret_cast<void*>(converter),
                                                                &value.raw(), converted.slot()));
    StorageOf(static_type_index).put(address, std::move(converted));
  });
}

void RegisterForeignClass(int32_t type_index, int64_t size) {
  const TVMFFITypeInfo* type = RequireObjectType(type_index);
  if (type_index < kTVMFFIDynObjectBegin || size < RequirePlainLayout(type) || size > INT32_MAX) {
    impl::Throw("ValueError", {"Objects of `", impl::View(type->type_key), "` cannot be made from ",
                               impl::Decimal(size), " zero bytes"});
  }
  if (type->metadata == nullptr) {
    TVMFFITypeMetadata metadata{
        {}, nullptr, static_cast<int32_t>(size), kTVMFFISEqHashKindUnsupported};
    impl::CheckStatus(TVMFFITypeRegisterMetadata(type_index, &metadata));
  }
  RegisterPlainLifecycle(type_index, size);
}

}  // namespace

const Storage& StorageOf(int32_t static_type_index) {
  switch (static_type_index) {
    case kTVMFFIInt:
      return kPayload<kTVMFFIInt, int64_t>;
    case kTVMFFIBool:
      return kPayload<kTVMFFIBool, bool>;
    case kTVMFFIFloat:
      return kPayload<kTVMFFIFloat, double>;
    case kTVMFFIOpaquePtr:
      return kPayload<kTVMFFIOpaquePtr, void*>;
    case kTVMFFIDataType:
      return kPayload<kTVMFFIDataType, DLDataType>;
    case kTVMFFIDevice:
      return kPayload<kTVMFFIDevice, DLDevice>;
    default:
      return static_type_index >= kTVMFFIObject ? kHandle : kValue;
  }
}

void DeleteTracked(void* object, int flags) {
  Untrack(static_cast<TVMFFIObject*>(object));
  impl::DestroyFlat(object, flags, &Layout::Destroy);
}

void RegisterPlainLifecycle(int32_t type_index, int64_t size, Links searched) {
  const Layout* layout = new Layout(type_index, size, std::move(searched));
  SetTypeAttr(type_index, "__ffi_new__",
              Function::FromTyped([layout] { return layout->NewBlank(); }));
  SetTypeAttr(type_index, "__ffi_shallow_copy__", Function::FromTyped([layout](AnyView original) {
                return layout->NewCopy(original);
              }));
  RegisterGeneratedConstructor(type_index);
}

PlainLayout LayoutOf(const TVMFFITypeInfo* type) {
  int64_t size = 0;
  for (int32_t depth = 0; depth <= type->type_depth; ++depth) {
    const TVMFFITypeInfo* level = depth < type->type_depth ? type->type_ancestors[depth] : type;
    if (depth > 0 && level->type_index < kTVMFFIDynObjectBegin) return {0, "it is a built-in type"};
    if (level->metadata != nullptr) size = std::max<int64_t>(size, level->metadata->total_size);
  }
  // A gap too wide to be padding is a member that is not reflected, or a virtual table.
  int64_t end = sizeof(TVMFFIObject), widest_gap = 0;
  for (const TVMFFIFieldInfo& field : Places(type)) {
    if (Classify(*type, field) == Holds::kUnknown) {
      return {0, impl::Join(
                     {"its field `", impl::View(field.name), "` is not stored as an FFI value"})};
    }
    widest_gap = std::max(widest_gap, field.offset - end);
    end = field.offset + field.size;
  }
  if (std::max(widest_gap, size - end) >= 8 || HasUnreflectedMembers(*type, false)) {
    return {0, "it has state that is not reflected"};
  }
  return {std::max(size, end), ""};
}

int64_t RequirePlainLayout(const TVMFFITypeInfo* type) {
  auto [size, obstacle] = LayoutOf(type);
  if (obstacle.empty()) return size;
  impl::Throw("TypeError", {"`", impl::View(type->type_key), "` cannot be extended outside C++: ",
                            obstacle, ", so only its C++ constructor can set it up"});
}

TVM_FFI_STATIC_INIT_BLOCK() {
  namespace refl = reflection;
  refl::GlobalDef()
      .def(
          "ffi.MakeFieldGetter",
          [](int32_t type_index) { return reinterpret_cast<int64_t>(StorageOf(type_index).get); },
          "Return the address of a C getter for a field with this static type index.",
          refl::arg("field_type_index"), refl::keep_gil())
      .def(
          "ffi.MakeFieldSetter", MakeFieldSetter,
          "Return a setter of (field address, value) for a field with this static type index. It "
          "stores the result of the C function `int convert(converter, const value*, value* out)`.",
          refl::arg("field_type_index"), refl::arg("converter"), refl::arg("convert"),
          refl::keep_gil())
      .def("ffi._PyClassRegisterTypeAttrColumns", RegisterForeignClass,
           "Make a type constructible and copyable after a binding has registered its fields.",
           refl::arg("type_index"), refl::arg("total_size"), refl::keep_gil());
}

}  // namespace tvm::ffi::runtime
