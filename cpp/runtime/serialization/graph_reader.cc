// Rebuilds a value from a JSON object graph, on an explicit stack. The text is not trusted.
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/enum.h>
#include <tvm/ffi/extra/base64.h>
#include <tvm/ffi/extra/serialization.h>
#include <tvm/ffi/reflection/creator.h>

#include <array>
#include <unordered_map>

#include "core/json_document.h"
#include "core/signals.h"
#include "core/type_table.h"
#include "members/contents.h"
#include "members/fields.h"
#include "serialization/graph_format.h"

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

[[noreturn]] TVM_FFI_OUTLINE void Refuse(Pieces problem) {
  Throw("ValueError", {"Invalid JSON Object Graph: ", Join(problem)});
}

[[noreturn]] TVM_FFI_OUTLINE void RefuseKind(const JsonToken& token, JsonToken::Kind wanted) {
  constexpr const char* kNames[] = {"null",     "a bool",   "an integer", "a number",
                                    "a string", "an array", "an object"};
  Refuse({"expected ", kNames[wanted], " but found ", kNames[token.kind]});
}

const JsonToken& Expect(const JsonToken& token, JsonToken::Kind kind) {
  if (token.kind != kind) RefuseKind(token, kind);
  return token;
}

TVM_FFI_INLINE const JsonToken& Require(const JsonToken& object, std::string_view key) {
  const JsonToken* member = object.Find(key);
  if (member == nullptr) Refuse({"`", key, "` is missing"});
  return *member;
}

std::string_view TextOf(const JsonToken& token) { return Expect(token, JsonToken::kString).text(); }

// Bools and integers convert as they do for arguments.
int64_t IntegerOf(const JsonToken& token) {
  return token.kind == JsonToken::kBool ? token.integer : Expect(token, JsonToken::kInt).integer;
}

// The elements of an array, which must all be integers and so take one token each.
class Integers {
 public:
  explicit Integers(const JsonToken& array) : array_(Expect(array, JsonToken::kArray)) {}
  size_t size() const { return array_.size; }
  int64_t operator[](size_t index) const { return IntegerOf(array_.first()[index]); }

 private:
  const JsonToken& array_;
};

Any ReadDevice(Integers pair) {
  if (pair.size() != 2) {
    Refuse({"a device is a type and an index, but this has ", Decimal(pair.size()), " element(s)"});
  }
  uint64_t payload = 0;
  for (size_t i : {0, 1}) {
    if (pair[i] != static_cast<int32_t>(pair[i])) {
      Refuse({"the device's ", i == 0 ? "type " : "index ", Decimal(pair[i]), " is out of range"});
    }
    payload |= uint64_t{static_cast<uint32_t>(pair[i])} << 32 * i;
  }
  return Any::Adopt(MakeValue(kTVMFFIDevice, payload));
}

Any ReadShape(Integers extents) {
  std::vector<int64_t> shape(extents.size());
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = extents[i];
  return Shape(shape);
}

// A value that has no parts: the data of its node, or a field written in place.
Any ReadScalar(int32_t type_index, const JsonToken& data) {
  switch (type_index) {
    case kTVMFFIBool:
      return IntegerOf(data) != 0;
    case kTVMFFIInt:
      return IntegerOf(data);
    case kTVMFFIFloat:
      if (data.kind == JsonToken::kInt) return static_cast<double>(data.integer);
      return Expect(data, JsonToken::kFloat).number;
    case kTVMFFIDataType:
      return StringToDLDataType(String(TextOf(data)));
    case kTVMFFIDevice:
      return ReadDevice(Integers(data));
    case kTVMFFIStr:
      return String(TextOf(data));
    case kTVMFFIBytes:
      return Base64Decode(Span(TextOf(data)));
    case kTVMFFIShape:
      return ReadShape(Integers(data));
    default:
      return {};
  }
}

Any FindEnumMember(const TVMFFITypeInfo& type, const JsonToken& data) {
  static const TVMFFITypeAttrColumn* const states = FindColumn("__ffi_enum__");
  bool by_number = IsInstance<IntEnumObj>(type.type_index);
  Any index = ReadScalar(by_number ? kTVMFFIInt : kTVMFFIStr, data);
  const auto* state = ViewOf(ColumnEntry(states, type.type_index)).as<EnumStateObj>();
  if (state != nullptr && state->indexes.defined()) {
    if (std::optional<Any> member = FindMapped(Header(state->indexes), index)) return *member;
  }
  Throw("ValueError", {"Enum `", View(type.type_key), "` has no instance with index ",
                       by_number ? Decimal(index.raw().v_int64) : Content(index.raw())});
}

