// The hash of a type's key, on which stored structural hashes depend.
#ifndef TVM_FFI_RUNTIME_CORE_TYPE_KEY_HASH_H_
#define TVM_FFI_RUNTIME_CORE_TYPE_KEY_HASH_H_

#include <cstdint>
#include <string_view>

namespace tvm::ffi::runtime {

// MurmurHash64A, with the seed that makes it libstdc++'s std::hash. Other libraries' differ.
inline uint64_t HashTypeKey(std::string_view key) {
  constexpr uint64_t kSeed = 0xc70f6907, kFactor = 0xc6a4a7935bd1e995;
  auto fold = [](uint64_t bits) { return bits ^ bits >> 47; };
  uint64_t hash = kSeed ^ key.size() * kFactor;
  while (!key.empty()) {
    uint64_t word = 0;
    size_t taken = key.copy(reinterpret_cast<char*>(&word), sizeof word);
    hash = (hash ^ (taken == sizeof word ? fold(word * kFactor) * kFactor : word)) * kFactor;
    key.remove_prefix(taken);
  }
  return fold(fold(hash) * kFactor);
}

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_TYPE_KEY_HASH_H_
