// The C interface of libtvm_ffi.so: all that two languages must agree on.
//
// Unless a comment says otherwise, a function returns 0, or -1 with an error in the thread's
// raised-error slot; its inputs are borrowed, and the caller owns what it writes to `out`.
#ifndef TVM_FFI_C_API_H_
#define TVM_FFI_C_API_H_

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

// The version of the ABI that these headers implement.
#define TVM_FFI_VERSION_MAJOR 0
#define TVM_FFI_VERSION_MINOR 1
#define TVM_FFI_VERSION_PATCH 16

#ifndef TVM_FFI_DLL
#define TVM_FFI_DLL __attribute__((visibility("default")))
#endif
#ifndef TVM_FFI_DLL_EXPORT
#define TVM_FFI_DLL_EXPORT __attribute__((visibility("default")))
#endif
#define TVM_FFI_WEAK __attribute__((weak))
#define TVM_FFI_ATTRIBUTE_PURE __attribute__((pure))

#ifdef __cplusplus
#define TVM_FFI_C_ENUM_(Name) enum Name : int32_t
extern "C" {
#else
#define TVM_FFI_C_ENUM_(Name) enum Name
#endif

// ---- Values -------------------------------------------------------------------------------------

// A value is reference-counted exactly when its index is kTVMFFIStaticObjectBegin or more.
typedef TVM_FFI_C_ENUM_(TVMFFITypeIndex){
    kTVMFFIAny = -1,  // only as the declared type of a field
    kTVMFFINone,
    kTVMFFIInt,
    kTVMFFIBool,
    kTVMFFIFloat,
    kTVMFFIOpaquePtr,
    kTVMFFIDataType,
    kTVMFFIDevice,
    kTVMFFIDLTensorPtr,      // borrowed
    kTVMFFIRawStr,           // borrowed; arguments only
    kTVMFFIByteArrayPtr,     // borrowed; arguments only
    kTVMFFIObjectRValueRef,  // the address of a handle that the callee may take; arguments only
    kTVMFFISmallStr,
    kTVMFFISmallBytes,
    kTVMFFIUnchanged,
    kTVMFFIStaticObjectBegin = 64,
    kTVMFFIObject = kTVMFFIStaticObjectBegin,
    kTVMFFIStr,
    kTVMFFIBytes,
    kTVMFFIError,
    kTVMFFIFunction,
    kTVMFFIShape,
    kTVMFFITensor,
    kTVMFFIArray,
    kTVMFFIMap,
    kTVMFFIModule,
    kTVMFFIOpaquePyObject,
    kTVMFFIList,
    kTVMFFIDict,
    kTVMFFIVisitInterrupt,
    kTVMFFIBigInt,
    kTVMFFIStaticObjectEnd,  // from here to 127, clients claim indices of their own
    kTVMFFIDynObjectBegin = 128,
} TVMFFITypeIndex;

typedef TVM_FFI_C_ENUM_(TVMFFIObjectDeleterFlagBitMask){
    kTVMFFIObjectDeleterFlagBitMaskStrong = 1,  // destroy the contents, but keep the header
    kTVMFFIObjectDeleterFlagBitMaskWeak = 2,    // free the memory
    kTVMFFIObjectDeleterFlagBitMaskBoth = 3,
} TVMFFIObjectDeleterFlagBitMask;

typedef void* TVMFFIObjectHandle;  // the address of a TVMFFIObject

typedef struct {
  uint64_t combined_ref_count;  // strong + (weak << 32); the strong references share one weak one
  int32_t type_index;
  uint32_t __padding;
  void (*deleter)(void* handle, int flags);
} TVMFFIObject;

// Values are compared and hashed as 16 bytes, so every byte that a type does not use must be zero.
typedef struct {
  int32_t type_index;
  union {
    uint32_t zero_padding;
    uint32_t small_str_len;
  };
  union {
    int64_t v_int64;
    uint64_t v_uint64;
    double v_float64;
    void* v_ptr;
    const char* v_c_str;
    TVMFFIObject* v_obj;
    DLDataType v_dtype;
    DLDevice v_device;
    char v_bytes[8];
  };
} TVMFFIAny;

typedef struct {
  const char* data;
  size_t size;
} TVMFFIByteArray;

typedef struct {
  uint32_t major, minor, patch;
} TVMFFIVersion;

TVM_FFI_DLL void TVMFFIGetVersion(TVMFFIVersion* out);

// Both accept null.
TVM_FFI_DLL int TVMFFIObjectIncRef(TVMFFIObjectHandle object);
TVM_FFI_DLL int TVMFFIObjectDecRef(TVMFFIObjectHandle object);

// Wraps a foreign pointer. The index must be kTVMFFIOpaquePyObject; `release` may be null.
TVM_FFI_DLL int TVMFFIObjectCreateOpaque(void* pointer, int32_t type_index, void (*release)(void*),
                                         TVMFFIObjectHandle* out);

// Turns an argument into a value that can be kept: copies borrowed text, retains an object.
TVM_FFI_DLL int TVMFFIAnyViewToOwnedAny(const TVMFFIAny* argument, TVMFFIAny* out);

// Up to 7 bytes give the small form.
TVM_FFI_DLL int TVMFFIStringFromByteArray(const TVMFFIByteArray* text, TVMFFIAny* out);
TVM_FFI_DLL int TVMFFIBytesFromByteArray(const TVMFFIByteArray* content, TVMFFIAny* out);

// Words are 64 bits, two's complement, lowest first. A number that fits gives a plain int.
TVM_FFI_DLL int TVMFFIBigIntFromByteArray(const TVMFFIByteArray* words, TVMFFIAny* out);
// Borrows from `number`, an int or a BigInt.
TVM_FFI_DLL TVMFFIByteArray TVMFFIBigIntGetContentByteArray(const TVMFFIAny* number);

TVM_FFI_DLL int TVMFFIDataTypeFromString(const TVMFFIByteArray* name, DLDataType* out);
TVM_FFI_DLL int TVMFFIDataTypeToString(const DLDataType* dtype, TVMFFIAny* out);

// Only binaries built with the headers of version 0.1.13 allocate through this hook.
typedef struct {
  void (*delete_space)(void* body);
} TVMFFIObjectAllocHeader;  // lies directly before each body

typedef struct {
  void* (*allocate)(size_t size, size_t alignment, int32_t type_index, void* context);
  void* context;
} TVMFFICustomAllocator;

TVM_FFI_DLL TVMFFICustomAllocator* TVMFFIGetCustomAllocator(void);
// Keeps the pointer. Null restores the built-in allocator.
TVM_FFI_DLL int TVMFFISetCustomAllocator(TVMFFICustomAllocator* allocator);

// ---- Cells: what follows the header in each built-in object -------------------------------------

typedef struct {
  const int64_t* data;
  size_t size;
} TVMFFIShapeCell;

typedef struct {
  void* data;  // `capacity` slots of TVMFFIAny, the first `size` of them owned
  int64_t size;
  int64_t capacity;
  void (*data_deleter)(void* data);
} TVMFFISeqCell;

typedef struct {
  void* handle;
} TVMFFIOpaqueObjectCell;

// ---- Errors -------------------------------------------------------------------------------------

typedef TVM_FFI_C_ENUM_(TVMFFIBacktraceUpdateMode){
    kTVMFFIBacktraceUpdateModeReplace,
    kTVMFFIBacktraceUpdateModeAppend,
} TVMFFIBacktraceUpdateMode;

typedef struct {
  TVMFFIByteArray kind;       // the name of an exception class
  TVMFFIByteArray message;    // followed by a NUL
  TVMFFIByteArray backtrace;  // one line per frame, innermost first
  void (*update_backtrace)(TVMFFIObjectHandle error, const TVMFFIByteArray* lines, int32_t mode);
  TVMFFIObjectHandle cause_chain;    // an owned error, or null
  TVMFFIObjectHandle extra_context;  // an owned object, or null
} TVMFFIErrorCell;

// These fail only for lack of memory, and leave the raised-error slot alone.
TVM_FFI_DLL int TVMFFIErrorCreate(const TVMFFIByteArray* kind, const TVMFFIByteArray* text,
                                  const TVMFFIByteArray* frames, TVMFFIObjectHandle* out);
TVM_FFI_DLL int TVMFFIErrorCreateWithCauseAndExtraContext(
    const TVMFFIByteArray* kind, const TVMFFIByteArray* text, const TVMFFIByteArray* frames,
    TVMFFIObjectHandle cause, TVMFFIObjectHandle context, TVMFFIObjectHandle* out);

// Each replaces what the thread's slot held.
TVM_FFI_DLL void TVMFFIErrorSetRaised(TVMFFIObjectHandle error);
TVM_FFI_DLL void TVMFFIErrorSetRaisedFromCStr(const char* kind, const char* text);
// Joins the parts that are not null.
TVM_FFI_DLL void TVMFFIErrorSetRaisedFromCStrParts(const char* kind, const char** parts,
                                                   int32_t count);
// Empties the slot. Writes null if it was empty.
TVM_FFI_DLL void TVMFFIErrorMoveFromRaised(TVMFFIObjectHandle* out);

// The caller's frames, valid until the thread's next call. `file` and `function`, if both are
// given, describe the first. Without `cross_boundary` the list ends at the packed call.
TVM_FFI_DLL const TVMFFIByteArray* TVMFFIBacktrace(const char* file, int line, const char* function,
                                                   int cross_boundary);

// ---- Functions ----------------------------------------------------------------------------------

// The packed form of every function. The caller sets `result` to None first and owns it afterwards.
// A status of -2 says that the host language has an exception pending.
typedef int (*TVMFFISafeCallType)(void* self, const TVMFFIAny* args, int32_t count,
                                  TVMFFIAny* result);

typedef struct {
  TVMFFISafeCallType safe_call;
  void* cpp_call;  // null, or the same call as a void function that throws
} TVMFFIFunctionCell;

// `call` and `release`, which may be null, receive `self`.
TVM_FFI_DLL int TVMFFIFunctionCreate(void* self, TVMFFISafeCallType call, void (*release)(void*),
                                     TVMFFIObjectHandle* out);
TVM_FFI_DLL int TVMFFIFunctionCall(TVMFFIObjectHandle function, TVMFFIAny* args, int32_t count,
                                   TVMFFIAny* result);
// An unknown name is no failure: it gives null.
TVM_FFI_DLL int TVMFFIFunctionGetGlobal(const TVMFFIByteArray* name, TVMFFIObjectHandle* out);
TVM_FFI_DLL int TVMFFIFunctionSetGlobal(const TVMFFIByteArray* name, TVMFFIObjectHandle function,
                                        int replace);

// ---- Tensors ------------------------------------------------------------------------------------

// Both take over `loan` on success only. An alignment of 0 is not checked.
TVM_FFI_DLL int TVMFFITensorFromDLPack(DLManagedTensor* loan, int32_t alignment, int32_t contiguous,
                                       TVMFFIObjectHandle* out);
TVM_FFI_DLL int TVMFFITensorFromDLPackVersioned(DLManagedTensorVersioned* loan, int32_t alignment,
                                                int32_t contiguous, TVMFFIObjectHandle* out);
// A tensor that arrived read-only leaves with that flag, and so only in the versioned form.
TVM_FFI_DLL int TVMFFITensorToDLPack(TVMFFIObjectHandle tensor, DLManagedTensor** out);
TVM_FFI_DLL int TVMFFITensorToDLPackVersioned(TVMFFIObjectHandle tensor,
                                              DLManagedTensorVersioned** out);
// A tensor described by `view` that keeps `owner` alive. Bounds are not checked.
TVM_FFI_DLL int TVMFFITensorCreateUnsafeView(TVMFFIObjectHandle owner, const DLTensor* view,
                                             TVMFFIObjectHandle* out);

// ---- Reflection ---------------------------------------------------------------------------------

typedef TVM_FFI_C_ENUM_(TVMFFIFieldFlagBitMask){
    kTVMFFIFieldFlagBitMaskWritable = 0x1,
    kTVMFFIFieldFlagBitMaskHasDefault = 0x2,
    kTVMFFIFieldFlagBitMaskIsStaticMethod = 0x4,
    kTVMFFIFieldFlagBitMaskSEqHashIgnore = 0x8,
    kTVMFFIFieldFlagBitMaskSEqHashDefPattern = 0x10,
    kTVMFFIFieldFlagBitMaskDefaultFromFactory = 0x20,
    kTVMFFIFieldFlagBitMaskReprOff = 0x40,
    kTVMFFIFieldFlagBitMaskCompareOff = 0x80,
    kTVMFFIFieldFlagBitMaskHashOff = 0x100,
    kTVMFFIFieldFlagBitMaskInitOff = 0x200,
    kTVMFFIFieldFlagBitMaskKwOnly = 0x400,
    kTVMFFIFieldFlagBitSetterIsFunctionObj = 0x800,
    kTVMFFIFieldFlagBitMaskSEqHashDefSimple = 0x1000,
} TVMFFIFieldFlagBitMask;

typedef TVM_FFI_C_ENUM_(TVMFFISEqHashKind){
    kTVMFFISEqHashKindUnsupported,   kTVMFFISEqHashKindTreeNode,
    kTVMFFISEqHashKindFreeVar,       kTVMFFISEqHashKindDAGNode,
    kTVMFFISEqHashKindConstTreeNode, kTVMFFISEqHashKindUniqueInstance,
} TVMFFISEqHashKind;

typedef TVM_FFI_C_ENUM_(TVMFFIDefRegionKind){
    kTVMFFIDefRegionKindNone,
    kTVMFFIDefRegionKindPattern,
    kTVMFFIDefRegionKindSimple,
} TVMFFIDefRegionKind;

typedef int (*TVMFFIFieldGetter)(void* address, TVMFFIAny* out);
typedef int (*TVMFFIFieldSetter)(void* address, const TVMFFIAny* value);
typedef int (*TVMFFIObjectCreator)(TVMFFIObjectHandle* out);

typedef struct {
  TVMFFIByteArray name, doc;
  TVMFFIByteArray metadata;  // a JSON object, or empty
  int64_t flags, size, alignment;
  int64_t offset;  // from the handle
  TVMFFIFieldGetter getter;
  void* setter;  // a TVMFFIFieldSetter, or a function object if the flags say so
  TVMFFIAny default_value_or_factory;
  int32_t field_static_type_index;  // a hint only
} TVMFFIFieldInfo;

typedef struct {
  TVMFFIByteArray name, doc, metadata;
  int64_t flags;
  TVMFFIAny method;
} TVMFFIMethodInfo;

typedef struct {
  TVMFFIByteArray doc;
  TVMFFIObjectCreator creator;  // makes a blank object; may be null
  int32_t total_size;
  TVMFFISEqHashKind structural_eq_hash_kind;
} TVMFFITypeMetadata;

// The entry of type t is data[t - begin_index] where that exists; None means absent.
typedef struct {
  const TVMFFIAny* data;
  int32_t size, begin_index;
} TVMFFITypeAttrColumn;

typedef struct TVMFFITypeInfo {
  int32_t type_index, type_depth;
  TVMFFIByteArray type_key;
  const struct TVMFFITypeInfo** type_ancestors;  // by depth, without the type itself
  uint64_t type_key_hash;
  int32_t num_fields, num_methods;  // the type's own, not its ancestors'
  const TVMFFIFieldInfo* fields;
  const TVMFFIMethodInfo* methods;
  const TVMFFITypeMetadata* metadata;  // may be null
} TVMFFITypeInfo;

// Returns the index of `key`, registering it if it is new. Pass a negative `fixed_index` to have
// one chosen, -1 as `parent` for a root, or -2 to get -2 back for an unknown key.
TVM_FFI_DLL int32_t TVMFFITypeGetOrAllocIndex(const TVMFFIByteArray* key, int32_t fixed_index,
                                              int32_t depth, int32_t child_slots,
                                              int32_t may_overflow, int32_t parent);
TVM_FFI_DLL int TVMFFITypeKeyToIndex(const TVMFFIByteArray* key, int32_t* out);
// The record never moves. An unknown index gives a record whose own index is -2.
TVM_FFI_DLL TVM_FFI_ATTRIBUTE_PURE const TVMFFITypeInfo* TVMFFIGetTypeInfo(int32_t type_index);
// Null if there is no such column. The record never moves, but its `data` may.
TVM_FFI_DLL const TVMFFITypeAttrColumn* TVMFFIGetTypeAttrColumn(const TVMFFIByteArray* name);

// These copy the texts and retain the values.
TVM_FFI_DLL int TVMFFITypeRegisterField(int32_t owner, const TVMFFIFieldInfo* field);
TVM_FFI_DLL int TVMFFITypeRegisterMethod(int32_t owner, const TVMFFIMethodInfo* method);
TVM_FFI_DLL int TVMFFITypeRegisterMetadata(int32_t owner, const TVMFFITypeMetadata* metadata);
// An entry can be set once. With kTVMFFINone as `owner`, only creates the column.
TVM_FFI_DLL int TVMFFITypeRegisterAttr(int32_t owner, const TVMFFIByteArray* name,
                                       const TVMFFIAny* value);
TVM_FFI_DLL int TVMFFIFunctionSetGlobalFromMethodInfo(const TVMFFIMethodInfo* function,
                                                      int replace);

// ---- One-time initialisation --------------------------------------------------------------------

// Fills a null `slot` by running `create`, once even under a race.
TVM_FFI_DLL int TVMFFIHandleInitOnce(void** slot, int (*create)(void** out));
// Empties `slot`, and passes what it held, if anything, to `destroy`.
TVM_FFI_DLL int TVMFFIHandleDeinitOnce(void** slot, int (*destroy)(void* held));

#undef TVM_FFI_C_ENUM_
#ifdef __cplusplus
}  // extern "C"

