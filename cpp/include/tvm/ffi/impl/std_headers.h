// The standard headers that sources count on getting with function.h.
//
// Whole, they take longer to compile than all of our own. From the releases of libstdc++ whose
// files we know, we take only the parts in common use; docs/cpp.md lists them.
#ifndef TVM_FFI_IMPL_STD_HEADERS_H_
#define TVM_FFI_IMPL_STD_HEADERS_H_

#include <cctype>
#include <climits>
#include <iostream>
#include <sstream>
#include <tuple>
#include <vector>

#if defined(TVM_FFI_WHOLE_STD_HEADERS) || !defined(_GLIBCXX_RELEASE) || _GLIBCXX_RELEASE < 11 || \
    _GLIBCXX_RELEASE > 16
#include <algorithm>
#include <functional>
#include <iomanip>
#include <memory>
#else
#define TVM_FFI_IMPL_STD_PARTS
#include <bits/refwrap.h>
#include <bits/shared_ptr.h>
#include <bits/std_function.h>
#include <bits/unique_ptr.h>
#endif

#endif  // TVM_FFI_IMPL_STD_HEADERS_H_
