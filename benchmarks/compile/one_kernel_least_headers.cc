// One exported kernel, with only the header that it needs.
#include <tvm/ffi/container/tensor.h>

#include "add_one.h"