#define TVM_FFI_CELL_ACCESSOR_(Cell, Name)                                  \
  inline Cell* Name(TVMFFIObjectHandle object) {                            \
    return reinterpret_cast<Cell*>(static_cast<TVMFFIObject*>(object) + 1); \
  }
TVM_FFI_CELL_ACCESSOR_(TVMFFIByteArray, TVMFFIBytesGetByteArrayPtr)
TVM_FFI_CELL_ACCESSOR_(TVMFFIErrorCell, TVMFFIErrorGetCellPtr)
TVM_FFI_CELL_ACCESSOR_(TVMFFIFunctionCell, TVMFFIFunctionGetCellPtr)
TVM_FFI_CELL_ACCESSOR_(TVMFFIOpaqueObjectCell, TVMFFIOpaqueObjectGetCellPtr)
TVM_FFI_CELL_ACCESSOR_(TVMFFIShapeCell, TVMFFIShapeGetCellPtr)
TVM_FFI_CELL_ACCESSOR_(DLTensor, TVMFFITensorGetDLTensorPtr)
#undef TVM_FFI_CELL_ACCESSOR_

inline int32_t TVMFFIObjectGetTypeIndex(TVMFFIObjectHandle object) {
  return static_cast<const TVMFFIObject*>(object)->type_index;
}

inline TVMFFIByteArray TVMFFISmallBytesGetContentByteArray(const TVMFFIAny* small) {
  return {small->v_bytes, small->small_str_len};
}

inline DLDevice TVMFFIDLDeviceFromIntPair(int32_t type, int32_t id) {
  return {static_cast<DLDeviceType>(type), id};
}
#endif  // __cplusplus
#endif  // TVM_FFI_C_API_H_
