// The body of a function from `tvm_ffi.cuda.kernel`: it checks the call, chooses the variant,
// evaluates the launch and passes the arguments. Only a new variant takes it into Python.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/shape.h>
#include <tvm/ffi/extra/cuda/internal/image.h>
#include <tvm/ffi/function.h>
#include <tvm/ffi/impl/contract/call.h>

#include <algorithm>

#include "calls/plan.h"
#include "conversion/to_native.h"
#include "interpreter/small_buffer.h"
#include "launch/kernel.h"
#include "launch/scalars.h"
#include "wrappers/holder.h"

namespace tvm::ffi::python::launch {
namespace {

using contract::Check;
using contract::Contract;
using contract::Formula;

// One part of the launch text, as `Part` in cuda/_launch.py.
struct Part {
  enum Kind { kFormula, kTensor, kNumber, kReal, kNull, kDType } kind;
  std::string text;
  int index = 0;  // of the parameter, or of the dtype variable
  double real = 0;
  const Formula* formula = nullptr;
};

using GivenPart = std::tuple<int, size_t, size_t, nb::handle>;

// The kernel that serves one device, one set of template arguments and one of dtypes.
struct Variant {
  struct Slot {
    DLDataType type;     // of a scalar
    uint32_t alignment;  // of a pointer
  };

  std::vector<int64_t> key;
  const Kernel* kernel;
  std::vector<Slot> slots;
  const Variant* next;
};

int64_t Packed(DLDataType dtype) {
  return dtype.code | dtype.bits << 8 | int64_t{dtype.lanes} << 16;
}

class Launcher {
 public:
  // `shared` must be new, since the formulas become a part of it.
  Launcher(const SharedContract& shared, std::string_view text,
           const std::vector<GivenPart>& templates, const std::vector<GivenPart>& geometry,
           const std::vector<GivenPart>& arguments)
      : rules_(shared.rules) {
    contract::Parser parser(const_cast<Contract&>(*rules_));
    const char* start = parser.StartCopy(text, "the launch", kMostLaunchCharacters);
    for (auto [given, parts] :
         {std::pair{&templates, &templates_}, {&geometry, &geometry_}, {&arguments, &arguments_}}) {
      for (const auto& [kind, begin, end, detail] : *given) {
        Part& part = parts->emplace_back(
            Part{static_cast<Part::Kind>(kind), std::string(text.substr(begin, end - begin))});
        if (part.kind == Part::kFormula) {
          parser.Confine(start + begin, start + end);
          part.formula = parser.ParseSettled();
          if (!parser.AtEnd()) parser.Fail(parser.Here(), "expected an operator or `,`");
        } else if (part.kind == Part::kReal) {
          part.real = nb::cast<double>(detail);
        } else if (part.kind == Part::kDType) {
          const auto& all = rules_->dtype_variables;
          auto is_it = [&](const contract::Variable* each) { return each->name == part.text; };
          part.index = static_cast<int>(std::find_if(all.begin(), all.end(), is_it) - all.begin());
        } else if (part.kind != Part::kNull) {
          part.index = nb::cast<int>(detail);
        }
      }
    }
  }

  ~Launcher() {
    for (const Variant* each : buckets_) {
      while (each != nullptr) delete std::exchange(each, each->next);
    }
  }

  // `resolve` takes a key. It gives a kernel's address, and a dtype and an alignment for each of
  // its parameters. Python objects own it all, so that the collector can see a cycle.
  static nb::object MakeFunction(nb::handle self, nb::handle resolve) {
    nb::object target =
        NewWrapper(state.types.function, RequireObject(resolve, kTVMFFIFunction).Detach().v_obj);
    Launcher& launcher = nb::cast<Launcher&>(self);
    launcher.resolve_ = AsWrapper(target);
    nb::tuple held = nb::make_tuple(self, target);
    return NewWrapper(state.types.function,
                      NewHolder(kTVMFFIFunction, held.ptr(), Call, &launcher));
  }

