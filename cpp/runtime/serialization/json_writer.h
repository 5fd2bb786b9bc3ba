// Builds JSON text.
#ifndef TVM_FFI_RUNTIME_SERIALIZATION_JSON_WRITER_H_
#define TVM_FFI_RUNTIME_SERIALIZATION_JSON_WRITER_H_

#include <tvm/ffi/any.h>

#include <charconv>

#include "structural/trail.h"

namespace tvm::ffi::runtime {

class JsonWriter {
 public:
  // With an `indent` other than 0, the members of containers get a line each.
  explicit JsonWriter(int indent = 0);
  JsonWriter(const JsonWriter&) = delete;
  ~JsonWriter() { std::free(begin_); }

  std::string_view text() const { return {begin_, static_cast<size_t>(at_ - begin_)}; }

  // Appends text that is already JSON.
  TVM_FFI_INLINE void Raw(std::string_view json) {
    Reserve(json.size());
    at_ += json.copy(at_, json.size());
  }
  void Integer(int64_t number) {
    Reserve(kLongestNumber);
    at_ = std::to_chars(at_, end_, number).ptr;
  }
  void Quoted(std::string_view text);
  // `depth` counts the containers that are open in the document.
  void Value(const TVMFFIAny& value, size_t depth);

 private:
  static constexpr size_t kLongestNumber = 32;

  // An inlined buffer, since std::string makes a call for each piece.
  void Reserve(size_t more) {
    if (TVM_FFI_PREDICT_FALSE(static_cast<size_t>(end_ - at_) < more)) Grow(more);
  }
  void Grow(size_t more);
  void Escape(char character);
  void Float(double number);
  void Container(TVMFFIObject* container, size_t depth);
  void NewLine(size_t depth);

  int indent_;
  char* begin_ = nullptr;
  char* at_ = nullptr;
  char* end_ = nullptr;
  Trail trail_{"while writing JSON"};
};

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_SERIALIZATION_JSON_WRITER_H_
