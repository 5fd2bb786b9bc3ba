// Brings TypeTraits (base/type_traits.h), by which a type of your own becomes convertible.
#ifndef TVM_FFI_TYPE_TRAITS_H_
#define TVM_FFI_TYPE_TRAITS_H_

#include <tvm/ffi/object.h>

#endif  // TVM_FFI_TYPE_TRAITS_H_