  // The integer template arguments, from values of the names in place of a call.
  nb::list Templates(nb::dict values) const {
    std::vector<TVMFFIAny> args(rules_->count + 1);
    Check check(*rules_, args.data());
    for (int at = 0; at < rules_->count; ++at) {
      nb::object given = values.attr("get")(Decode(rules_->parameters[at].name));
      if (!given.is_none()) args[at] = impl::MakeValue(kTVMFFIBool, true);
    }
    for (const contract::Variable* each : rules_->names) {
      nb::object given = values.attr("get")(Decode(each->name));
      if (given.is_none() || each->kind == contract::Variable::kRun) continue;
      const auto& strings = rules_->strings;
      check.known |= contract::Bit(each->index);
      check.sizes[each->index] =
          each->kind == contract::Variable::kText
              ? std::find(strings.begin(), strings.end(), nb::cast<std::string_view>(given)) -
                    strings.begin()
              : nb::cast<int64_t>(Steal(PyNumber_Index(given.ptr())));
    }
    nb::list found;
    for (const Part& part : templates_) {
      if (part.kind != Part::kFormula) continue;
      contract::Value value = check.Evaluate(*part.formula);
      if (value.status == contract::Status::kKnown) found.append(value.number);
      if (value.status == contract::Status::kKnown) continue;
      bool is_open = value.status == contract::Status::kUnknown;
      impl::Throw(is_open ? "TypeError" : "ValueError",
                  {rules_->label, ".compile: the template argument `", part.text, "` has no value",
                   is_open ? ". Give its names as keywords" : ": it overflows or divides by zero"});
    }
    return found;
  }

 private:
  static constexpr int kMostLaunchCharacters = 4096;

  static int Call(void* self, const TVMFFIAny* args, int32_t count, TVMFFIAny* result) {
    TVM_FFI_SAFE_CALL_BEGIN();
    const auto& launcher = *static_cast<const Launcher*>(static_cast<Holder*>(self)->detail);
    const Contract& rules = *launcher.rules_;
    TVMFFIAny all[contract::kMostParameters];
    if (count != rules.count) args = contract::WithDefaults(rules, args, count, all);
    Check check(rules, args);
    contract::Require(check);
    if (UNLIKELY(check.has_missing)) return contract::CallAllocating(check, Call, self, result);
    launcher.Launch(check);
    TVM_FFI_SAFE_CALL_END();
  }

  void Launch(const Check& check) const {
    Geometry geometry;
    for (int axis = 0; axis < 3; ++axis) geometry.grid[axis] = AtLeast(0, check, axis, "a grid");
    if (std::count(geometry.grid, geometry.grid + 3, 0) != 0) return;
    for (int axis = 0; axis < 3; ++axis)
      geometry.block[axis] = AtLeast(1, check, 3 + axis, "a block");
    geometry.shared_bytes = AtLeast(0, check, 6, "shared memory");

    const Variant& variant = VariantFor(check);
    size_t count = arguments_.size();
    SmallBuffer<uint64_t, 32> values(count);
    SmallBuffer<void*, 32> addresses(count);
    for (size_t at = 0; at < count; ++at) {
      addresses.data()[at] = values.data() + at;
      Put(check, arguments_[at], variant.slots[at], values.data() + at);
    }
    variant.kernel->Launch(rules_->label, geometry, addresses.data());
  }

  HOT int64_t AtLeast(int64_t least, const Check& check, int at, const char* what) const {
    const Part& part = geometry_[at];
    if (part.kind == Part::kNull) return at != 6;
    int64_t value = Evaluate(check, part);
    if (LIKELY(value >= least)) return value;
    contract::Message write(check);
    write("`%s` is %n, but %s needs at least %n", part.text.c_str(), value, what, least);
    write.PutValues(part.formula);
    write.Raise("ValueError");
  }

