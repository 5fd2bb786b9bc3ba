#include "traceback.h"

#include <frameobject.h>

#include <charconv>
#include <vector>

namespace tvm::ffi::python {
namespace {

constexpr size_t kMostFrames = 512;
constexpr Py_ssize_t kMostCached = 4096;

PyObject *code_by_line, *no_globals;

// An empty code object for `  File "<path>", line <number>, in <function>`.
Ref ParseLine(std::string_view line) {
  constexpr std::string_view kFile = "File \"", kLine = "\", line ", kIn = ", in ";
  size_t file = line.find(kFile), number = line.find(kLine, file), name = line.find(kIn, number);
  if (name == line.npos || number < file + kFile.size()) return Ref();
  int at = 0;
  std::from_chars(line.data() + number + kLine.size(), line.data() + name, at);
  file += kFile.size();
  Ref path(PyBytes_FromStringAndSize(line.data() + file, number - file));
  Ref function(path ? Decode(line.substr(name + kIn.size()), "replace") : nullptr);
  const char* text = function ? PyUnicode_AsUTF8(function.get()) : nullptr;
  if (text == nullptr) return Ref();
  return Ref(reinterpret_cast<PyObject*>(
      PyCode_NewEmpty(PyBytes_AS_STRING(path.get()), text, at < 0 ? 0 : at)));
}

Ref CodeFor(std::string_view line) {
  Ref key(PyBytes_FromStringAndSize(line.data(), line.size()));
  if (!key) return key;
  if (Ref known = DictItem(code_by_line, key.get())) return known;
  Ref code = ParseLine(line);
  if (PyDict_Size(code_by_line) >= kMostCached) PyDict_Clear(code_by_line);
  return code && PyDict_SetItem(code_by_line, key.get(), code.get()) == 0 ? std::move(code) : Ref();
}

}  // namespace

std::string Printable(PyObject* object) {
  Ref text;
  if (object != nullptr) ParkIfEnded([&] { text = Ref(PyObject_Str(object)); });
  Ref bytes(text ? PyUnicode_AsEncodedString(text.get(), "utf-8", "backslashreplace") : nullptr);
  if (bytes) return {PyBytes_AS_STRING(bytes.get()), size_t(PyBytes_GET_SIZE(bytes.get()))};
  PyErr_Clear();
  return "<unprintable>";
}

void AddFrames(PyObject* exception, std::string_view backtrace) {
  // Making a frame can run a collection, and a finaliser could change the error's text.
  Ref copy(PyBytes_FromStringAndSize(backtrace.data(), backtrace.size()));
  if (!copy) return PyErr_Clear();
  for (std::string_view rest(PyBytes_AS_STRING(copy.get()), backtrace.size()); !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    Ref code = CodeFor(line);
    PyFrameObject* frame =
        code ? PyFrame_New(PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(code.get()),
                           no_globals, nullptr)
             : nullptr;
    if (frame == nullptr) {
      PyErr_Clear();
      continue;
    }
    RestoreException(Ref::Share(exception));
    PyTraceBack_Here(frame);
    TakeException();
    Py_DECREF(frame);
  }
}

std::string BacktraceOf(PyObject* exception) {
  std::vector<Ref> entries;
  Ref entry(PyException_GetTraceback(exception));
  while (entry && entries.size() < kMostFrames) {
    auto* next = reinterpret_cast<PyTracebackObject*>(entry.get())->tb_next;
    entries.push_back(std::exchange(entry, Ref::Share(reinterpret_cast<PyObject*>(next))));
  }
  std::string text;
  for (; !entries.empty(); entries.pop_back()) {
    PyObject* innermost = entries.back().get();
    PyCodeObject* code = PyFrame_GetCode(reinterpret_cast<PyTracebackObject*>(innermost)->tb_frame);
    Ref held(reinterpret_cast<PyObject*>(code));
    Ref number(PyObject_GetAttrString(innermost, "tb_lineno"));
    std::string at = Printable(number.get());
    text += "  File \"" + Printable(code->co_filename) + "\", line " + (at == "None" ? "0" : at) +
            ", in " + Printable(code->co_name) + "\n";
  }
  return text;
}

bool InitTracebacks() { return (code_by_line = PyDict_New()) && (no_globals = PyDict_New()); }

}  // namespace tvm::ffi::python
