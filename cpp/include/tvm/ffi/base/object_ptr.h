// Owning and weak pointers to objects.
#ifndef TVM_FFI_BASE_OBJECT_PTR_H_
#define TVM_FFI_BASE_OBJECT_PTR_H_

#include <tvm/ffi/base/object.h>

namespace tvm::ffi {

template <typename T>
class ObjectPtr;

namespace impl {

// Takes over one strong reference.
template <typename T = Object>
ObjectPtr<T> Adopt(const void* handle) noexcept;

// Gives up the reference without releasing it.
template <typename T>
TVMFFIObject* Detach(ObjectPtr<T>&& pointer) noexcept;

}  // namespace impl

// A strong reference, or null. It stores the handle, whatever T is.
template <typename T>
class ObjectPtr {
 public:
  ObjectPtr() = default;
  ObjectPtr(std::nullptr_t) noexcept {}
  ObjectPtr(const ObjectPtr& other) noexcept : handle_(other.handle_) {
    if (handle_ != nullptr) impl::Retain(handle_);
  }
  ObjectPtr(ObjectPtr&& other) noexcept : handle_(other.handle_) { other.handle_ = nullptr; }
  template <typename U, impl::If<std::is_base_of_v<T, U>> = 0>
  ObjectPtr(const ObjectPtr<U>& other) noexcept : ObjectPtr(ObjectPtr<U>(other)) {}
  template <typename U, impl::If<std::is_base_of_v<T, U>> = 0>
  ObjectPtr(ObjectPtr<U>&& other) noexcept : handle_(impl::Detach(std::move(other))) {}
  ~ObjectPtr() {
    if (handle_ != nullptr) impl::Release(handle_);
  }

  // The old object goes last, since its destructor may look at this pointer.
  ObjectPtr& operator=(ObjectPtr other) noexcept {
    swap(other);
    return *this;
  }
  void swap(ObjectPtr& other) noexcept {
    TVMFFIObject* held = handle_;
    handle_ = other.handle_;
    other.handle_ = held;
  }
  void reset() { *this = nullptr; }

  T* get() const noexcept { return impl::FromHeader<T>(handle_); }
  T* operator->() const noexcept { return get(); }
  T& operator*() const noexcept { return *get(); }
  explicit operator bool() const noexcept { return handle_ != nullptr; }
  int use_count() const { return handle_ ? static_cast<int>(impl::StrongCount(handle_)) : 0; }
  bool unique() const { return handle_ != nullptr && impl::IsUnique(handle_); }

  bool operator==(const ObjectPtr& other) const { return handle_ == other.handle_; }
  bool operator!=(const ObjectPtr& other) const { return handle_ != other.handle_; }
  bool operator==(std::nullptr_t) const { return handle_ == nullptr; }
  bool operator!=(std::nullptr_t) const { return handle_ != nullptr; }

 private:
  template <typename U>
  friend ObjectPtr<U> impl::Adopt(const void*) noexcept;
  template <typename U>
  friend TVMFFIObject* impl::Detach(ObjectPtr<U>&&) noexcept;

  TVMFFIObject* handle_ = nullptr;
};

namespace impl {

template <typename T>
inline ObjectPtr<T> Adopt(const void* handle) noexcept {
  ObjectPtr<T> pointer;
  pointer.handle_ = static_cast<TVMFFIObject*>(const_cast<void*>(handle));
  return pointer;
}

template <typename T>
inline TVMFFIObject* Detach(ObjectPtr<T>&& pointer) noexcept {
  TVMFFIObject* handle = pointer.handle_;
  pointer.handle_ = nullptr;
  return handle;
}

// A new strong reference to a borrowed handle, which may be null.
template <typename T = Object>
inline ObjectPtr<T> Share(const TVMFFIObject* handle) noexcept {
  if (handle != nullptr) Retain(const_cast<TVMFFIObject*>(handle));
  return Adopt<T>(handle);
}

}  // namespace impl

// An ObjectPtr that is not null, unless it was moved from or made with UnsafeInit.
template <typename T>
class Arc : public ObjectPtr<T> {
 public:
  explicit Arc(UnsafeInit) noexcept {}
  Arc(UnsafeInit, ObjectPtr<T> pointer) noexcept : ObjectPtr<T>(std::move(pointer)) {}
  template <typename U, impl::If<std::is_base_of_v<T, U>> = 0>
  Arc(Arc<U> other) noexcept : ObjectPtr<T>(static_cast<ObjectPtr<U>&&>(other)) {}

 private:
  using ObjectPtr<T>::reset;
  using ObjectPtr<T>::swap;
};

// Keeps an object's memory, but not its contents, alive.
template <typename T>
class WeakObjectPtr {
 public:
  WeakObjectPtr() = default;
  WeakObjectPtr(std::nullptr_t) noexcept {}
  WeakObjectPtr(const WeakObjectPtr& other) noexcept { Watch(other.handle_); }
  WeakObjectPtr(WeakObjectPtr&& other) noexcept { swap(other); }
  template <typename U, impl::If<std::is_base_of_v<T, U>> = 0>
  WeakObjectPtr(const ObjectPtr<U>& strong) noexcept {
    Watch(impl::Header(strong.get()));
  }
  template <typename U, impl::If<std::is_base_of_v<T, U>> = 0>
  WeakObjectPtr(WeakObjectPtr<U> other) noexcept {
    std::swap(handle_, other.handle_);
  }
  ~WeakObjectPtr() {
    if (handle_ != nullptr) impl::ReleaseWeak(handle_);
  }

  WeakObjectPtr& operator=(WeakObjectPtr other) noexcept {
    swap(other);
    return *this;
  }
  void swap(WeakObjectPtr& other) noexcept { std::swap(handle_, other.handle_); }
  void reset() { *this = nullptr; }

  // A strong reference, or null once the last one has gone.
  ObjectPtr<T> lock() const noexcept {
    if (handle_ == nullptr) return nullptr;
    uint64_t* count = &handle_->combined_ref_count;
    for (uint64_t seen = __atomic_load_n(count, __ATOMIC_RELAXED); seen % impl::kWeakOne != 0;) {
      if (__atomic_compare_exchange_n(count, &seen, seen + 1, true, __ATOMIC_ACQ_REL,
                                      __ATOMIC_RELAXED)) {
        return impl::Adopt<T>(handle_);
      }
    }
    return nullptr;
  }
  int use_count() const { return handle_ ? static_cast<int>(impl::StrongCount(handle_)) : 0; }
  bool expired() const { return use_count() == 0; }

 private:
  template <typename>
  friend class WeakObjectPtr;

  void Watch(TVMFFIObject* handle) noexcept {
    handle_ = handle;
    if (handle) __atomic_fetch_add(&handle->combined_ref_count, impl::kWeakOne, __ATOMIC_RELAXED);
  }

  TVMFFIObject* handle_ = nullptr;
};

template <typename T>
inline constexpr bool is_object_ptr_type_v = false;
template <typename T>
inline constexpr bool is_object_ptr_type_v<ObjectPtr<T>> = true;
template <typename T>
inline constexpr bool is_arc_type_v = false;
template <typename T>
inline constexpr bool is_arc_type_v<Arc<T>> = true;

}  // namespace tvm::ffi

#endif  // TVM_FFI_BASE_OBJECT_PTR_H_
