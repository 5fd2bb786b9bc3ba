// A library's own thread, which keeps changing what it was given.
#include <tvm/ffi/container/list.h>
#include <tvm/ffi/reflection/registry.h>

#include <atomic>
#include <thread>

namespace {

using namespace tvm::ffi;

std::thread worker;
std::atomic<bool> stopping;
std::atomic<int64_t> turns;

template <typename Turn>
void Start(Turn turn) {
  stopping = false;
  turns = 0;
  worker = std::thread([turn]() mutable {
    for (; !stopping; ++turns) turn();
  });
  while (turns == 0) std::this_thread::yield();
}

void Churn(List<Any> items) {
  size_t size = items.size();
  for (int i = 0; i < 100; ++i) items.push_back(List<Any>{items[0]});
  while (items.size() > size) items.pop_back();
}

void StartOnList(List<Any> items) {
  Start([items] { Churn(items); });
}

// Hops between a node and its first child, and holds only the one that it is at.
void StartOnTree(ObjectRef node) {
  const TVMFFIFieldInfo* fields = TVMFFIGetTypeInfo(node->type_index())->fields;
  reflection::FieldGetter parent(fields + 1), children(fields + 2);
  reflection::FieldSetter set_children(fields + 2);
  Start([=, at = std::make_shared<ObjectRef>(std::move(node))] {
    List<Any> items = children(*at).cast<List<Any>>();
    if (items.empty()) return void(*at = parent(*at).cast<ObjectRef>());
    set_children(*at, List<Any>(items.begin(), items.end()));
    Churn(children(*at).cast<List<Any>>());
    *at = items[0].cast<ObjectRef>();
  });
}

void Stop() {
  stopping = true;
  worker.join();
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(start_on_list, StartOnList);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(start_on_tree, StartOnTree);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(stop, Stop);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(look_up, [](String key) { return TypeKeyToIndex(key.c_str()); });
