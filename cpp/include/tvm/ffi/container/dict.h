// Dict<K, V>: an ordered mapping with reference semantics. Every holder sees every change.
#ifndef TVM_FFI_CONTAINER_DICT_H_
#define TVM_FFI_CONTAINER_DICT_H_

#include <tvm/ffi/container/map.h>

namespace tvm::ffi {

class DictObj : public MapBaseObj {
 public:
  static ObjectPtr<Object> ShallowCopy(const DictObj* source) {
    return impl::Adopt(impl::CopyMapping(kTVMFFIDict, source->table()));
  }

  static constexpr int32_t _type_index = kTVMFFIDict;
  static constexpr bool _type_final = true;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIDict, DictObj, Object)
};

template <typename K, typename V, typename = void>
class Dict : public impl::Mapping<DictObj, K, V> {
  using Base = impl::Mapping<DictObj, K, V>;

 public:
  using Base::Base;
  Dict() = default;
  template <typename K2, typename V2,
            impl::If<type_subsumes_v<K, K2> && type_subsumes_v<V, V2>> = 0>
  Dict(Dict<K2, V2> narrower) : Base(std::move(impl::PointerOf(narrower))) {}
};

template <typename K, typename V, typename K2, typename V2>
inline constexpr bool type_subsumes_v<Dict<K, V>, Dict<K2, V2>> =
    type_subsumes_v<K, K2> && type_subsumes_v<V, V2>;
template <typename K, typename V>
inline constexpr bool use_default_type_traits_v<Dict<K, V>> = false;
template <typename K, typename V>
struct TypeTraits<Dict<K, V>> : impl::MappingTraits<Dict<K, V>, K, V, kTVMFFIDict> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_DICT_H_
