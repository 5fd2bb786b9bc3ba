// `extern "C"` keeps the name plain, so that the host can look the kernel up.
extern "C" __global__ void add_one(const float* x, float* y, long long n) {
  long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + 1.0f;
}
