// Every kernel takes the same arguments, so that one launcher serves them all.

extern "C" __global__ void add_one(const float* x, float* y, long long n) {
  long long block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  long long thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  long long i = block * blockDim.x * blockDim.y * blockDim.z + thread;
  if (i < n) y[i] = x[i] + 1.0f;
}

// One block reverses x through dynamic shared memory. It has 1 KiB of static shared memory too.
extern "C" __global__ void reverse(const float* x, float* y, long long n) {
  extern __shared__ float staged[];
  __shared__ volatile float zeros[256];
  zeros[threadIdx.x % 256] = 0.0f;
  for (long long i = threadIdx.x; i < n; i += blockDim.x) staged[i] = x[i];
  __syncthreads();
  for (long long i = threadIdx.x; i < n; i += blockDim.x) y[i] = staged[n - 1 - i] + zeros[i % 256];
}

extern "C" __global__ void dimensions(const float*, float* y, long long) {
  unsigned int cluster = 1;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_nctaid.x;" : "=r"(cluster));
#endif
  unsigned int all[] = {gridDim.x,  gridDim.y,  gridDim.z, blockDim.x,
                        blockDim.y, blockDim.z, cluster};
  for (int i = 0; i < 7; ++i) y[i] = all[i];
}
