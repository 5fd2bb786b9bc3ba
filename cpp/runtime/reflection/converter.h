// Checks and converts values against a type that is known only at run time.
#ifndef TVM_FFI_RUNTIME_REFLECTION_CONVERTER_H_
#define TVM_FFI_RUNTIME_REFLECTION_CONVERTER_H_

#include <tvm/ffi/any.h>

#include <string>
#include <vector>

namespace tvm::ffi::dataclass {

class Converter {
 public:
  // `schema` is the parsed JSON of a type schema, with origins as Python spells them.
  explicit Converter(const Any& schema);

  // Returns the value itself if it has the type, else a converted one; or throws a TypeError.
  Any operator()(AnyView value) const;

  // The hint for a field of this type: a type index, or -1 if the field holds a whole value.
  int32_t static_type_index() const;

 private:
  enum class Form { kAny, kPlain, kObject, kSequence, kTuple, kMapping, kOptional, kUnion };

  void ReadOrigin(std::string_view origin, bool has_args);
  std::string Name() const;

  // Whether the value has the type as it stands.
  bool Matches(const TVMFFIAny& value) const;
  const Converter& ForElement(size_t position) const;

  // Each converts in place, or says why it cannot and leaves the value alone.
  bool Convert(Any& value, std::string& why) const;
  bool ConvertPlain(Any& value, std::string& why) const;
  bool ConvertObject(Any& value, std::string& why) const;
  bool ConvertSequence(Any& value, std::string& why) const;
  bool ConvertMapping(Any& value, std::string& why) const;
  bool Refuse(const Any& value, std::string& why) const;

  Form form_ = Form::kAny;
  int32_t type_ = kTVMFFIAny;
  std::string origin_;
  std::vector<Converter> args_;
};

}  // namespace tvm::ffi::dataclass

#endif  // TVM_FFI_RUNTIME_REFLECTION_CONVERTER_H_
