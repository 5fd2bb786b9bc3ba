// Code as an author writes it for the peer. It is built twice, with the peer's headers and with
// ours, and PREFIX keeps the registered names of the two apart.
#include <tvm/ffi/container/dict.h>
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/extra/json.h>
#include <tvm/ffi/extra/module.h>
#include <tvm/ffi/extra/structural_equal.h>
#include <tvm/ffi/extra/structural_hash.h>
#include <tvm/ffi/tvm_ffi.h>

#include <stdexcept>
#include <thread>

namespace {

using namespace tvm::ffi;
namespace refl = tvm::ffi::reflection;

// Objects

class ShapeBaseObj : public Object {
 public:
  String label;
  static constexpr bool _type_mutable = true;
  static constexpr TVMFFISEqHashKind _type_s_eq_hash_kind = kTVMFFISEqHashKindTreeNode;
  TVM_FFI_DECLARE_OBJECT_INFO(PREFIX ".Figure", ShapeBaseObj, Object);
};

class BoxObj : public ShapeBaseObj {
 public:
  int64_t width = 0;
  double height = 0;
  Any extra;
  double Area() const { return width * height; }
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(PREFIX ".Box", BoxObj, ShapeBaseObj);
};

class Box : public ObjectRef {
 public:
  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Box, ObjectRef, BoxObj);
};

class CounterObj : public Object {
 public:
  explicit CounterObj(int64_t start) : count(start) {}
  int64_t count;
  int64_t Advance(int64_t step) { return count = static_cast<uint64_t>(count) + step; }
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL(PREFIX ".Counter", CounterObj, Object);
};

// Modules

class TableModule : public ModuleObj {
 public:
  explicit TableModule(Map<String, Function> functions) : functions_(std::move(functions)) {}
  const char* kind() const final { return "table"; }
  int GetPropertyMask() const final { return Module::kBinarySerializable | Module::kRunnable; }
  Optional<Function> GetFunction(const String& name) final {
    if (functions_.count(name) == 0) return std::nullopt;
    return functions_.at(name);
  }
  Optional<String> GetFunctionDoc(const String& name) final {
    if (functions_.count(name) == 0) return std::nullopt;
    return String("about " + std::string(name));
  }
  Array<String> GetWriteFormats() const final { return {"txt"}; }
  String InspectSource(const String& format) const final {
    return "source as " + std::string(format);
  }
  void WriteToFile(const String& path, const String& format) const final {
    functions_.at("write")(path, format);
  }

 private:
  Map<String, Function> functions_;
};

// Containers. Each lives in a one-element list, so that we can hold the only reference to it.

template <typename Container, typename Change>
void Modify(List<Any> slot, Change change) {
  Container container = slot[0].cast<Container>();
  slot.Set(0, nullptr);
  change(container);
  slot.Set(0, container);
}

template <typename Table>
void DefineTable(const std::string& name) {
  refl::GlobalDef()
      .def((name + "_new").c_str(), [] { return Table(); })
      .def((name + "_store").c_str(),
           [](List<Any> slot, Any key, Any value) {
             Modify<Table>(slot, [&](Table& table) { table.Set(key, value); });
           })
      .def((name + "_erase").c_str(),
           [](List<Any> slot, Any key) {
             Modify<Table>(slot, [&](Table& table) { table.erase(key); });
           })
      .def((name + "_clear").c_str(),
           [](List<Any> slot) { Modify<Table>(slot, [](Table& table) { table.clear(); }); })
      .def((name + "_find").c_str(),
           [](Table table, Array<Any> keys) {
             Array<Any> values;
             for (Any key : keys) values.push_back(table.count(key) ? table.at(key) : Any());
             return values;
           })
      .def((name + "_flatten").c_str(), [](Table table) {
        Array<Any> flat;
        for (const auto& entry : table) {
          flat.push_back(entry.first);
          flat.push_back(entry.second);
        }
        return flat;
      });
}

template <typename Sequence>
void DefineSequence(const std::string& name) {
  refl::GlobalDef()
      .def((name + "_new").c_str(), [] { return Sequence(); })
      .def((name + "_append").c_str(),
           [](List<Any> slot, Any value) {
             Modify<Sequence>(slot, [&](Sequence& items) { items.push_back(value); });
           })
      .def((name + "_insert").c_str(),
           [](List<Any> slot, int64_t at, Any value) {
             Modify<Sequence>(slot,
                              [&](Sequence& items) { items.insert(items.begin() + at, value); });
           })
      .def((name + "_store").c_str(),
           [](List<Any> slot, int64_t at, Any value) {
             Modify<Sequence>(slot, [&](Sequence& items) { items.Set(at, value); });
           })
      .def((name + "_erase").c_str(),
           [](List<Any> slot, int64_t at) {
             Modify<Sequence>(slot, [&](Sequence& items) { items.erase(items.begin() + at); });
           })
      .def((name + "_clear").c_str(),
           [](List<Any> slot) { Modify<Sequence>(slot, [](Sequence& items) { items.clear(); }); })
      .def((name + "_flatten").c_str(), [](Sequence items) {
        Array<Any> flat;
        for (Any item : items) flat.push_back(item);
        return flat;
      });
}

// Tensors

Tensor Doubled(TensorView x) {
  Tensor y = Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, x.shape(), x.dtype(), x.device());
  for (int64_t i = 0; i < x.numel(); ++i) {
    static_cast<float*>(y.data_ptr())[i] = 2 * static_cast<float*>(x.data_ptr())[i];
  }
  return y;
}

