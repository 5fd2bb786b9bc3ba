// Writes a value as a JSON object graph, children first, on an explicit stack.
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/enum.h>
#include <tvm/ffi/extra/base64.h>
#include <tvm/ffi/extra/serialization.h>
#include <tvm/ffi/reflection/creator.h>

#include "core/signals.h"
#include "members/contents.h"
#include "members/fields.h"
#include "members/unreflected.h"
#include "serialization/graph_format.h"
#include "serialization/json_writer.h"
#include "structural/object_table.h"

namespace tvm::ffi::runtime {

using namespace impl;

namespace {

// The position of a node whose children are still being written.
constexpr int64_t kPending = -1;
// A node's data lies in the graph's object, its array of nodes and the node's own object.
constexpr size_t kDataDepth = 3;

// Gives values that are equal as map keys the same node.
class NodeTable {
 public:
  struct Node {
    Any value;
    int64_t position;
  };

  static constexpr size_t kNoNode = ~size_t{0};

  Node& operator[](size_t node) { return nodes_[node]; }

  // The node for `value`, and whether it is new.
  std::pair<size_t, bool> Add(const Any& value) {
    if (!IsBulky(value.raw())) return AddByKey(value);
    if (const size_t* node = bulky_.Find(value.raw().v_obj)) return {*node, false};
    auto added = AddByKey(value);
    bulky_.Set(value.raw().v_obj, added.first);
    return added;
  }

 private:
  std::pair<size_t, bool> AddByKey(const Any& value) {
    if (2 * nodes_.size() >= slots_.size()) Grow();
    uint64_t hash = KeyHash(value.raw());
    size_t at = Home(hash);
    for (; slots_[at].node != kNoNode; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at].hash == hash && Matches(nodes_[slots_[at].node], value)) {
        return {slots_[at].node, false};
      }
    }
    slots_[at] = {hash, nodes_.size()};
    nodes_.push_back({value, kPending});
    return {slots_[at].node, true};
  }

  struct Slot {
    uint64_t hash;
    size_t node;
  };

  // A type's hook may call an object equal to its own child, which is no cycle.
  static bool Matches(const Node& node, const Any& value) {
    return node.position == kPending ? node.value.same_as(value)
                                     : KeyEqual(node.value.raw(), value.raw());
  }

  size_t Home(uint64_t hash) const {
    return hash * 11400714819323198485u >> (64 - __builtin_ctzll(slots_.size()));
  }

  void Grow() {
    std::vector<Slot> old(slots_.empty() ? 32 : 2 * slots_.size(), {0, kNoNode});
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.node == kNoNode) continue;
      size_t at = Home(slot.hash);
      while (slots_[at].node != kNoNode) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  std::vector<Node> nodes_;
  std::vector<Slot> slots_;
  ObjectTable<size_t> bulky_;  // by identity, which needs no reading
};

class GraphWriter {
 public:
  String Write(const Any& root, const Any& metadata) {
    // The root's position is known last, so its place is filled in then.
    json_.Raw(kRoom);
    json_.Raw(",\"nodes\":[");
    WriteNodes(root);
    json_.Raw("]");
    if (metadata != nullptr) {
      json_.Raw(",\"metadata\":");
      json_.Value(metadata.raw(), 1);
    }
    json_.Raw("}");
    std::string head = "{\"root_index\":" + std::to_string(written_ - 1);
    std::string_view text = json_.text().substr(kRoom.size() - head.size());
    head.copy(const_cast<char*>(text.data()), head.size());
    return String(text);
  }

 private:
  static constexpr std::string_view kRoom = "{\"root_index\":9223372036854775807";

  // An element, key, mapped value or field. Unless it stays in place, its node's position
  // replaces it. Hooks may change a container, so all of its members are copied at the start.
  struct Member {
    Member(AnyView content, const TVMFFIFieldInfo* of = nullptr) : value(content), field(of) {}

    Any value;
    const TVMFFIFieldInfo* field;
  };
  struct OpenNode {
    int32_t type_index;
    size_t node;
    size_t first_member;
    size_t next_member;
  };

