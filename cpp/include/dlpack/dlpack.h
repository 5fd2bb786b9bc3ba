// The structures of DLPack 1.4 (https://dmlc.github.io/dlpack), declared from its specification.
// The guard is the standard one, so whichever copy a program includes first is the only one.
#ifndef DLPACK_DLPACK_H_
#define DLPACK_DLPACK_H_

#include <stddef.h>
#include <stdint.h>

#define DLPACK_MAJOR_VERSION 1
#define DLPACK_MINOR_VERSION 4
#define DLPACK_DLL

#define DLPACK_FLAG_BITMASK_READ_ONLY 1UL
#define DLPACK_FLAG_BITMASK_IS_COPIED 2UL
#define DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED 4UL

#ifdef __cplusplus
#define DLPACK_EXTERN_C extern "C"
// In C++ a fixed base makes every number that a producer sends a valid enum value.
#define DLPACK_INT32_ENUM_ enum : int32_t
extern "C" {
#else
#define DLPACK_EXTERN_C
#define DLPACK_INT32_ENUM_ enum
#endif

typedef struct {
  uint32_t major;  // a change here may move everything after a tensor's deleter
  uint32_t minor;
} DLPackVersion;

typedef DLPACK_INT32_ENUM_{
    kDLCPU = 1, kDLCUDA,     kDLCUDAHost, kDLOpenCL,      kDLVulkan = 7, kDLMetal,  kDLVPI,
    kDLROCM,    kDLROCMHost, kDLExtDev,   kDLCUDAManaged, kDLOneAPI,     kDLWebGPU, kDLHexagon,
    kDLMAIA,    kDLTrn,      kDLTPU,      kDLTPUHost,     kDLAscend,
} DLDeviceType;

typedef struct {
  DLDeviceType device_type;
  int32_t device_id;
} DLDevice;

typedef enum {
  kDLInt,
  kDLUInt,
  kDLFloat,
  kDLOpaqueHandle,
  kDLBfloat,
  kDLComplex,
  kDLBool,
  kDLFloat8_e3m4,
  kDLFloat8_e4m3,
  kDLFloat8_e4m3b11fnuz,
  kDLFloat8_e4m3fn,
  kDLFloat8_e4m3fnuz,
  kDLFloat8_e5m2,
  kDLFloat8_e5m2fnuz,
  kDLFloat8_e8m0fnu,
  kDLFloat6_e2m3fn,
  kDLFloat6_e3m2fn,
  kDLFloat4_e2m1fn,
  kDLBcomplex,
} DLDataTypeCode;

typedef struct {
  uint8_t code;  // a DLDataTypeCode
  uint8_t bits;  // of one lane
  uint16_t lanes;
} DLDataType;

// Describes memory and owns none of it.
typedef struct {
  void* data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t* shape;
  int64_t* strides;      // in elements; producers before 1.2 leave it null for row-major data
  uint64_t byte_offset;  // from `data` to the first element
} DLTensor;

// A loan without version or flags. The borrower calls `deleter`, if there is one, exactly once.
typedef struct DLManagedTensor {
  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensor* loan);
} DLManagedTensor;

// The current form of a loan.
typedef struct DLManagedTensorVersioned {
  DLPackVersion version;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned* loan);
  uint64_t flags;
  DLTensor dl_tensor;
} DLManagedTensorVersioned;

// The hooks of the exchange table return 0 on success. The allocator reports a failure through
// `report`; the others set a Python exception. None of them synchronises a stream.
typedef int (*DLPackManagedTensorAllocator)(DLTensor* like, DLManagedTensorVersioned** owned,
                                            void* context,
                                            void (*report)(void*, const char*, const char*));
typedef int (*DLPackManagedTensorFromPyObjectNoSync)(void* object,
                                                     DLManagedTensorVersioned** owned);
typedef int (*DLPackManagedTensorToPyObjectNoSync)(DLManagedTensorVersioned* consumed,
                                                   void** object);
typedef int (*DLPackDLTensorFromPyObjectNoSync)(void* object, DLTensor* borrowed);
typedef int (*DLPackCurrentWorkStream)(DLDeviceType type, int32_t id, void** stream);

typedef struct DLPackExchangeAPIHeader {
  DLPackVersion version;
  struct DLPackExchangeAPIHeader* prev_api;  // the same table for an older version, or null
} DLPackExchangeAPIHeader;

// What a tensor class offers as `__dlpack_c_exchange_api__`. It lives as long as the process.
typedef struct DLPackExchangeAPI {
  DLPackExchangeAPIHeader header;
  DLPackManagedTensorAllocator managed_tensor_allocator;
  DLPackManagedTensorFromPyObjectNoSync managed_tensor_from_py_object_no_sync;
  DLPackManagedTensorToPyObjectNoSync managed_tensor_to_py_object_no_sync;
  DLPackDLTensorFromPyObjectNoSync dltensor_from_py_object_no_sync;  // may be null
  DLPackCurrentWorkStream current_work_stream;
} DLPackExchangeAPI;

#undef DLPACK_INT32_ENUM_
#ifdef __cplusplus
}
#endif
#endif  // DLPACK_DLPACK_H_
