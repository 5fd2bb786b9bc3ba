// A parsed tensor contract: what a function asks of each of its parameters.
#ifndef TVM_FFI_IMPL_CONTRACT_RULES_H_
#define TVM_FFI_IMPL_CONTRACT_RULES_H_

#include <tvm/ffi/base/dtype.h>
#include <tvm/ffi/device.h>
#include <tvm/ffi/impl/contract/formula.h>

namespace tvm::ffi::impl::contract {

// With these limits, a check needs no memory but a little stack.
inline constexpr int kMostCharacters = 512;  // of one parameter's text, or one condition
inline constexpr int kMostParameters = 128;
inline constexpr int kMostAxes = 16;    // written out; a run stands for any number
inline constexpr int kMostNames = 64;   // each a bit of a mask; also of conditions and of strings
inline constexpr int kMostDTypes = 32;  // in a choice; also of dtype variables and of aliases
inline constexpr int kMostNesting = 32;
inline constexpr int kMostParts = 256;  // of a formula
inline constexpr int kMostAlignment = 4096;

// A list with room for `kRoom` items. Every source parses this header, and each std::vector would
// add to its compile time.
template <typename T, int kRoom>
struct TVM_FFI_LOCAL List {
  T& Add(const T& item) { return items[size++] = item; }
  const T& operator[](int index) const { return items[index]; }
  const T* begin() const { return items; }
  const T* end() const { return items + size; }

  int size = 0;
  T items[kRoom];
};

// One axis, or a run of them.
struct TVM_FFI_LOCAL Axis {
  enum Kind { kName, kRun, kFormula, kAny } kind;
  int name;                // -1 for `*_`
  const Formula* formula;  // null for `_` and `*_`
  Names bit = 0;           // that of the name
  int64_t number = -1;     // if the formula is one
};

// The shapes of a tensor form a chain. The first group whose condition holds applies, and of that
// group the first shape that fits.
struct TVM_FFI_LOCAL Shape {
  const Axis* begin() const { return axes; }
  const Axis* end() const { return axes + single + runs; }

  int single, runs;          // how many of its axes are each
  Axis axes[kMostAxes + 1];  // a run that stands first is not counted
  const Shape* alternative;  // within the group
  const Formula* condition;  // on the first of a group; null for the last group
  const Shape* otherwise;    // likewise
  Names names;
  bool is_open;  // whether it has `_` or `*_`
  // Whether it has no alternative, and no run but a named one in the first place. If so:
  bool is_plain;
  uint64_t most_spare;  // axes beyond the single ones
  const Axis* last;
  std::string_view text;
};

// What the parameter's type says, apart from None. An enum is a kObject. A kList holds tensors, and
// a kSequence anything else. kUnknown is for a function that does not publish its types.
enum class Type { kOther, kInteger, kText, kDType, kObject, kSequence, kTensor, kList, kUnknown };
enum class Mode { kRead, kMut, kOut, kScratch };
enum class Layout { kContiguous, kLastContiguous, kStrided };

TVM_FFI_LOCAL inline constexpr char kModes[][8] = {"read", "mut", "out", "scratch"};

struct TVM_FFI_LOCAL Parameter {
  // An optional `out` that is left out stays absent, so it is no result.
  bool is_result() const { return mode == Mode::kOut && !optional; }
  bool is_allocated() const { return mode >= Mode::kOut && !optional; }
  bool always_given() const { return !is_inferred && !optional; }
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
  bool optional = false;  // by its type; the text may say so too
  bool has_text = false, has_default = false;
  std::string text;
  Any fallback;

  // What the text says.
  bool says_optional = false, says_list = false, is_list = false, host = false;
  bool is_inferred = false;   // whether some call can leave it out, and have it allocated
  bool is_ambiguous = false;  // whether the rank does not choose among its shapes
  bool has_choice = false;    // of shapes
  bool is_usual = false;      // whether it has one plain shape, and is no list and not on the host
  bool has_extras = false;    // whether it has formulas or an alignment
  int order = 0;              // among the contract's `tensors`
  Mode mode = Mode::kRead;
  Layout layout = Layout::kContiguous;
  int alignment = 1, row_alignment = 1;  // the first is at least the second
  int dtype_variable = -1;
  const Shape* shapes = nullptr;
  std::string_view shapes_text;
  List<DLDataType, kMostDTypes> dtypes;  // empty for any
  List<const Parameter*, kMostDTypes> aliases;
};

// A name in the contract. The tensors settle it, unless it has a source.
struct TVM_FFI_LOCAL Variable {
  enum Kind { kUnused, kInteger, kText, kLength, kRun, kDType } kind;
  int index;     // among the contract's `names`, or for kDType, its `dtype_variables`
  bool is_size;  // whether it cannot be negative
  std::string_view name;
  const Parameter* source;
  std::string_view field;  // of the source
  const Parameter* bound;  // a tensor that has this dtype
};

// Its views point into the parameters' texts, and into its own memory.
struct TVM_FFI_LOCAL Contract {
  using TensorTest = bool (*)(TVMFFIObjectHandle tensor);

  TVM_FFI_OUTLINE Contract(std::string_view function, int parameter_count)
      : label(function), count(parameter_count), parameters(new Parameter[count]) {
    for (int i = 0; i < count; ++i) parameters[i].position = i;
  }
  Contract(const Contract&) = delete;
  TVM_FFI_OUTLINE ~Contract() {
    delete[] parameters;
    while (blocks_ != nullptr) std::free(std::exchange(blocks_, *static_cast<void**>(blocks_)));
  }

  // Zeroed memory, which lasts as long as the contract.
  TVM_FFI_OUTLINE void* Keep(size_t size) {
    auto** block = static_cast<void**>(std::calloc(1, sizeof(int64_t) + size));
    if (block == nullptr) ThrowOutOfMemory();
    *block = std::exchange(blocks_, block);
    return reinterpret_cast<int64_t*>(block) + 1;
  }

  std::string label;
  int count;
  Parameter* parameters;
  bool returns_value = false;

  int required = 0;  // arguments; the others have defaults
  TensorTest is_read_only = nullptr;
  const DeviceName* device = nullptr;  // null for any
  Names certain = 0;                   // what every call settles, unless a factor of 0 hides it
  List<Variable*, kMostNames> names, dtype_variables;
  List<const Variable*, 2 * kMostNames> sources;  // those of both lists that have one
  List<std::string_view, kMostNames> strings;
  List<const Formula*, kMostNames> conditions;
  // `tensors` are in the order of checking, so that inputs decide before outputs. `bystanders` are
  // tensors with no contract. `allocated` has the results and the workspaces.
  List<Parameter*, kMostParameters> tensors, bystanders, written, results, allocated;

 private:
  void* blocks_ = nullptr;
};

}  // namespace tvm::ffi::impl::contract

#endif  // TVM_FFI_IMPL_CONTRACT_RULES_H_
