// The kernels that torch's dispatcher runs for an operator. Each makes the function's own call, so
// it has the same conversions, checks, streams and results, and runs no Python code.
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/impl/contract/rules.h>

#include <array>
#include <cstring>

#include "calls/results.h"
#include "conversion/to_native.h"
#include "conversion/torch.h"
#include "interpreter/entry.h"
#include "operators/stable_abi.h"
#include "wrappers/slots.h"

namespace tvm::ffi::python {
namespace {

const StableAbi* abi;
PyTypeObject* tensor_class;

// An argument of the schema. Its type is a letter for each level: "?[i" is an optional list of
// ints.
struct Slot {
  std::string type;
  int position;  // among the function's parameters, or -1
};

struct Form {
  std::vector<Slot> slots;
  size_t parameters;
  PyObject* function;  // a later kernel may replace it, so the earlier is never released
  // For the calls that need Python: the Autograd kernel, and the one below it. Both take the last
  // arguments by these keywords.
  nb::handle differentiate, run, keywords;
  nb::handle objects;  // weak references, by the number in a handle
};

// Consumes the value, also on failure, when it returns null.
PyObject* Unbox(const char* type, Boxed value) noexcept {
  switch (*type) {
    case 'i':
      return PyLong_FromLongLong(static_cast<int64_t>(value));
    case 'f': {
      double real;
      return std::memcpy(&real, &value, sizeof real), PyFloat_FromDouble(real);
    }
    case 'b':
      return PyBool_FromLong(value & 0xff);
    case 'd':
      return Py_NewRef(abi->borrow_dtype(static_cast<int8_t>(value)));
    case 's': {
      const char* data = "";
      size_t size = 0;
      abi->string_data(value, &data), abi->string_size(value, &size);
      PyObject* text = PyUnicode_FromStringAndSize(data, static_cast<Py_ssize_t>(size));
      return abi->delete_string(value), text;
    }
    case '?': {
      if (value == 0) return Py_NewRef(Py_None);
      Boxed inner = *reinterpret_cast<Boxed*>(value);
      return abi->delete_optional(reinterpret_cast<Boxed*>(value)), Unbox(type + 1, inner);
    }
    case '[': {
      size_t size = 0;
      abi->list_size(value, &size);
      PyObject* list = PyList_New(static_cast<Py_ssize_t>(size));
      for (size_t at = 0; at < size; ++at) {
        Boxed boxed = 0;
        abi->list_item(value, at, &boxed);
        PyObject* item = Unbox(type + 1, boxed);
        if (item == nullptr) Py_CLEAR(list);
        list ? PyList_SET_ITEM(list, at, item) : Py_XDECREF(item);
      }
      return abi->delete_list(value), list;
    }
    default: {  // a tensor, or the handle of an object
      PyObject* tensor = nullptr;
      try {
        tensor = torch::Wrap(reinterpret_cast<torch::Handle>(value)).release().ptr();
      } catch (const std::exception&) {
        RaiseCurrentException();
      }
      return abi->delete_tensor(value), tensor;
    }
  }
}

// The Python values of a call, which it owns.
class Given {
 public:
  Given(const Form& form, const Boxed* stack) {
    for (const Slot& slot : form.slots)
      items_[size_] = Unbox(slot.type.c_str(), stack[size_]), ++size_;
  }
  Given(const Given&) = delete;
  ~Given() { std::for_each(items_, items_ + size_, Py_DecRef); }

  bool failed() const { return std::find(items_, items_ + size_, nullptr) != items_ + size_; }
  PyObject* operator[](size_t at) const { return items_[at]; }
  nb::handle Keep(nb::object value) { return items_[size_++] = value.release().ptr(); }
  nb::object PassTo(nb::handle function, const Form& form) const {
    size_t named = nb::len(form.keywords);
    return Steal(PyObject_Vectorcall(function.ptr(), items_, form.slots.size() - named,
                                     named ? form.keywords.ptr() : nullptr));
  }

  static constexpr size_t kMostSlots = 2 * contract::kMostParameters;

