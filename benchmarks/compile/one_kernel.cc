// One exported kernel, with the header that most extensions include.
#include <tvm/ffi/tvm_ffi.h>

#include "add_one.h"
