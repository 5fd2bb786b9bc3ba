// The two sources as one library.
#include "src/kernels.cc"
#include "src/registry.cc"
