// Map<K, V>: an ordered mapping with value semantics. Copies share storage until one is changed.
#ifndef TVM_FFI_CONTAINER_MAP_H_
#define TVM_FFI_CONTAINER_MAP_H_

#include <tvm/ffi/container/map_base.h>

namespace tvm::ffi {

class MapObj : public MapBaseObj {
 public:
  static ObjectPtr<Object> ShallowCopy(const MapObj* source) {
    return impl::Adopt(impl::CopyMapping(kTVMFFIMap, source->table()));
  }

  static constexpr int32_t _type_index = kTVMFFIMap;
  static constexpr bool _type_final = true;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIMap, MapObj, Object)
};

template <typename K, typename V, typename = void>
class Map : public impl::Mapping<MapObj, K, V> {
  using Base = impl::Mapping<MapObj, K, V>;

 public:
  using Base::Base;
  Map() = default;
  template <typename K2, typename V2,
            impl::If<type_subsumes_v<K, K2> && type_subsumes_v<V, V2>> = 0>
  Map(Map<K2, V2> narrower) : Base(std::move(impl::PointerOf(narrower))) {}

  // The object, after making this reference its only owner.
  MapObj* CopyOnWrite() {
    if (!this->unique()) this->Writable();
    return static_cast<MapObj*>(this->data_.get());
  }
};

// Where both have a key, `updates` wins.
template <typename K, typename V>
inline Map<K, V> Merge(Map<K, V> map, const Map<K, V>& updates) {
  for (const auto& [key, value] : updates) map.Set(key, value);
  return map;
}

template <typename K, typename V, typename K2, typename V2>
inline constexpr bool type_subsumes_v<Map<K, V>, Map<K2, V2>> =
    type_subsumes_v<K, K2> && type_subsumes_v<V, V2>;
template <typename K, typename V>
inline constexpr bool use_default_type_traits_v<Map<K, V>> = false;
template <typename K, typename V>
struct TypeTraits<Map<K, V>> : impl::MappingTraits<Map<K, V>, K, V, kTVMFFIMap> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_MAP_H_
