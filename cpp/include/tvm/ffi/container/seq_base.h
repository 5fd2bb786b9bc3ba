// What Array and List share: the object, the typed interface and the conversions.
#ifndef TVM_FFI_CONTAINER_SEQ_BASE_H_
#define TVM_FFI_CONTAINER_SEQ_BASE_H_

#include <tvm/ffi/any.h>
#include <tvm/ffi/impl/sequence.h>
#include <tvm/ffi/optional.h>

#include <initializer_list>
#include <iterator>
#include <vector>

// Not used here, but sources count on getting them with this header.
#include <algorithm>
#include <climits>
#include <functional>
#include <tuple>
#include <unordered_map>

namespace tvm::ffi {

// Made by its subclasses' factories, never by a constructor.
class SeqBaseObj : public Object {
 public:
  SeqBaseObj(const SeqBaseObj&) = delete;

  size_t size() const { return cell_.size; }
  size_t capacity() const { return cell_.capacity; }
  bool empty() const { return size() == 0; }
  const Any* begin() const { return static_cast<const Any*>(cell_.data); }
  const Any* end() const { return begin() + size(); }
  const Any& at(int64_t index) const { return reinterpret_cast<Any&>(impl::ItemAt(cell_, index)); }
  const Any& operator[](int64_t index) const { return at(index); }
  const Any& front() const { return at(0); }
  const Any& back() const { return at(cell_.size - 1); }

  void SetItem(int64_t index, Any item) { const_cast<Any&>(at(index)) = std::move(item); }
  void SetItemAfterCheck(int64_t index, Any item) {
    const_cast<Any*>(begin())[index] = std::move(item);
  }
  void erase(int64_t first, int64_t last) { impl::Splice(cell_, first, last); }
  void erase(int64_t index) { erase(index, index + 1); }
  void pop_back() { erase(cell_.size - 1); }
  void clear() { erase(0, cell_.size); }
  void Reverse() {
    Any* items = static_cast<Any*>(cell_.data);
    for (int64_t low = 0, high = cell_.size - 1; low < high;) items[low++].swap(items[high--]);
  }

  // These add items within the capacity.
  void insert(int64_t index, Any item) { *Gap(index, 1) = item.Detach(); }
  template <typename Iterator>
  void insert(int64_t index, Iterator first, Iterator last) {
    for (TVMFFIAny* slot = Gap(index, std::distance(first, last)); first != last; ++first) {
      *slot++ = Any(*first).Detach();
    }
  }
  void resize(int64_t count) {
    if (count < cell_.size) return erase(count, cell_.size);
    Gap(cell_.size, count - cell_.size);
  }

 protected:
  template <typename Self>
  static ObjectPtr<Self> Filled(int64_t count, const Any& item) {
    TVMFFIObject* sequence = impl::NewSequence(Self::_type_index, count);
    while (count-- > 0) impl::PushOwned(impl::SeqCell(sequence), Any(item).Detach());
    return impl::Adopt<Self>(sequence);
  }

  TVMFFISeqCell cell_;

 private:
  TVMFFIAny* Gap(int64_t index, int64_t count) {
    if (count > cell_.capacity - cell_.size)
      impl::ThrowBadIndex(cell_.size + count, cell_.capacity);
    return impl::OpenGap(cell_, index, count);
  }
};

namespace impl {

// Lets `->` work on an iterator that yields its items by value.
template <typename T>
struct Arrow {
  const T* operator->() const { return &item; }
  T item;
};

template <typename T>
class SequenceIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = T;
  using difference_type = ptrdiff_t;
  using pointer = Arrow<T>;
  using reference = const T;  // which, unlike a T, `for (auto& item : items)` can bind

  SequenceIterator() = default;
  explicit SequenceIterator(const TVMFFIAny* item) : item_(item) {}

  reference operator*() const { return Read<T>(*item_); }
  reference operator[](ptrdiff_t offset) const { return Read<T>(item_[offset]); }
  Arrow<T> operator->() const { return {**this}; }

  SequenceIterator& operator+=(ptrdiff_t offset) { return *this = *this + offset; }
  SequenceIterator& operator-=(ptrdiff_t offset) { return *this += -offset; }
  SequenceIterator& operator++() { return *this += 1; }
  SequenceIterator& operator--() { return *this -= 1; }
  SequenceIterator operator++(int) { return SequenceIterator(item_++); }
  SequenceIterator operator--(int) { return SequenceIterator(item_--); }
  SequenceIterator operator+(ptrdiff_t offset) const { return SequenceIterator(item_ + offset); }
  SequenceIterator operator-(ptrdiff_t offset) const { return SequenceIterator(item_ - offset); }
  ptrdiff_t operator-(SequenceIterator other) const { return item_ - other.item_; }
  friend SequenceIterator operator+(ptrdiff_t offset, SequenceIterator it) { return it + offset; }