  void WriteNodes(const Any& root) {
    Enter(root, false);
    while (!open_.empty()) {
      signals_.Tick();
      size_t at = open_.back().next_member;
      int64_t position = kPending;
      if (at == members_.size()) {
        position = Close();
        if (open_.empty()) return;
        at = open_.back().next_member - 1;
      } else {
        ++open_.back().next_member;
        const TVMFFIFieldInfo* field = members_[at].field;
        if (field == nullptr || !IsInPlace(*field)) {
          Any value = std::move(members_[at].value);
          position = Enter(value, IsMetOnce(value.raw(), field));
        }
      }
      if (position != kPending) members_[at].value = position;
    }
  }

  // Whether only its parent and this writer hold a member, and no other value can be equal to it.
  // That is most objects, and the table would be the largest cost.
  bool IsMetOnce(const TVMFFIAny& value, const TVMFFIFieldInfo* field) const {
    return value.type_index > kTVMFFIBytes && StrongCount(value.v_obj) == 2 &&
           (field == nullptr || CanBorrow(*TVMFFIGetTypeInfo(open_.back().type_index), *field)) &&
           key_hooks_[value.type_index] == nullptr;
  }

  // The position of the value's node, unless its members have to be written first.
  int64_t Enter(const Any& value, bool met_once) {
    auto [node, is_new] = met_once ? std::pair(NodeTable::kNoNode, true) : table_.Add(value);
    if (!is_new) {
      if (table_[node].position != kPending) return table_[node].position;
      Throw("ValueError", {"Cycle detected during serialization: an object of type `",
                           TypeKey(value.type_index()), "` contains itself"});
    }
    if (WriteLeaf(value.raw())) return Written(node);
    open_.push_back({value.type_index(), node, members_.size(), members_.size()});
    AddMembers(value.raw().v_obj);
    return kPending;
  }

  int64_t Written(size_t node) {
    if (node != NodeTable::kNoNode) table_[node].position = written_;
    return written_++;
  }

