// Calls the kernel from a C++ program, with no Python in the process.
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/dtype.h>
#include <tvm/ffi/extra/module.h>

#include <iostream>
#include <vector>

namespace ffi = tvm::ffi;

// Describes memory that the caller keeps.
static DLTensor Describe(std::vector<float>& values, int64_t* length, int64_t* stride) {
  return {values.data(), {kDLCPU, 0}, 1, ffi::dtype_trait<float>::value, length, stride, 0};
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " libadd_one.so\n";
    return 2;
  }
  try {
    ffi::Module library = ffi::Module::LoadFromFile(argv[1]);
    ffi::Function add_one = library->GetFunction("add_one").value();

    std::vector<float> x = {0, 1, 2, 3}, y(x.size());
    int64_t length = x.size(), stride = 1;
    DLTensor input = Describe(x, &length, &stride), output = Describe(y, &length, &stride);
    add_one(&input, &output);

    for (float value : y) std::cout << value << ' ';
    std::cout << '\n';
  } catch (const ffi::Error& error) {
    std::cerr << error.kind() << ": " << error.message() << '\n';
    return 1;
  }
}