  bool operator==(SequenceIterator other) const { return item_ == other.item_; }
  bool operator!=(SequenceIterator other) const { return item_ != other.item_; }
  bool operator<(SequenceIterator other) const { return item_ < other.item_; }
  bool operator<=(SequenceIterator other) const { return item_ <= other.item_; }
  bool operator>(SequenceIterator other) const { return item_ > other.item_; }
  bool operator>=(SequenceIterator other) const { return item_ >= other.item_; }

 private:
  const TVMFFIAny* item_ = nullptr;
};

template <typename Iterator>
using IfIterator = typename std::iterator_traits<Iterator>::iterator_category;

// A null reference reads as empty.
inline const TVMFFISeqCell& CellOrEmpty(const Object* sequence) noexcept {
  static constexpr TVMFFISeqCell kEmpty{};
  return sequence != nullptr ? SeqCell(Header(sequence)) : kEmpty;
}

// The typed interface over the object `Class`, ArrayObj or ListObj.
template <typename Class, typename T>
class Sequence : public ObjectRef {
 public:
  using ContainerType = Class;
  using value_type = T;
  using iterator = SequenceIterator<T>;
  using const_iterator = iterator;
  using reverse_iterator = std::reverse_iterator<iterator>;
  static constexpr bool _type_is_nullable = false;
  static constexpr bool _type_container_is_exact = false;

  Sequence() : ObjectRef(Adopt(NewSequence(Class::_type_index, 0))) {}
  explicit Sequence(UnsafeInit) noexcept {}
  explicit Sequence(ObjectPtr<Object> object) noexcept : ObjectRef(std::move(object)) {}
  template <typename Iterator, typename = IfIterator<Iterator>>
  Sequence(Iterator first, Iterator last) {
    Assign(first, last);
  }
  Sequence(std::initializer_list<T> items) { Assign(items.begin(), items.end()); }
  Sequence(const std::vector<T>& items) { Assign(items.begin(), items.end()); }
  explicit Sequence(size_t count, const T& item) : ObjectRef(Class::CreateRepeated(count, item)) {}

  size_t size() const { return cell().size; }
  size_t capacity() const { return cell().capacity; }
  bool empty() const { return size() == 0; }
  iterator begin() const { return iterator(Items(cell())); }
  iterator end() const { return begin() + size(); }
  reverse_iterator rbegin() const { return reverse_iterator(end()); }
  reverse_iterator rend() const { return reverse_iterator(begin()); }

  // A copy: use Set to replace it. An Array's is const, so that `items[0] = x` does not compile.
  std::conditional_t<Class::_type_index == kTVMFFIArray, const T, T> operator[](
      int64_t index) const {
    return Read<T>(ItemAt(cell(), index));
  }
  T at(int64_t index) const { return Read<T>(ItemAt(cell(), index)); }
  T front() const { return at(0); }
  T back() const { return at(cell().size - 1); }

  void Set(int64_t index, T item) { Writable()->SetItem(index, std::move(item)); }
  void push_back(T item) {
    Any owned = ToAny(std::move(item));
    TVMFFISeqCell& room = SeqCell(Header(Writable(1)));
    PushOwned(room, owned.Detach());
  }
  template <typename... Args>
  void emplace_back(Args&&... args) {
    push_back(T(std::forward<Args>(args)...));
  }
  void insert(iterator place, T item) {
    int64_t index = place - begin();
    Writable(1)->insert(index, std::move(item));
  }
  template <typename Iterator>
  void insert(iterator place, Iterator first, Iterator last) {
    int64_t index = place - begin();
    Sequence items(first, last);  // the range may be part of this sequence
    Splice(SeqCell(Header(Writable(items.size()))), index, index, Items(items.cell()),
           items.size());
  }
  void erase(iterator first, iterator last) {
    int64_t index = first - begin();
    Writable()->erase(index, index + (last - first));
  }
  void erase(iterator place) { erase(place, place + 1); }
  void pop_back() { Writable()->pop_back(); }
  void clear() { Writable()->clear(); }
  void reserve(int64_t count) {
    if (count > cell().capacity) Writable(count - cell().size);
  }
  // New items are T(), or None where T has no default constructor.
  void resize(int64_t count) {
    int64_t old = cell().size;
    Class* sequence = Writable(count > old ? count - old : 0);
    sequence->resize(count);
    if constexpr (std::is_default_constructible_v<T>) {
      for (; old < count; ++old) sequence->SetItem(old, T());
    }
  }
  template <typename Iterator>
  void Assign(Iterator first, Iterator last) {
    constexpr bool kCountable = std::is_base_of_v<std::forward_iterator_tag, IfIterator<Iterator>>;
    Sequence items(
        Adopt(NewSequence(Class::_type_index, kCountable ? std::distance(first, last) : 0)));
    for (; first != last; ++first) items.push_back(*first);
    if (Class::_type_index == kTVMFFIList && defined()) {
      std::swap(SeqCell(Header(*this)), SeqCell(Header(items)));
    } else {
      data_.swap(items.data_);
    }
  }