// How the nodes of one type are read.
struct NodeType {
  enum Form { kScalar, kContainer, kEnum, kHook, kFields };

  explicit NodeType(std::string_view key) {
    int32_t index = FindTypeIndex(key);
    if (index < 0) Refuse({"Cannot find type `", key, "`. Is its library loaded?"});
    info = TVMFFIGetTypeInfo(index);
    hook = reflection::TypeAttrColumn(type_attr::kDataFromJson)[index];
    form = FormOf(index);
    if (form == kFields && !HasCreator(info)) Refuse({"a `", key, "` cannot be made from data"});
  }

  Form FormOf(int32_t index) const {
    for (int32_t scalar : {kTVMFFINone, kTVMFFIBool, kTVMFFIInt, kTVMFFIFloat, kTVMFFIDataType,
                           kTVMFFIDevice, kTVMFFIStr, kTVMFFIBytes, kTVMFFIShape}) {
      if (index == scalar) return kScalar;
    }
    if (IsSequenceType(index) || IsMappingType(index)) return kContainer;
    return IsInstance<EnumObj>(index) ? kEnum : hook != nullptr ? kHook : kFields;
  }

  const TVMFFITypeInfo* info;
  AnyView hook;
  Form form;
};

class GraphReader {
 public:
  explicit GraphReader(const JsonToken& nodes) {
    nodes_.reserve(nodes.size);
    for (const JsonToken* node = nodes.first(); node != nodes.next(); node = node->next()) {
      nodes_.emplace_back(node);
    }
  }

  // Only the nodes that the root leads to are read, in whatever order they were stored.
  Any Read(int64_t root) {
    Schedule(root);
    while (!waiting_.empty()) {
      signals_.Tick();
      size_t position = waiting_.back();
      try {
        Advance(position);
      } catch (const Error& error) {
        RethrowWithPlace(error, position);
      }
    }
    return std::move(nodes_[root].value);
  }

 private:
  struct Node {
    explicit Node(const JsonToken* whole) : token(whole) {}
    bool built() const { return token == nullptr; }

    // The whole node until it is opened, then its data, and null once it is built.
    const JsonToken* token;
    // Null until it is opened.
    const NodeType* type = nullptr;
    Any value;
  };

  void Advance(size_t position) {
    Node& node = nodes_[position];
    if (node.type == nullptr) {
      size_t before = waiting_.size();
      Open(node);
      if (waiting_.size() != before) return;
    }
    // Constructed in its place, which holds None: moving it there costs a tenth of the reading.
    if (!node.built()) new (&node.value) Any(Build(*node.type, *node.token));
    node.token = nullptr;
    waiting_.pop_back();
  }

  void Open(Node& node) {
    const JsonToken& whole = Expect(*node.token, JsonToken::kObject);
    std::string_view key = TextOf(Require(whole, "type"));
    node.type = &TypeNamed(key);
    if (node.type->info->type_index == kTVMFFINone) return;
    node.token = &Require(whole, "data");

    if (node.type->form == NodeType::kContainer) {
      Integers members(*node.token);
      for (size_t i = 0; i < members.size(); ++i) Schedule(members[i]);
    } else if (node.type->form == NodeType::kFields) {
      Expect(*node.token, JsonToken::kObject);
      for (const TVMFFIFieldInfo& field : AllFields(*node.type->info)) {
        const JsonToken* member = IsInPlace(field) ? nullptr : node.token->Find(View(field.name));
        if (member != nullptr) Schedule(IntegerOf(*member));
      }
    }
  }

  const NodeType& TypeNamed(std::string_view key) {
    const NodeType*& recent = recent_types_[key.size() % recent_types_.size()];
    if (recent == nullptr || View(recent->info->type_key) != key) {
      recent = &types_.try_emplace(key, key).first->second;
    }
    return *recent;
  }

  void Schedule(int64_t position) {
    const Node& node = At(position);
    if (node.built()) return;
    if (node.type != nullptr) Refuse({"node ", Decimal(position), " contains itself"});
    waiting_.push_back(position);
  }

