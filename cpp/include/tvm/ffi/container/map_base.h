// What Map and Dict share: the object, the typed interface and the conversions.
#ifndef TVM_FFI_CONTAINER_MAP_BASE_H_
#define TVM_FFI_CONTAINER_MAP_BASE_H_

#include <tvm/ffi/container/seq_base.h>
#include <tvm/ffi/impl/table.h>

#include <unordered_map>

namespace tvm::ffi {
namespace impl {

[[noreturn]] TVM_FFI_OUTLINE void ThrowMissingKey(const TVMFFIAny& key) {
  std::string shown = IsString(key)                  ? PythonLiteral(Content(key))
                      : key.type_index == kTVMFFIInt ? Decimal(key.v_int64)
                                                     : Join({"a ", TypeKey(key.type_index)});
  Throw("KeyError", {"key is not in Map: ", shown});
}

inline const TVMFFIAny& ValueAt(const Table& table, const TVMFFIAny& key) {
  uint64_t position = Find(table, key);
  if (position == kNoPosition) ThrowMissingKey(key);
  return table.at(position).value;
}

// `Reader` turns an entry into what the iterator yields.
template <typename Reader>
class TableIterator {
 public:
  using iterator_category = std::bidirectional_iterator_tag;
  using reference = decltype(Reader::Get(std::declval<TableEntry&>()));
  using value_type = Bare<reference>;
  using difference_type = ptrdiff_t;
  using pointer =
      std::conditional_t<std::is_reference_v<reference>, value_type*, Arrow<value_type>>;

  TableIterator() = default;
  TableIterator(const Table& table, uint64_t position) : table_(&table), position_(position) {}

  reference operator*() const { return Reader::Get(table_->at(position_)); }
  pointer operator->() const {
    if constexpr (std::is_reference_v<reference>) {
      return &**this;
    } else {
      return {**this};
    }
  }
  TableIterator& operator++() {
    position_ = table_->next(position_);
    return *this;
  }
  TableIterator& operator--() {
    position_ = position_ == kNoPosition ? table_->back() : table_->prev(position_);
    return *this;
  }
  TableIterator operator++(int) { return std::exchange(*this, ++TableIterator(*this)); }
  TableIterator operator--(int) { return std::exchange(*this, --TableIterator(*this)); }
  bool operator==(const TableIterator& other) const { return position_ == other.position_; }
  bool operator!=(const TableIterator& other) const { return position_ != other.position_; }

  uint64_t position() const { return position_; }

 private:
  const Table* table_ = nullptr;
  uint64_t position_ = kNoPosition;
};

struct EntryInPlace {
  static std::pair<Any, Any>& Get(TableEntry& entry) {
    return reinterpret_cast<std::pair<Any, Any>&>(entry);
  }
};

template <typename K, typename V>
struct EntryCopy {
  // Const, so that `for (auto& entry : map)` can bind it.
  static const std::pair<K, V> Get(TableEntry& entry) {
    return {Read<K>(entry.key), Read<V>(entry.value)};
  }
};

}  // namespace impl

// Made by impl::NewMapping, never by a constructor.
class MapBaseObj : public Object {
 public:
  using iterator = impl::TableIterator<impl::EntryInPlace>;

  MapBaseObj(const MapBaseObj&) = delete;

  TVM_FFI_INLINE size_t size() const { return table().size; }
  TVM_FFI_INLINE iterator begin() const { return {table(), table().begin()}; }
  TVM_FFI_INLINE iterator end() const { return {table(), impl::kNoPosition}; }
  TVM_FFI_INLINE iterator find(const Any& key) const {
    return {table(), impl::Find(table(), key.raw())};
  }
  size_t count(const Any& key) const { return find(key) != end(); }
  const Any& at(const Any& key) const {
    return reinterpret_cast<const Any&>(impl::ValueAt(table(), key.raw()));
  }
  Any& at(const Any& key) { return const_cast<Any&>(std::as_const(*this).at(key)); }

  void erase(const Any& key) { impl::Erase(table(), key.raw()); }
  void erase(const iterator& place) {
    if (place != end()) impl::EraseAt(table(), place.position());
  }
  void clear() { impl::Clear(table()); }

  impl::Table& table() const { return impl::TableOf(impl::Header(this)); }
};

namespace impl {

// The typed interface over the object `Class`, MapObj or DictObj.
template <typename Class, typename K, typename V>
class Mapping : public ObjectRef {
 public:
  using ContainerType = Class;
  using key_type = K;
  using mapped_type = V;
  using value_type = std::pair<K, V>;
  using iterator = TableIterator<EntryCopy<K, V>>;
  using const_iterator = iterator;
  static constexpr bool _type_is_nullable = false;
  static constexpr bool _type_container_is_exact = false;

  Mapping() : ObjectRef(Adopt(NewMapping(Class::_type_index, 0))) {}
  explicit Mapping(UnsafeInit) noexcept {}
  explicit Mapping(ObjectPtr<Object> object) noexcept : ObjectRef(std::move(object)) {}
  template <typename Iterator, typename = decltype(std::declval<Iterator>()->second)>
  Mapping(Iterator first, Iterator last)
      : ObjectRef(Adopt(NewMapping(Class::_type_index, std::distance(first, last)))) {
    for (; first != last; ++first) {
      const auto& [key, value] = *first;
      Store(TableOf(Header(*this)), K(key), V(value));
    }
  }
  Mapping(std::initializer_list<std::pair<K, V>> items) : Mapping(items.begin(), items.end()) {}
  template <typename Hash, typename Equal>
  Mapping(const std::unordered_map<K, V, Hash, Equal>& items)
      : Mapping(items.begin(), items.end()) {}

