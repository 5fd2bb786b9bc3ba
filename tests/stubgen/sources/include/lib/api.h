// Declarations that the exports and registrations reach only through an include.
#pragma once
#include <tvm/ffi/extra/module.h>
#include <tvm/ffi/extra/stl.h>
#include <tvm/ffi/tvm_ffi.h>

namespace tf = tvm::ffi;

namespace lib {

using tvm::ffi::TensorView;
typedef int32_t Count;
template <typename T>
using Many = tf::Array<T>;
enum class Mode { kFast, kExact };

/*!
 * \brief Packs the bits.
 * \param order Which end comes first.
 */
void Pack(TensorView x, const std::string& order, TensorView);

// A point in the plane.
struct PointObj : tf::Object {
  PointObj(double across, double up) : x(across), y(up) {}
  // Moves it along the first axis.
  double Shift(double by) { return x += by; }

  /// The first coordinate.
  double x;
  double y;  ///< The second.
  static constexpr bool _type_mutable = true;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("lib.Point", PointObj, tf::Object);
};

}  // namespace lib