 private:
  PyObject* items_[kMostSlots + contract::kMostParameters];
  size_t size_ = 0;
};

// None if it is no handle in memory, or its object is gone.
nb::object FindObject(const Form& form, PyObject* handle) {
  if (Py_TYPE(handle) != tensor_class || torch::IsWatched()) return nb::none();
  Any held = ToNative(handle);
  TensorView tensor = held.cast<TensorView>();
  bool fits = tensor.device().device_type == kDLCPU && tensor.numel() == 1 &&
              tensor.dtype() == DLDataType{kDLInt, 64, 1};
  if (!fits) return nb::none();
  nb::int_ number(*tensor.data<int64_t>());
  nb::object weak = nb::borrow<nb::dict>(form.objects).get(number, nb::none());
  return weak.is_none() ? weak : weak();
}

// At Autograd, a call that nothing from there down would see runs at once.
nb::object Call(const Form& form, Given& given, bool at_autograd) {
  PyObject* function = LoadShared(form.function);
  PyObject* args[contract::kMostParameters];
  std::fill_n(args, form.parameters, Py_None);
  for (size_t at = 0; at < form.slots.size(); ++at) {
    const Slot& slot = form.slots[at];
    nb::handle value = given[at];
    if (slot.type.back() == 'o' && !value.is_none()) {
      value = given.Keep(FindObject(form, value.ptr()));
      if (value.is_none()) return given.PassTo(at_autograd ? form.differentiate : form.run, form);
    }
    if (slot.position >= 0) args[slot.position] = value.ptr();
  }
  nb::object made = CallForResults(function, PlanOf(function), args, form.parameters,
                                   at_autograd ? Torch::kReport : Torch::kIgnore);
  return made.ptr() == Py_NotImplemented ? given.PassTo(form.differentiate, form) : made;
}

void Run(const Form* form, bool at_autograd, Boxed* stack, size_t results) {
  Given given(*form, stack);
  Check(!given.failed());
  nb::object made = Call(*form, given, at_autograd);
  Check(made.is_valid());
  for (size_t at = 0; at < results; ++at) {
    nb::object result = results == 1 ? made : made[at];
    abi->copy_tensor(torch::HandleOf(result.ptr()), &stack[at]);
  }
}

// A boxed kernel gets no context, so each form needs two entry points of its own.
constexpr size_t kMostForms = 2048;
Form* forms[kMostForms];
size_t form_count = 0;
PyObject* minus_one;

__attribute__((noinline)) void Enter(Boxed* stack, uint32_t entry, uint64_t results) {
  InterpreterScope python;
  if (!python) throw std::runtime_error("A kernel of tvm_ffi was called after Python has ended");
  if (LIKELY(Guarded<Run>(forms[entry / 2], entry % 2, stack, results) == 0)) return;
  // Only an exception of torch's own class carries Python's through the dispatcher. torch throws it
  // on reading -1 while one is set.
  abi->unpack_integers(minus_one);
  throw std::runtime_error("A kernel of tvm_ffi has failed");
}

template <uint32_t kEntry>
void Entry(Boxed* stack, uint64_t, uint64_t results) {
  Enter(stack, kEntry, results);
}

template <uint32_t... kAll>
constexpr auto Entries(std::integer_sequence<uint32_t, kAll...>) {
  return std::array<BoxedEntry, sizeof...(kAll)>{Entry<kAll>...};
}
constexpr auto kEntries = Entries(std::make_integer_sequence<uint32_t, 2 * kMostForms>());

// Whether this torch has all that is needed.
bool Start(nb::handle tensor) {
  ToNative(tensor);  // This starts the adapter.
  tensor_class = Py_TYPE(tensor.ptr());
  minus_one = nb::make_tuple(-1).release().ptr();
  return torch::IsReady(tensor.ptr()) && (abi = StableAbi::Find()) != nullptr;
}

// Returns the form's number, or -1 if there is no room. The caller holds a lock.
int Register(const char* space, const char* name, nb::object function, size_t parameters,
             const std::vector<std::tuple<std::string, int>>& slots, nb::tuple keywords,
             nb::object differentiate, nb::object run, nb::dict objects) {
  if (form_count == kMostForms || slots.size() > Given::kMostSlots) return -1;
  Form* form = forms[form_count] = new Form{{},
                                            parameters,
                                            function.release().ptr(),
                                            differentiate.release(),
                                            run.release(),
                                            keywords.release(),
                                            objects.release()};
  for (const auto& [type, position] : slots) form->slots.push_back({type, position});
  size_t entry = 2 * form_count++;
  for (const char* key : {"CompositeExplicitAutograd", "Autograd"}) {
    void* library = nullptr;
    if (abi->open_library(space, key, "tvm_ffi", 0, &library) != 0 ||
        abi->implement(library, name, kEntries[entry++]) != 0) {
      Throw(PyExc_RuntimeError, "torch has refused a kernel for %s::%s", space, name);
    }
  }
  return static_cast<int>(form_count - 1);
}

void Replace(size_t form, nb::object function) {
  StoreShared(forms[form]->function, function.release().ptr());
}

}  // namespace

void BindBoxedKernels(nb::module_& module) {
  module.def("_start_boxed_kernels", Start, "tensor"_a);
  module.def("_register_boxed_kernels", Register, "namespace"_a, "name"_a, "function"_a,
             "parameters"_a, "slots"_a, "keywords"_a, "differentiate"_a, "run"_a, "objects"_a);
  module.def("_replace_boxed_kernels", Replace, "form"_a, "function"_a);
}

}  // namespace tvm::ffi::python
