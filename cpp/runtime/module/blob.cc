#include "module/blob.h"

#include "platform/elf.h"

namespace tvm::ffi::runtime {
namespace {

[[noreturn]] void Malformed(std::string_view reason) {
  impl::Throw("ValueError", {"The library's embedded blob is malformed: ", reason});
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  uint64_t Number() {
    uint64_t number;
    std::memcpy(&number, Take(1, sizeof number).data(), sizeof number);
    return number;
  }
  std::string_view Text() { return Take(Number(), 1); }
  std::vector<uint64_t> List() {
    uint64_t count = Number();
    Reader items(Take(count, sizeof(uint64_t)));
    std::vector<uint64_t> list(count);
    for (uint64_t& item : list) item = items.Number();
    return list;
  }

 private:
  std::string_view Take(uint64_t count, size_t item_size) {
    if (count > rest_.size() / item_size) Malformed("it ends early");
    std::string_view taken = rest_.substr(0, count * item_size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

Module ReadRecord(Reader& reader, const Module& library) {
  std::string_view kind = reader.Text();
  if (kind == "_lib") return library;
  std::string_view content = reader.Text();
  std::string loader_name = impl::Join({"ffi.Module.load_from_bytes.", kind});
  std::optional<Function> loader = Function::GetGlobal(loader_name);
  if (!loader) {
    impl::Throw("RuntimeError",
                {"Library binary was created using {", kind, "}, which needs the global function ",
                 loader_name, ". Load the runtime that defines it first"});
  }
  return (*loader)(Bytes(content.data(), content.size())).cast<Module>();
}

}  // namespace

Module ReadBlob(const void* blob, const Module& library) {
  Reader reader(Reader({static_cast<const char*>(blob), BytesLeftInSegment(blob)}).Text());
  std::vector<uint64_t> rows = reader.List(), columns = reader.List();
  if (rows.size() < 2) Malformed("it holds no module");
  size_t count = rows.size() - 1;
  if (!std::is_sorted(rows.begin(), rows.end()) || rows.back() > columns.size() ||
      std::any_of(columns.begin(), columns.end(),
                  [&](uint64_t module) { return module >= count; })) {
    Malformed("its table of imports points outside itself");
  }

  std::vector<Module> modules;
  while (modules.size() < count) modules.push_back(ReadRecord(reader, library));
  for (size_t i = 0; i < count; ++i) {
    for (uint64_t at = rows[i]; at < rows[i + 1]; ++at)
      modules[i]->ModuleObj::ImportModule(modules[columns[at]]);
  }
  return modules.front();
}

}  // namespace tvm::ffi::runtime