  HOT static int64_t Evaluate(const Check& check, const Part& part) {
    contract::Value value = check.Evaluate(*part.formula);
    if (LIKELY(value.status == contract::Status::kKnown)) return value.number;
    contract::Message write(check);
    write("in the launch, `%s` has no value", part.text.c_str());
    if (value.status != contract::Status::kUnknown) write(": "), write.PutFormulaFault();
    if (value.status == contract::Status::kUnknown) write(" in this call. Test for None with `if`");
    write.Raise("ValueError");
  }

  const Variant& VariantFor(const Check& check) const {
    SmallBuffer<int64_t, 64> buffer(1 + templates_.size() + arguments_.size());
    int64_t *key = buffer.data(), *end = key;
    *end++ = check.device_from != nullptr ? check.device.device_id : CurrentDevice();
    for (const Part& part : templates_) {
      if (part.kind == Part::kFormula) *end++ = Evaluate(check, part);
      if (part.kind != Part::kDType) continue;
      if (UNLIKELY(!(check.known_dtypes >> part.index & 1))) {
        impl::Throw("ValueError", {rules_->label, ": no tensor of this call gives ", part.text});
      }
      *end++ = Packed(check.dtypes[part.index]);
    }
    for (const Part& part : arguments_) {
      if (part.kind != Part::kTensor) continue;
      const DLTensor* given = contract::TensorIn(check.args[part.index]);
      *end++ = given != nullptr ? Packed(given->dtype) : 0;
    }
    uint64_t hash = 0;
    for (const int64_t* each = key; each != end; ++each) hash = (hash + *each) * 0x9E3779B97F4A7C15;
    std::atomic<const Variant*>& bucket = buckets_[hash >> 58];
    for (const Variant* each = bucket.load(std::memory_order_acquire); each; each = each->next) {
      if (std::equal(key, end, each->key.begin())) return *each;
    }
    return AddVariant(bucket, {key, end});
  }

  // Threads that race add equal variants, which does no harm.
  __attribute__((noinline)) const Variant& AddVariant(std::atomic<const Variant*>& bucket,
                                                      std::vector<int64_t> key) const {
    auto resolve =
        AnyView::CopyFromTVMFFIAny(impl::ObjectValue(resolve_->handle())).cast<Function>();
    auto found = resolve(Shape(key)).cast<Array<int64_t>>();
    auto* made = new Variant{std::move(key), reinterpret_cast<const Kernel*>(found[0]), {}, bucket};
    for (size_t at = 1; at < found.size(); at += 3) {
      DLDataType type{static_cast<uint8_t>(found[at]), static_cast<uint8_t>(found[at + 1]), 1};
      made->slots.push_back({type, static_cast<uint32_t>(found[at + 2])});
    }
    while (!bucket.compare_exchange_weak(made->next, made)) {
    }
    return *made;
  }

  HOT void Put(const Check& check, const Part& part, Variant::Slot slot, uint64_t* out) const {
    *out = 0;
    if (part.kind == Part::kTensor) {
      const DLTensor* given = contract::TensorIn(check.args[part.index]);
      if (given == nullptr) return;
      *out = reinterpret_cast<uintptr_t>(given->data) + given->byte_offset;
      if (UNLIKELY((*out & (slot.alignment - 1)) != 0 || given->device.device_type == kDLCPU)) {
        RefuseTensor(check, part, *given, slot.alignment);
      }
    } else if (part.kind == Part::kFormula) {
      int64_t value = Evaluate(check, part);
      if (UNLIKELY(!PutInteger(slot.type, value, out)))
        Refuse(check, part, slot, impl::Decimal(value));
    } else if (part.kind != Part::kNull) {
      PutNumber(check, part, slot, out);
    }
  }

