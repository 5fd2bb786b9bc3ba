#include "core/load_scope.h"

namespace tvm::ffi::runtime {
namespace {

thread_local LoadScope* current = nullptr;

}  // namespace

LoadScope::LoadScope(Origin library)
    : origin(std::make_shared<Origin>(std::move(library))), outer_(std::exchange(current, this)) {}

LoadScope::~LoadScope() { current = outer_; }

LoadScope* LoadScope::Current() { return current; }

bool LoadScope::IsTaken(int32_t type_index) {
  return current != nullptr && current->taken_types.count(type_index) != 0;
}

bool DeferToLoader(const Error& error) {
  if (current != nullptr && !current->failure) current->failure = error;
  return current != nullptr;
}

void Refuse(impl::Pieces message) {
  Error error = impl::MakeError("RuntimeError", message);
  if (!DeferToLoader(error)) throw error;
}

}  // namespace tvm::ffi::runtime
