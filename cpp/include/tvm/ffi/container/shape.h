// Shape, an immutable list of extents, and ShapeView, which borrows one.
#ifndef TVM_FFI_CONTAINER_SHAPE_H_
#define TVM_FFI_CONTAINER_SHAPE_H_

#include <tvm/ffi/container/array.h>

#include <algorithm>
#include <ostream>

namespace tvm::ffi {
namespace impl {

// The read-only interface of a `Self` that has data() and size().
template <typename Self>
class Extents {
 public:
  using MixedInto = Self;
  using value_type = int64_t;

  const int64_t* begin() const { return static_cast<const Self*>(this)->data(); }
  const int64_t* end() const { return begin() + static_cast<const Self*>(this)->size(); }
  bool empty() const { return begin() == end(); }
  int64_t operator[](size_t axis) const { return begin()[axis]; }
  int64_t at(size_t axis) const {
    if (axis >= static_cast<size_t>(end() - begin())) {
      Throw("IndexError", {"indexing ", Decimal(axis), " is out of range: the shape has ",
                           Decimal(end() - begin()), " axes"});
    }
    return begin()[axis];
  }
  int64_t front() const { return at(0); }
  int64_t back() const { return at(end() - begin() - 1); }
  int64_t Product() const {
    uint64_t product = 1;
    for (int64_t extent : *this) product *= extent;
    return product;
  }

  friend std::ostream& operator<<(std::ostream& out, const Self& extents) {
    out << '[';
    for (const int64_t& extent : extents) out << (&extent == extents.begin() ? "" : ", ") << extent;
    return out << ']';
  }
};

inline void FillRowMajorStrides(const int64_t* shape, size_t count, int64_t* strides) noexcept {
  for (uint64_t stride = 1; count-- > 0; stride *= shape[count]) strides[count] = stride;
}

}  // namespace impl

class ShapeView : public impl::Extents<ShapeView> {
 public:
  ShapeView() = default;
  ShapeView(const int64_t* data, size_t size) : cell_{data, size} {}
  // For an argument: the braces live only until the end of the statement.
  ShapeView(const std::initializer_list<int64_t>& extents)
      : ShapeView(extents.begin(), extents.size()) {}

  const int64_t* data() const { return cell_.data; }
  size_t size() const { return cell_.size; }

  // These compare the extents with those of a ShapeView or a Shape. They are templates so that an
  // operator which a program defines for itself is preferred.
  template <typename Other, impl::If<std::is_convertible_v<const Other&, ShapeView>> = 0>
  friend bool operator==(const ShapeView& mine, const Other& other) {
    ShapeView theirs = other;
    return std::equal(mine.begin(), mine.end(), theirs.begin(), theirs.end());
  }
  template <typename Other, impl::If<std::is_convertible_v<const Other&, ShapeView>> = 0>
  friend bool operator!=(const ShapeView& mine, const Other& other) {
    return !(mine == ShapeView(other));
  }

 private:
  TVMFFIShapeCell cell_{};
};

class ShapeObj : public Object, public TVMFFIShapeCell {
 public:
  using index_type = int64_t;

  int64_t Product() const { return ShapeView(data, size).Product(); }

  static constexpr int32_t _type_index = kTVMFFIShape;
  TVM_FFI_DECLARE_OBJECT_INFO_STATIC(StaticTypeKey::kTVMFFIShape, ShapeObj, Object)
};

class Shape : public ObjectRef, public impl::Extents<Shape> {
 public:
  using index_type = int64_t;

  Shape() { Allocate(0); }
  template <typename Iterator, typename = impl::IfIterator<Iterator>>
  Shape(Iterator first, Iterator last) {
    for (int64_t* extent = Allocate(std::distance(first, last)); first != last; ++first) {
      *extent++ = *first;
    }
  }
  Shape(ShapeView extents) {
    int64_t* copy = Allocate(extents.size());
    for (int64_t extent : extents) *copy++ = extent;
  }
  Shape(std::initializer_list<int64_t> extents) : Shape(ShapeView(extents)) {}
  Shape(const std::vector<int64_t>& extents) : Shape(ShapeView(extents.data(), extents.size())) {}
  Shape(const Array<int64_t>& extents) : Shape(extents.begin(), extents.end()) {}

  // The row-major strides for `shape`.
  static Shape StridesFromShape(ShapeView shape) {
    Shape strides{UnsafeInit{}};
    impl::FillRowMajorStrides(shape.data(), shape.size(), strides.Allocate(shape.size()));
    return strides;
  }

  const int64_t* data() const { return get()->data; }
  size_t size() const { return get()->size; }
  operator ShapeView() const { return {data(), size()}; }

  TVM_FFI_DEFINE_OBJECT_REF_METHODS_NOTNULLABLE(Shape, ObjectRef, ShapeObj);

 private:
  int64_t* Allocate(size_t count) {
    ObjectPtr<ShapeObj> shape = make_inplace_array_object<ShapeObj, int64_t>(count);
    auto* extents = reinterpret_cast<int64_t*>(shape.get() + 1);
    shape->data = extents;
    shape->size = count;
    data_ = std::move(shape);
    return extents;
  }
};

template <>
inline constexpr bool use_default_type_traits_v<Shape> = false;

namespace impl {

template <typename Ref>
struct ShapeTraits : ObjectRefTypeTraitsBase<Ref> {
  using Listed = TypeTraits<Array<typename Ref::value_type>>;
  static constexpr int32_t field_static_type_index = kTVMFFIShape;

  static std::optional<Ref> TryCastFromAnyView(const TVMFFIAny* value) {
    if (value->type_index == kTVMFFIShape) return ShapeTraits::CopyFromAnyViewAfterCheck(value);
    if (auto extents = Listed::TryCastFromAnyView(value)) return Ref(*extents);
    return std::nullopt;
  }
  static std::string GetMismatchTypeInfo(const TVMFFIAny* value) {
    return Listed::GetMismatchTypeInfo(value);
  }
};

}  // namespace impl

template <>
struct TypeTraits<Shape> : impl::ShapeTraits<Shape> {};

}  // namespace tvm::ffi

#endif  // TVM_FFI_CONTAINER_SHAPE_H_