  void AddMembers(TVMFFIObject* object) {
    if (IsSequenceType(object->type_index)) {
      const TVMFFISeqCell& cell = SeqCell(object);
      for (int64_t i = 0; i < cell.size; ++i) members_.emplace_back(ViewOf(Items(cell)[i]));
    } else if (IsMappingType(object->type_index)) {
      const Table& table = TableOf(object);
      for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
        members_.emplace_back(ViewOf(table.at(at).key));
        members_.emplace_back(ViewOf(table.at(at).value));
      }
    } else {
      const TVMFFITypeInfo* type = TVMFFIGetTypeInfo(object->type_index);
      RequireStorable(*type);
      for (const TVMFFIFieldInfo& field : AllFields(*type)) {
        if (CanBorrow(*type, field)) {
          members_.emplace_back(ViewOf(BorrowField(object, field)), &field);
        } else {
          members_.emplace_back(ReadField(object, field), &field);
        }
      }
    }
  }

  void RequireStorable(const TVMFFITypeInfo& type) {
    if (storable_.size() <= size_t(type.type_index)) storable_.resize(type.type_index + 1);
    if (storable_[type.type_index]) return;
    auto refuse = [&](std::string_view why) {
      Throw("TypeError", {"Type `", View(type.type_key), "` does not support ToJSONGraph: ", why});
    };
    if (!HasCreator(&type))
      refuse("it has neither a default constructor nor a __data_to_json__ hook");
    if (HasUnreflectedMembers(type, true)) {
      refuse(
          "it has members that are not reflected, which would be lost. Reflect them, give the "
          "type __data_to_json__ and __data_from_json__, or set its attribute "
          "__ffi_disposable__ if they may start anew");
    }
    storable_[type.type_index] = true;
  }

  int64_t Close() {
    OpenNode open = open_.back();
    open_.pop_back();
    int32_t type = open.type_index;
    bool is_container = IsSequenceType(type) || IsMappingType(type);
    StartNode(type);
    json_.Raw(is_container ? ",\"data\":[" : ",\"data\":{");
    for (size_t i = open.first_member; i < members_.size(); ++i) {
      if (i != open.first_member) json_.Raw(",");
      if (!is_container) {
        json_.Quoted(View(members_[i].field->name));
        json_.Raw(":");
      }
      WriteMember(members_[i].value.raw());
    }
    json_.Raw(is_container ? "]}" : "}}");
    members_.erase(members_.begin() + open.first_member, members_.end());
    return Written(open.node);
  }

  void WriteMember(const TVMFFIAny& value) {
    if (value.type_index == kTVMFFIInt) return json_.Integer(value.v_int64);
    if (value.type_index == kTVMFFIDataType) {
      return json_.Quoted(DLDataTypeToString(value.v_dtype).view());
    }
    // The format has 64 bits for an integer field, so a large uint64_t is stored as negative.
    if (value.type_index == kTVMFFIBigInt) return json_.Integer(Cast<uint64_t>(value));
    json_.Value(value, kDataDepth + 1);
  }

  // False, with nothing written, for a value that has members.
  bool WriteLeaf(const TVMFFIAny& value) {
    if (IsSequence(value) || IsMapping(value)) return false;
    if (value.type_index == kTVMFFINone) {
      StartNode(kTVMFFINone);
    } else if (std::optional<Any> data = LeafData(value)) {
      StartNode(IsString(value) ? kTVMFFIStr : IsBytes(value) ? kTVMFFIBytes : value.type_index);
      json_.Raw(",\"data\":");
      json_.Value(data->raw(), kDataDepth);
    } else {
      return false;
    }
    json_.Raw("}");
    return true;
  }

  std::optional<Any> LeafData(const TVMFFIAny& value) const {
    switch (value.type_index) {
      case kTVMFFIBool:
      case kTVMFFIInt:
      case kTVMFFIFloat:
      case kTVMFFISmallStr:
      case kTVMFFIStr:
        return Any(ViewOf(value));
      case kTVMFFISmallBytes:
      case kTVMFFIBytes:
        return Any(Base64Encode(Span(Content(value))));
      case kTVMFFIDataType:
        return Any(DLDataTypeToString(value.v_dtype));
      case kTVMFFIDevice:
        return Any(Array<int64_t>{DeviceTypeOf(value), value.v_device.device_id});
      case kTVMFFIShape: {
        Shape shape = Read<Shape>(value);
        return Any(Array<int64_t>(shape.begin(), shape.end()));
      }
      default:
        return ObjectData(ViewOf(value));
    }
  }

  std::optional<Any> ObjectData(AnyView value) const {
    if (!HoldsObject(value.raw())) {
      Throw("RuntimeError", {"Cannot serialize type `", TypeKey(value.type_index()),
                             "`: a graph has no node for it"});
    }
    if (const EnumObj* member = value.as<EnumObj>()) {
      return member->IsInstance<IntEnumObj>() ? Any(member->_int_index) : Any(member->_str_index);
    }
    AnyView hook = hooks_[value.type_index()];
    if (hook == nullptr) return std::nullopt;
    return hook.cast<Function>()(value);
  }

  // As a number, since a device's type need not be one that the enum lists.
  static int32_t DeviceTypeOf(const TVMFFIAny& device) {
    return static_cast<int32_t>(device.v_int64);
  }

  void StartNode(int32_t type_index) {
    if (written_ != 0) json_.Raw(",");
    json_.Raw("{\"type\":");
    json_.Quoted(TypeKey(type_index));
  }

  reflection::TypeAttrColumn hooks_{type_attr::kDataToJson};
  reflection::TypeAttrColumn key_hooks_{type_attr::kAnyEqual};
  JsonWriter json_;
  NodeTable table_;
  std::vector<OpenNode> open_;
  std::vector<Member> members_;
  std::vector<bool> storable_;  // by type index, once checked
  int64_t written_ = 0;
  SignalClock signals_;
};

}  // namespace

String WriteGraph(const Any& root, const Any& metadata) {
  return GraphWriter().Write(root, metadata);
}

}  // namespace tvm::ffi::runtime