 protected:
  const TVMFFISeqCell& cell() const { return CellOrEmpty(get()); }

  Class* Writable(int64_t extra = 0) {
    bool in_place = Class::_type_index == kTVMFFIList ? defined() : unique();
    if (!in_place || extra > cell().capacity - cell().size) {
      MakeWritable(data_, Class::_type_index, extra);
    }
    return static_cast<Class*>(data_.get());
  }
};

// How a container tests and converts its items, with the item type erased. Only these few small
// functions are then compiled for each type, rather than every container's loops.
struct ItemType {
  bool (*is)(const TVMFFIAny* item);
  bool (*convert)(const TVMFFIAny* item, Any* out);
  MismatchSource describe;
};

template <typename T>
bool ConvertItem(const TVMFFIAny* item, Any* out) {
  auto converted = Traits<T>::TryCastFromAnyView(item);
  if (converted) *out = ToAny(*std::move(converted));
  return converted.has_value();
}

template <typename T>
constexpr ItemType ItemTypeOf() {
  return {&Traits<T>::CheckAnyStrict, &ConvertItem<T>, &Traits<T>::GetMismatchTypeInfo};
}

// A new sequence of the converted items, or null. Item i has the type `types[i * step]`.
TVM_FFI_NO_INLINE inline ObjectPtr<Object> ConvertItems(const TVMFFIAny& source, int32_t type_index,
                                                        const ItemType* types, int step) {
  const TVMFFISeqCell& cell = SeqCell(source.v_obj);
  int64_t count = cell.size;
  ObjectPtr<Object> result = Adopt(NewSequence(type_index, count));
  for (int64_t i = 0; i < count; ++i) {
    Any item = Read<Any>(ItemAt(cell, i)), converted;
    if (!types[i * step].convert(&item.raw(), &converted)) return nullptr;
    PushOwned(SeqCell(Header(result.get())), converted.Detach());
  }
  return result;
}

TVM_FFI_OUTLINE std::string DescribeItems(const TVMFFIAny* value, const ItemType* types, int step) {
  for (int64_t i = 0; IsSequence(*value) && i < SeqCell(value->v_obj).size; ++i) {
    Any item = Read<Any>(Items(SeqCell(value->v_obj))[i]), ignored;
    if (types[i * step].convert(&item.raw(), &ignored)) continue;
    return Join({value->type_index == kTVMFFIArray ? "Array" : "List", "[index ", Decimal(i), ": ",
                 types[i * step].describe(&item.raw()), "]"});
  }
  return std::string(ShownType(*value));
}

// A parameter shares a sequence that is already right, and copies any other Array or List.
template <typename Ref, typename T, int32_t kIndex>
struct SequenceTraits : ObjectRefTypeTraitsBase<Ref> {
  static_assert(kMayBeStored<T>, "this type cannot be stored in a container");
  static constexpr int32_t field_static_type_index = kIndex;

  static bool CheckAnyStrict(const TVMFFIAny* value) {
    if (value->type_index != kIndex) return false;
    const TVMFFISeqCell& cell = SeqCell(value->v_obj);
    for (int64_t i = 0; !std::is_same_v<T, Any> && i < cell.size; ++i) {
      if (!Traits<T>::CheckAnyStrict(Items(cell) + i)) return false;
    }
    return true;
  }
  static std::optional<Ref> TryCastFromAnyView(const TVMFFIAny* value) {
    if (!IsSequence(*value)) return std::nullopt;
    const ItemType type = ItemTypeOf<T>();
    ObjectPtr<Object> items =
        CheckAnyStrict(value) ? Share(value->v_obj) : ConvertItems(*value, kIndex, &type, 0);
    if (items == nullptr) return std::nullopt;
    return Wrap<Ref>(std::move(items));
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    const ItemType type = ItemTypeOf<T>();
    return DescribeItems(value, &type, 0);
  }
  TVM_FFI_IMPL_GENERIC_TEXTS(kIndex == kTVMFFIArray ? "Array" : "List", TypeKey(kIndex), T)
};

}  // namespace impl
}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_SEQ_BASE_H_