  // A real constant, or a parameter as it is, which may be real, or unsigned and past 63 bits.
  static void PutNumber(const Check& check, const Part& part, Variant::Slot slot, uint64_t* out) {
    AnyView value = part.real;
    if (part.kind == Part::kNumber) value = AnyView::CopyFromTVMFFIAny(check.args[part.index]);
    bool is_integer = value.type_index() == kTVMFFIInt || value.type_index() == kTVMFFIBool;
    if (is_integer && PutInteger(slot.type, value.raw().v_int64, out)) return;
    if (std::optional<double> real = value.try_cast<double>(); real && IsReal(slot.type)) {
      if (PutReal(slot.type, *real, false, out)) return;
      char shown[32];
      std::snprintf(shown, sizeof shown, "%g", *real);
      Refuse(check, part, slot, shown);
    }
    if (is_integer) Refuse(check, part, slot, impl::Decimal(value.raw().v_int64));
    if (value.type_index() == kTVMFFIBigInt) {
      std::optional<uint64_t> large = value.try_cast<uint64_t>();
      if (!large || slot.type != DLDataType{kDLUInt, 64, 1})
        Refuse(check, part, slot, "past 63 bits");
      *out = *large;
      return;
    }
    contract::Message write(check);
    write("%s", part.text.c_str()), write.PutType(value.raw());
    write(", but the kernel takes %t there", slot.type);
    write.Raise("TypeError");
  }

  [[noreturn]] static void Refuse(const Check& check, const Part& part, Variant::Slot slot,
                                  const std::string& value) {
    contract::Message write(check);
    write("`%s` is %s, which does not fit the kernel's %t", part.text.c_str(), value.c_str(),
          slot.type);
    if (part.formula != nullptr && part.formula->op != contract::Op::kName)
      write.PutValues(part.formula);
    write.Raise("ValueError");
  }

  static void RefuseTensor(const Check& check, const Part& part, const DLTensor& given,
                           int alignment) {
    if (contract::IsEmpty(given)) return;
    contract::Message write(check);
    write(given.device.device_type == kDLCPU
              ? "%s is in host memory that is not pinned, which a kernel cannot read"
              : "%s is not aligned: the kernel's pointer needs a multiple of %d bytes",
          part.text.c_str(), alignment);
    write.Raise("ValueError");
  }

  std::shared_ptr<const Contract> rules_;
  std::vector<Part> templates_, arguments_;
  std::vector<Part> geometry_;  // three for the grid, three for the block, and the shared bytes
  Wrapper* resolve_ = nullptr;
  mutable std::atomic<const Variant*> buckets_[64] = {};
};

}  // namespace
}  // namespace tvm::ffi::python::launch

namespace tvm::ffi::python {

void BindLaunches(nb::module_& module) {
  using launch::GivenPart;
  using launch::Kernel;
  using launch::Launcher;
  using Parts = const std::vector<GivenPart>&;
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Launcher>(module, "_Launcher")
      .def(nb::init<const SharedContract&, std::string_view, Parts, Parts, Parts>(), "contract"_a,
           "text"_a, "templates"_a, "geometry"_a, "arguments"_a)
      .def("function", Launcher::MakeFunction, "resolve"_a)
      .def("templates", &Launcher::Templates, "values"_a);
  module.def("_cuda_architecture", launch::ArchitectureOf, "device"_a, WithoutGil());
  module.def(
      "_whole_cuda_image",
      [](nb::bytes image) {
        std::string whole = impl::WholeCudaImage(image.data(), image.size());
        return nb::bytes(whole.data(), whole.size());
      },
      "image"_a);
  module.def(
      "_load_cuda_kernel",
      [](int device, nb::bytes image, const std::string& symbol) {
        std::string aligned(image.c_str(), image.size());
        nb::gil_scoped_release released;
        return reinterpret_cast<uintptr_t>(new Kernel(device, aligned, symbol));
      },
      "device"_a, "image"_a, "symbol"_a);
  module.def(
      "_cuda_parameter_sizes",
      [](uintptr_t kernel) { return reinterpret_cast<const Kernel*>(kernel)->ParameterSizes(); },
      "kernel"_a, WithoutGil());
}

}  // namespace tvm::ffi::python