void AddOne(TensorView x) {
  TVM_FFI_CHECK(x.ndim() == 1, ValueError) << "wanted a vector";
  for (int64_t i = 0; i < x.size(0); ++i) static_cast<float*>(x.data_ptr())[i * x.stride(0)] += 1;
}

int SystemAnswer(void*, const TVMFFIAny*, int32_t, TVMFFIAny* result) {
  result->type_index = kTVMFFIInt;
  result->v_int64 = 42;
  return 0;
}

template <typename T>
T Identity(T value) {
  return value;
}

TVM_FFI_STATIC_INIT_BLOCK() {
  refl::ObjectDef<ShapeBaseObj>().def_rw("label", &ShapeBaseObj::label, "A name.");
  refl::ObjectDef<BoxObj>()
      .def_ro("width", &BoxObj::width)
      .def_rw("height", &BoxObj::height, refl::DefaultValue(1.0))
      .def_rw("extra", &BoxObj::extra, refl::DefaultValue(nullptr))
      .def("area", &BoxObj::Area, "Width times height.")
      .def_static("corners", [] { return 4; });
  refl::ObjectDef<CounterObj>()
      .def(refl::init<int64_t>())
      .def_ro("count", &CounterObj::count)
      .def("advance", &CounterObj::Advance);

  DefineTable<Map<Any, Any>>(PREFIX ".Map");
  DefineTable<Dict<Any, Any>>(PREFIX ".Dict");
  DefineSequence<Array<Any>>(PREFIX ".Array");
  DefineSequence<List<Any>>(PREFIX ".List");

  refl::GlobalDef()
      .def(PREFIX ".echo", Identity<Any>)
      .def(PREFIX ".as_int", Identity<int64_t>)
      .def(PREFIX ".as_float", Identity<double>)
      .def(PREFIX ".as_bool", Identity<bool>)
      .def(PREFIX ".as_str", Identity<String>)
      .def(PREFIX ".as_bytes", Identity<Bytes>)
      .def(PREFIX ".as_dtype", Identity<DLDataType>)
      .def(PREFIX ".as_device", Identity<DLDevice>)
      .def(PREFIX ".as_pointer", Identity<void*>)
      .def(PREFIX ".as_shape", Identity<Shape>)
      .def(PREFIX ".as_tensor", Identity<Tensor>)
      .def(PREFIX ".as_box", Identity<Box>)
      .def(PREFIX ".as_ints", Identity<Array<int64_t>>)
      .def(PREFIX ".as_floats", Identity<Array<double>>)
      .def(PREFIX ".as_table", Identity<Map<String, int64_t>>)
      .def(PREFIX ".as_optional", Identity<Optional<int64_t>>)
      .def(PREFIX ".as_variant", Identity<Variant<int64_t, String>>)
      .def(PREFIX ".as_pair", Identity<Tuple<int64_t, String>>)
      .def(PREFIX ".use_count", [](const Object* object) { return object->use_count(); })
      .def(PREFIX ".adder",
           [](int64_t a) { return Function::FromTyped([a](int64_t b) { return a + b; }); })
      .def_packed(PREFIX ".apply",
                  [](PackedArgs args, Any* result) {
                    args[0].cast<Function>().CallPacked(args.Slice(1), result);
                  })
      .def(PREFIX ".apply_on_thread",
           [](Function function) {
             Any result;
             std::thread([&] { result = function(); }).join();
             return result;
           })
      .def(PREFIX ".call_global", [](String name) { return Function::GetGlobalRequired(name)(); })
      .def(PREFIX ".fail", [](String kind, String message) { throw Error(kind, message, ""); })
      .def(PREFIX ".fail_natively", [] { throw std::runtime_error("from the standard library"); })
      .def(PREFIX ".describe_failure",
           [](Function function) -> Array<String> {
             try {
               function();
             } catch (const Error& error) {
               return {error.kind(), error.message()};
             }
             return {};
           })
      .def(PREFIX ".same_structure",
           [](Any a, Any b) {
             return StructuralEqual::Equal(a, b) &&
                    StructuralHash::Hash(a) == StructuralHash::Hash(b);
           })
      .def(PREFIX ".reformat_json", [](String text) { return json::Stringify(json::Parse(text)); })
      .def(PREFIX ".doubled", Doubled)
      .def(PREFIX ".stream",
           [](DLDevice device) {
             return reinterpret_cast<int64_t>(
                 TVMFFIEnvGetStream(device.device_type, device.device_id));
           })
      .def(PREFIX ".table_module",
           [](Map<String, Function> functions) {
             return Module(make_object<TableModule>(functions));
           })
      .def(PREFIX ".add_system_answer",
           [](String symbol) {
             TVMFFIEnvModRegisterSystemLibSymbol(symbol.c_str(),
                                                 reinterpret_cast<void*>(SystemAnswer));
           })
      .def(PREFIX ".add_context_symbol",
           [](String name, void* address) {
             TVMFFIEnvModRegisterContextSymbol(name.c_str(), address);
           })
      .def(PREFIX ".context_symbols", [] {
        Map<String, Any> symbols;
        Module::VisitContextSymbols(
            [&](String name, void* address) { symbols.Set(name, address); });
        return symbols;
      });
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_one, AddOne);
