// A parsed tensor contract: what a function asks of each of its parameters.
#ifndef TVM_FFI_IMPL_CONTRACT_RULES_H_
#define TVM_FFI_IMPL_CONTRACT_RULES_H_

#include <tvm/ffi/base/dtype.h>
#include <tvm/ffi/device.h>

namespace tvm::ffi::impl::contract {

// With these limits, a check needs no memory but a little stack.
inline constexpr int kMostCharacters = 512;  // of one parameter's text
inline constexpr int kMostParameters = 128;
inline constexpr int kMostAxes = 16;    // written out; `...` stands for any number
inline constexpr int kMostNames = 64;   // of sizes, each a bit of a mask
inline constexpr int kMostDTypes = 32;  // in a choice; also of dtype variables
inline constexpr int kMostTerms = 4;    // in a size; also of names in a term
inline constexpr int kMostAlignment = 4096;

// A list with room for `kRoom` items. Every source parses this header, and each std::vector would
// add to its compile time.
template <typename T, int kRoom>
struct TVM_FFI_LOCAL List {
  bool full() const { return size == kRoom; }
  T& Add(const T& item) { return items[size++] = item; }
  const T& operator[](int index) const { return items[index]; }
  const T* begin() const { return items; }
  const T* end() const { return items + size; }

  int size = 0;
  T items[kRoom];
};

using Names = uint64_t;

constexpr Names Bit(int name) { return Names{1} << name; }

// The factor times each of the named sizes.
struct TVM_FFI_LOCAL Term {
  int64_t factor;
  List<uint8_t, kMostTerms> names;
};

// The extent of an axis: the sum of its terms, or any extent if it has none.
struct TVM_FFI_LOCAL Size {
  // Whether the extent can be checked, or solved for the one name that is not `known`.
  bool Decidable(Names known) const {
    Names unknown = names & ~known;
    return (unknown & (unknown - 1)) == 0 && (unknown & repeated) == 0;
  }

  int only_name = -1;        // if the size is just that name
  int64_t only_number = -1;  // likewise
  int place = 0;             // in the text
  Names names = 0, repeated = 0;
  List<Term, kMostTerms> terms;
};

// What the parameter's type says. kUnknown is for a function that does not publish its types.
enum class Type { kOther, kInteger, kTensor, kOptionalTensor, kUnknown };
enum class Mode { kRead, kMut, kOut };
enum class Layout { kContiguous, kLastContiguous, kStrided };

struct TVM_FFI_LOCAL Parameter {
  // An optional `out` that is left out stays absent, so it is no result.
  bool is_result() const { return mode == Mode::kOut && !optional; }
  bool always_given() const { return mode != Mode::kOut && !optional; }
  bool Allows(DLDataType dtype) const {
    for (DLDataType each : dtypes) {
      if (each == dtype) return true;
    }
    return dtypes.size == 0;
  }

  // What the author gave.
  std::string name;
  int position = 0;
  Type type = Type::kOther;
  bool has_text = false, has_default = false;
  std::string text;
  Any fallback;

  // What the text says.
  int size_name = -1;  // for an integer that sizes refer to
  bool optional = false, says_optional = false;
  Mode mode = Mode::kRead;
  int dtype_variable = -1;
  List<DLDataType, kMostDTypes> dtypes;  // empty for any
  bool leading = false;                  // `...`
  List<Size, kMostAxes> sizes;
  std::string_view sizes_text;
  Layout layout = Layout::kContiguous;
  int alignment = 1;
};

// Its views point into the parameters' texts.
struct TVM_FFI_LOCAL Contract {
  using TensorTest = bool (*)(TVMFFIObjectHandle tensor);

  Contract(std::string_view function, int parameter_count)
      : label(function), count(parameter_count), parameters(new Parameter[count]) {
    for (int i = 0; i < count; ++i) parameters[i].position = i;
  }
  Contract(const Contract&) = delete;
  ~Contract() { delete[] parameters; }

  std::string label;
  int count;
  Parameter* parameters;
  bool returns_value = false;

  int required = 0;  // arguments; the others have defaults
  TensorTest is_read_only = nullptr;
  List<std::string_view, kMostNames> size_names;
  List<std::string_view, kMostDTypes> dtype_variables;
  const DeviceName* device = nullptr;  // null for any
  // The tensors are in the order of checking, so that inputs decide before outputs.
  List<Parameter*, kMostParameters> integers, tensors, results;
};

// The runtime has no names for complex types, and throws for a code that it does not know.
TVM_FFI_OUTLINE std::string DTypeName(DLDataType dtype) {
  if (dtype.code == kDLComplex && dtype.lanes == 1) return Join({"complex", Decimal(dtype.bits)});
  Any name;
  if (TVMFFIDataTypeToString(&dtype, name.slot()) == 0) return Join({Content(name.raw())});
  TakeRaised();
  return Join({"(code ", Decimal(dtype.code), ", ", Decimal(dtype.bits), " bits, ",
               Decimal(dtype.lanes), " lanes)"});
}

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_RULES_H_
