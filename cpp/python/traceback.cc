#include "traceback.h"

#include <frameobject.h>

#include <charconv>
#include <vector>

namespace tvm::ffi::python {
namespace {

constexpr size_t kMostFrames = 512;
constexpr Py_ssize_t kMostCached = 256;

PyObject *frames_by_text, *no_globals;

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

Ref FrameFor(std::string_view line) {
  Ref code = ParseLine(line);
  if (!code) return code;
  PyFrameObject* frame = PyFrame_New(
      PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(code.get()), no_globals, nullptr);
#if PY_VERSION_HEX < 0x030B0000
  if (frame != nullptr) Py_CLEAR(frame->f_back);  // or the cache would keep the caller's locals
#endif
  return Ref(reinterpret_cast<PyObject*>(frame));
}

// A list of frames. They never run, so all errors from one place can share them.
Ref FramesFor(std::string_view backtrace) {
  Ref key(PyBytes_FromStringAndSize(backtrace.data(), backtrace.size()));
  if (!key) return key;
  if (Ref known = DictItem(frames_by_text, key.get())) return known;
  // Reads the copy, since a collection could run a finaliser that changes the error's text.
  std::string_view rest(PyBytes_AS_STRING(key.get()), backtrace.size());
  Ref frames(PyList_New(0));
  while (frames && !rest.empty()) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    Ref frame = FrameFor(line);
    if (!frame || PyList_Append(frames.get(), frame.get()) != 0) PyErr_Clear();
  }
  if (PyDict_Size(frames_by_text) >= kMostCached) PyDict_Clear(frames_by_text);
  if (frames && PyDict_SetItem(frames_by_text, key.get(), frames.get()) != 0) return Ref();
  return frames;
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
  Ref frames = FramesFor(backtrace);
  if (!frames) return PyErr_Clear();
  RestoreException(Ref::Share(exception));
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(frames.get()); ++i) {
    PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(PyList_GET_ITEM(frames.get(), i)));
  }
  TakeException();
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

bool InitTracebacks() { return (frames_by_text = PyDict_New()) && (no_globals = PyDict_New()); }

}  // namespace tvm::ffi::python