  size_t size() const { return table().size; }
  bool empty() const { return size() == 0; }
  iterator begin() const { return {table(), table().begin()}; }
  iterator end() const { return {table(), kNoPosition}; }
  iterator find(const K& key) const { return {table(), Find(table(), Any(key).raw())}; }
  size_t count(const K& key) const { return find(key) != end(); }

  // A copy: use Set to replace it. A Map's is const, so that `map[key] = x` does not compile.
  using Copy = std::conditional_t<Class::_type_index == kTVMFFIMap, const V, V>;
  Copy operator[](const K& key) const { return at(key); }
  Copy at(const K& key) const { return Read<V>(ValueAt(table(), Any(key).raw())); }
  std::optional<V> Get(const K& key) const {
    uint64_t position = find(key).position();
    if (position == kNoPosition) return std::nullopt;
    return Read<V>(table().at(position).value);
  }

  void Set(K key, V value) {
    Store(Writable(), std::move(key), std::move(value), Existing::kMayGoLast);
  }
  void erase(const K& key) { Erase(Writable(), Any(key).raw()); }
  void clear() { Clear(Writable()); }

 protected:
  // A null reference reads as empty.
  const Table& table() const {
    static constexpr Table kEmpty{nullptr, 0, kSmallBit, nullptr, 0, 0, 0};
    return defined() ? TableOf(Header(*this)) : kEmpty;
  }

  Table& Writable() {
    if (Class::_type_index == kTVMFFIMap) return MakeMapWritable(data_);
    if (!defined()) data_ = Adopt(NewMapping(kTVMFFIDict, 0));
    return TableOf(Header(*this));
  }
};

TVM_FFI_NO_INLINE inline bool EntriesAre(const Table& table, const ItemType& key,
                                         const ItemType& value) {
  for (uint64_t at = table.begin(); at != kNoPosition; at = table.next(at)) {
    if (!key.is(&table.at(at).key) || !value.is(&table.at(at).value)) return false;
  }
  return true;
}

// A new mapping of the converted entries; or null, with the reason in `why` if that is not null.
TVM_FFI_NO_INLINE TVM_FFI_LOCAL inline ObjectPtr<Object> ConvertEntries(const Table& source,
                                                                        int32_t type_index,
                                                                        const ItemType& key_type,
                                                                        const ItemType& value_type,
                                                                        std::string* why) {
  ObjectPtr<Object> result = Adopt(NewMapping(type_index, source.size));
  TableWatch watch(source);
  for (uint64_t at = source.begin(); at != kNoPosition; at = source.next(at)) {
    Any key = Read<Any>(source.at(at).key), value = Read<Any>(source.at(at).value), new_key,
        new_value;
    if (!key_type.convert(&key.raw(), &new_key)) {
      if (why) *why = Join({"Map[some key is ", key_type.describe(&key.raw()), ", V]"});
      return nullptr;
    }
    if (!value_type.convert(&value.raw(), &new_value)) {
      if (why) *why = Join({"Map[K, some value is ", value_type.describe(&value.raw()), "]"});
      return nullptr;
    }
    Store(TableOf(Header(result.get())), std::move(new_key), std::move(new_value));
    watch.Check(at);
  }
  return result;
}

TVM_FFI_OUTLINE std::string DescribeEntries(const TVMFFIAny* value, const ItemType& key_type,
                                            const ItemType& value_type) {
  std::string why;
  if (IsMapping(*value))
    ConvertEntries(TableOf(value->v_obj), kTVMFFIMap, key_type, value_type, &why);
  return why.empty() ? std::string(ShownType(*value)) : why;
}

// A parameter shares a mapping that is already right, and copies any other Map or Dict.
template <typename Ref, typename K, typename V, int32_t kIndex>
struct MappingTraits : ObjectRefTypeTraitsBase<Ref> {
  static_assert(kMayBeStored<K> && kMayBeStored<V>, "this type cannot be stored in a container");

  static bool CheckAnyStrict(const TVMFFIAny* value) {
    if (value->type_index != kIndex) return false;
    return (std::is_same_v<K, Any> && std::is_same_v<V, Any>) ||
           EntriesAre(TableOf(value->v_obj), ItemTypeOf<K>(), ItemTypeOf<V>());
  }
  static std::optional<Ref> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!IsMapping(*value)) return std::nullopt;
    ObjectPtr<Object> entries = CheckAnyStrict(value)
                                    ? Share(value->v_obj)
                                    : ConvertEntries(TableOf(value->v_obj), kIndex, ItemTypeOf<K>(),
                                                     ItemTypeOf<V>(), nullptr);
    if (entries == nullptr) return std::nullopt;
    return Wrap<Ref>(std::move(entries));
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    return DescribeEntries(value, ItemTypeOf<K>(), ItemTypeOf<V>());
  }
  TVM_FFI_IMPL_GENERIC_TEXTS(kIndex == kTVMFFIMap ? "Map" : "Dict", TypeKey(kIndex), K, V)
};

}  // namespace impl
}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_MAP_BASE_H_
