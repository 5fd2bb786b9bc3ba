#include "wrappers/traceback.h"

#include <frameobject.h>

#include <charconv>
#include <vector>

#include "interpreter/builtins.h"
#include "interpreter/state.h"

namespace tvm::ffi::python {
namespace {

constexpr size_t kMostFrames = 512;
constexpr Py_ssize_t kMostCached = 256;

// A frame for `  File "<path>", line <number>, in <function>`, or null for any other line.
nb::object FrameFor(std::string_view line) {
  constexpr std::string_view kFile = "File \"", kLine = "\", line ", kIn = ", in ";
  size_t file = line.find(kFile), number = line.find(kLine, file), name = line.find(kIn, number);
  if (name == line.npos || number < file + kFile.size()) return {};
  int at = 0;
  std::from_chars(line.data() + number + kLine.size(), line.data() + name, at);
  file += kFile.size();
  std::string path(line.substr(file, number - file));
  std::string function = Encode(Name(line.substr(name + kIn.size())));
  nb::object code = Steal(PyCode_NewEmpty(path.c_str(), function.c_str(), at < 0 ? 0 : at));
  nb::object frame =
      Steal(PyFrame_New(PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(code.ptr()),
                        Steal(PyDict_New()).ptr(), nullptr));
#if PY_VERSION_HEX < 0x030B0000
  // Or the cache would keep the caller's locals.
  Py_CLEAR(reinterpret_cast<PyFrameObject*>(frame.ptr())->f_back);
#endif
  return frame;
}

// A list of frames. They never run, so all errors from one place can share them.
nb::object FramesFor(std::string_view backtrace) {
  nb::object key = BytesOf(backtrace);
  if (nb::object known = DictItem(state.frames, key)) return known;
  // Reads the copy, since a collection could run a finaliser that changes the error's text.
  std::string_view rest(PyBytes_AS_STRING(key.ptr()), backtrace.size());
  nb::object frames = Steal(PyList_New(0));
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (nb::object frame = FrameFor(line)) Check(PyList_Append(frames.ptr(), frame.ptr()) == 0);
  }
  if (PyDict_Size(state.frames.ptr()) >= kMostCached) PyDict_Clear(state.frames.ptr());
  state.frames[key] = frames;
  return frames;
}

}  // namespace

std::string Encode(nb::handle text) {
  nb::object bytes = Steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "backslashreplace"));
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

void AddFrames(nb::handle exception, std::string_view backtrace) {
  nb::object frames = FramesFor(backtrace);
  RestoreException(nb::borrow(exception));
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(frames.ptr()); ++i) {
    Check(PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(PyList_GET_ITEM(frames.ptr(), i))) ==
          0);
  }
  TakeException();
}

std::string BacktraceOf(nb::handle exception) {
  auto fields = [](nb::handle entry) { return reinterpret_cast<PyTracebackObject*>(entry.ptr()); };
  std::vector<nb::object> entries;
  nb::object next = nb::steal(PyException_GetTraceback(exception.ptr()));
  while (next && entries.size() < kMostFrames) {
    entries.push_back(next);
    next = nb::borrow(reinterpret_cast<PyObject*>(fields(next)->tb_next));
  }
  std::string text;
  for (; !entries.empty(); entries.pop_back()) {
    nb::object held = Steal(PyFrame_GetCode(fields(entries.back())->tb_frame));
    auto* code = reinterpret_cast<PyCodeObject*>(held.ptr());
    int line = 0;  // where it is None
    nb::try_cast(nb::getattr(entries.back(), "tb_lineno"), line);
    text += "  File \"" + Encode(code->co_filename) + "\", line " + std::to_string(line) + ", in " +
            Encode(code->co_name) + "\n";
  }
  return text;
}

}  // namespace tvm::ffi::python