  const Node& At(int64_t position) const {
    if (static_cast<uint64_t>(position) >= nodes_.size()) {
      Refuse({"invalid node index ", Decimal(position)});
    }
    return nodes_[position];
  }

  Any Build(const NodeType& type, const JsonToken& data) const {
    switch (type.form) {
      case NodeType::kScalar:
        return ReadScalar(type.info->type_index, data);
      case NodeType::kContainer:
        return BuildContainer(type.info->type_index, Integers(data));
      case NodeType::kEnum:
        return FindEnumMember(*type.info, data);
      case NodeType::kHook:
        return type.hook.cast<Function>()(data.ToValue());
      default:
        return BuildObject(*type.info, data);
    }
  }

  Any BuildContainer(int32_t type_index, Integers members) const {
    if (IsSequenceType(type_index)) {
      Any sequence = NewContainer(type_index, members.size());
      for (size_t i = 0; i < members.size(); ++i) AddElement(sequence, At(members[i]).value);
      return sequence;
    }
    if (members.size() % 2 != 0) {
      Refuse({"keys and values make an even number of positions, but this mapping has ",
              Decimal(members.size())});
    }
    Any mapping = NewContainer(type_index, members.size() / 2);
    for (size_t i = 0; i < members.size(); i += 2) {
      AddEntry(mapping, At(members[i]).value, At(members[i + 1]).value);
    }
    return mapping;
  }

  Any BuildObject(const TVMFFITypeInfo& type, const JsonToken& data) const {
    ObjectPtr<Object> object = CreateEmptyObject(&type);
    for (const TVMFFIFieldInfo& field : AllFields(type)) {
      if (const JsonToken* member = data.Find(View(field.name))) {
        SetField(object.get(), field, *member);
      } else if (field.flags & kTVMFFIFieldFlagBitMaskHasDefault) {
        reflection::SetFieldToDefault(&field, FieldAddress(object.get(), &field));
      } else {
        Throw("TypeError", {"Required field `", View(field.name), "` not set in type `",
                            View(type.type_key), "`"});
      }
    }
    return object;
  }

  void SetField(const Object* object, const TVMFFIFieldInfo& field, const JsonToken& member) const {
    reflection::FieldSetter set(&field);
    if (!IsInPlace(field)) return set(object, At(IntegerOf(member)).value);
    Any value = ReadScalar(field.field_static_type_index, member);
    int status = reflection::CallFieldSetter(&field, FieldAddress(object, &field), &value.raw());
    if (status == 0) return;
    // The format has 64 bits for an integer field, so a large uint64_t is stored as negative.
    Error error = TakeRaised(status);
    if (error.kind() != "OverflowError" || field.size != sizeof(uint64_t)) throw error;
    set(object, Any(value.raw().v_uint64));
  }

  // Other kinds, such as a hook's own exceptions, are not about the data and pass unchanged.
  [[noreturn]] static void RethrowWithPlace(const Error& error, size_t position) {
    std::string kind = error.kind() == "OverflowError" ? "ValueError" : error.kind();
    if (kind != "ValueError" && kind != "TypeError") throw error;
    throw Error(kind, Join({error.message(), " (in node ", Decimal(position), ")"}),
                error.backtrace(), error.cause_chain(), error.extra_context());
  }

  std::vector<Node> nodes_;
  std::vector<size_t> waiting_;
  SignalClock signals_;
  std::unordered_map<std::string_view, NodeType> types_;
  // By the length of the key, which mostly spares hashing it.
  std::array<const NodeType*, 32> recent_types_{};
};

const JsonToken& EnvelopeMember(const JsonToken& graph, const char* key, JsonToken::Kind kind) {
  const JsonToken* member = graph.Find(key);
  if (member == nullptr || member->kind != kind) {
    Refuse({"`", key, kind == JsonToken::kInt ? "` must be an integer" : "` must be an array"});
  }
  return *member;
}

}  // namespace

Any ReadGraph(const String& text) {
  JsonDocument document(text);
  const JsonToken& graph = document.root();
  if (graph.kind != JsonToken::kObject) {
    Refuse({"expected an object at the top of the text"});
  }
  int64_t root = EnvelopeMember(graph, "root_index", JsonToken::kInt).integer;
  return GraphReader(EnvelopeMember(graph, "nodes", JsonToken::kArray)).Read(root);
}

}  // namespace tvm::ffi::runtime
