// Pins every size, offset and number that prebuilt clients have compiled in. It only has to
// compile.
#include <tvm/ffi/big_int.h>
#include <tvm/ffi/enum.h>
#include <tvm/ffi/extra/module.h>
#include <tvm/ffi/extra/structural_key.h>
#include <tvm/ffi/extra/structural_mutate.h>
#include <tvm/ffi/extra/structural_visit.h>
#include <tvm/ffi/extra/visit_error_context.h>
#include <tvm/ffi/tvm_ffi.h>

using namespace tvm::ffi;
using namespace tvm::ffi::reflection;

#define SIZE(bytes, ...) static_assert(sizeof(__VA_ARGS__) == bytes)
#define LAYOUT(Type, bytes, alignment) \
  static_assert(sizeof(Type) == bytes && alignof(Type) == alignment)
#define FIELD(Type, name, offset, bytes) \
  static_assert(offsetof(Type, name) == offset && sizeof(Type::name) == bytes)
// A member of a cell, which follows the header.
#define CELL(Cell, name, offset, bytes) FIELD(Cell, name, offset - sizeof(TVMFFIObject), bytes)
#define NUMBER(name, value) static_assert(static_cast<int>(name) == value)

LAYOUT(TVMFFIVersion, 12, 4);
FIELD(TVMFFIVersion, major, 0, 4);
FIELD(TVMFFIVersion, minor, 4, 4);
FIELD(TVMFFIVersion, patch, 8, 4);

LAYOUT(TVMFFIObject, 24, 8);
FIELD(TVMFFIObject, combined_ref_count, 0, 8);
FIELD(TVMFFIObject, type_index, 8, 4);
FIELD(TVMFFIObject, __padding, 12, 4);
FIELD(TVMFFIObject, deleter, 16, 8);

LAYOUT(TVMFFIAny, 16, 8);
FIELD(TVMFFIAny, type_index, 0, 4);
FIELD(TVMFFIAny, zero_padding, 4, 4);
FIELD(TVMFFIAny, small_str_len, 4, 4);
FIELD(TVMFFIAny, v_int64, 8, 8);
FIELD(TVMFFIAny, v_float64, 8, 8);
FIELD(TVMFFIAny, v_ptr, 8, 8);
FIELD(TVMFFIAny, v_c_str, 8, 8);
FIELD(TVMFFIAny, v_obj, 8, 8);
FIELD(TVMFFIAny, v_dtype, 8, 4);
FIELD(TVMFFIAny, v_device, 8, 8);
FIELD(TVMFFIAny, v_bytes, 8, 8);
FIELD(TVMFFIAny, v_uint64, 8, 8);

LAYOUT(TVMFFIByteArray, 16, 8);
FIELD(TVMFFIByteArray, data, 0, 8);
FIELD(TVMFFIByteArray, size, 8, 8);

LAYOUT(TVMFFIShapeCell, 16, 8);
FIELD(TVMFFIShapeCell, data, 0, 8);
FIELD(TVMFFIShapeCell, size, 8, 8);

LAYOUT(TVMFFISeqCell, 32, 8);
FIELD(TVMFFISeqCell, data, 0, 8);
FIELD(TVMFFISeqCell, size, 8, 8);
FIELD(TVMFFISeqCell, capacity, 16, 8);
FIELD(TVMFFISeqCell, data_deleter, 24, 8);

LAYOUT(TVMFFIErrorCell, 72, 8);
FIELD(TVMFFIErrorCell, kind, 0, 16);
FIELD(TVMFFIErrorCell, message, 16, 16);
FIELD(TVMFFIErrorCell, backtrace, 32, 16);
FIELD(TVMFFIErrorCell, update_backtrace, 48, 8);
FIELD(TVMFFIErrorCell, cause_chain, 56, 8);
FIELD(TVMFFIErrorCell, extra_context, 64, 8);

LAYOUT(TVMFFIFunctionCell, 16, 8);
FIELD(TVMFFIFunctionCell, safe_call, 0, 8);
FIELD(TVMFFIFunctionCell, cpp_call, 8, 8);

LAYOUT(TVMFFIOpaqueObjectCell, 8, 8);
FIELD(TVMFFIOpaqueObjectCell, handle, 0, 8);

LAYOUT(TVMFFIObjectAllocHeader, 8, 8);
FIELD(TVMFFIObjectAllocHeader, delete_space, 0, 8);

LAYOUT(TVMFFICustomAllocator, 16, 8);
FIELD(TVMFFICustomAllocator, allocate, 0, 8);
FIELD(TVMFFICustomAllocator, context, 8, 8);

LAYOUT(TVMFFIFieldInfo, 120, 8);
FIELD(TVMFFIFieldInfo, name, 0, 16);
FIELD(TVMFFIFieldInfo, doc, 16, 16);
FIELD(TVMFFIFieldInfo, metadata, 32, 16);
FIELD(TVMFFIFieldInfo, flags, 48, 8);
FIELD(TVMFFIFieldInfo, size, 56, 8);
FIELD(TVMFFIFieldInfo, alignment, 64, 8);
FIELD(TVMFFIFieldInfo, offset, 72, 8);
FIELD(TVMFFIFieldInfo, getter, 80, 8);
FIELD(TVMFFIFieldInfo, setter, 88, 8);
FIELD(TVMFFIFieldInfo, default_value_or_factory, 96, 16);
FIELD(TVMFFIFieldInfo, field_static_type_index, 112, 4);

LAYOUT(TVMFFIMethodInfo, 72, 8);
FIELD(TVMFFIMethodInfo, name, 0, 16);
FIELD(TVMFFIMethodInfo, doc, 16, 16);
FIELD(TVMFFIMethodInfo, metadata, 32, 16);
FIELD(TVMFFIMethodInfo, flags, 48, 8);
FIELD(TVMFFIMethodInfo, method, 56, 16);

LAYOUT(TVMFFITypeMetadata, 32, 8);
FIELD(TVMFFITypeMetadata, doc, 0, 16);
FIELD(TVMFFITypeMetadata, creator, 16, 8);
FIELD(TVMFFITypeMetadata, total_size, 24, 4);
FIELD(TVMFFITypeMetadata, structural_eq_hash_kind, 28, 4);

LAYOUT(TVMFFITypeAttrColumn, 16, 8);
FIELD(TVMFFITypeAttrColumn, data, 0, 8);
FIELD(TVMFFITypeAttrColumn, size, 8, 4);
FIELD(TVMFFITypeAttrColumn, begin_index, 12, 4);

LAYOUT(TVMFFITypeInfo, 72, 8);
FIELD(TVMFFITypeInfo, type_index, 0, 4);
FIELD(TVMFFITypeInfo, type_depth, 4, 4);
FIELD(TVMFFITypeInfo, type_key, 8, 16);
FIELD(TVMFFITypeInfo, type_ancestors, 24, 8);
FIELD(TVMFFITypeInfo, type_key_hash, 32, 8);
FIELD(TVMFFITypeInfo, num_fields, 40, 4);
FIELD(TVMFFITypeInfo, num_methods, 44, 4);
FIELD(TVMFFITypeInfo, fields, 48, 8);
FIELD(TVMFFITypeInfo, methods, 56, 8);
FIELD(TVMFFITypeInfo, metadata, 64, 8);

LAYOUT(DLDevice, 8, 4);
FIELD(DLDevice, device_type, 0, 4);
FIELD(DLDevice, device_id, 4, 4);

LAYOUT(DLDataType, 4, 2);
FIELD(DLDataType, code, 0, 1);
FIELD(DLDataType, bits, 1, 1);
FIELD(DLDataType, lanes, 2, 2);

LAYOUT(DLTensor, 48, 8);
FIELD(DLTensor, data, 0, 8);
FIELD(DLTensor, device, 8, 8);
FIELD(DLTensor, ndim, 16, 4);
FIELD(DLTensor, dtype, 20, 4);
FIELD(DLTensor, shape, 24, 8);
FIELD(DLTensor, strides, 32, 8);
FIELD(DLTensor, byte_offset, 40, 8);

LAYOUT(DLManagedTensor, 64, 8);
FIELD(DLManagedTensor, dl_tensor, 0, 48);
FIELD(DLManagedTensor, manager_ctx, 48, 8);
FIELD(DLManagedTensor, deleter, 56, 8);

LAYOUT(DLPackVersion, 8, 4);
FIELD(DLPackVersion, major, 0, 4);
FIELD(DLPackVersion, minor, 4, 4);

LAYOUT(DLManagedTensorVersioned, 80, 8);
FIELD(DLManagedTensorVersioned, version, 0, 8);
FIELD(DLManagedTensorVersioned, manager_ctx, 8, 8);
FIELD(DLManagedTensorVersioned, deleter, 16, 8);
FIELD(DLManagedTensorVersioned, flags, 24, 8);
FIELD(DLManagedTensorVersioned, dl_tensor, 32, 48);

LAYOUT(DLPackExchangeAPIHeader, 16, 8);
FIELD(DLPackExchangeAPIHeader, version, 0, 8);
FIELD(DLPackExchangeAPIHeader, prev_api, 8, 8);

LAYOUT(DLPackExchangeAPI, 56, 8);
FIELD(DLPackExchangeAPI, header, 0, 16);
FIELD(DLPackExchangeAPI, managed_tensor_allocator, 16, 8);
FIELD(DLPackExchangeAPI, managed_tensor_from_py_object_no_sync, 24, 8);
FIELD(DLPackExchangeAPI, managed_tensor_to_py_object_no_sync, 32, 8);
FIELD(DLPackExchangeAPI, dltensor_from_py_object_no_sync, 40, 8);
FIELD(DLPackExchangeAPI, current_work_stream, 48, 8);

NUMBER(kTVMFFIAny, -1);
NUMBER(kTVMFFINone, 0);
NUMBER(kTVMFFIInt, 1);
NUMBER(kTVMFFIBool, 2);
NUMBER(kTVMFFIFloat, 3);
NUMBER(kTVMFFIOpaquePtr, 4);
NUMBER(kTVMFFIDataType, 5);
NUMBER(kTVMFFIDevice, 6);
NUMBER(kTVMFFIDLTensorPtr, 7);
NUMBER(kTVMFFIRawStr, 8);
NUMBER(kTVMFFIByteArrayPtr, 9);
NUMBER(kTVMFFIObjectRValueRef, 10);
NUMBER(kTVMFFISmallStr, 11);
NUMBER(kTVMFFISmallBytes, 12);
NUMBER(kTVMFFIUnchanged, 13);
NUMBER(kTVMFFIStaticObjectBegin, 64);
NUMBER(kTVMFFIObject, 64);
NUMBER(kTVMFFIStr, 65);
NUMBER(kTVMFFIBytes, 66);
NUMBER(kTVMFFIError, 67);
NUMBER(kTVMFFIFunction, 68);
NUMBER(kTVMFFIShape, 69);
NUMBER(kTVMFFITensor, 70);
NUMBER(kTVMFFIArray, 71);
NUMBER(kTVMFFIMap, 72);
NUMBER(kTVMFFIModule, 73);
NUMBER(kTVMFFIOpaquePyObject, 74);
NUMBER(kTVMFFIList, 75);
NUMBER(kTVMFFIDict, 76);
NUMBER(kTVMFFIVisitInterrupt, 77);
NUMBER(kTVMFFIBigInt, 78);
NUMBER(kTVMFFIStaticObjectEnd, 79);
NUMBER(kTVMFFIDynObjectBegin, 128);

NUMBER(kTVMFFIObjectDeleterFlagBitMaskStrong, 1);
NUMBER(kTVMFFIObjectDeleterFlagBitMaskWeak, 2);
NUMBER(kTVMFFIObjectDeleterFlagBitMaskBoth, 3);

NUMBER(kTVMFFIBacktraceUpdateModeReplace, 0);
NUMBER(kTVMFFIBacktraceUpdateModeAppend, 1);

NUMBER(kTVMFFIFieldFlagBitMaskWritable, 1);
NUMBER(kTVMFFIFieldFlagBitMaskHasDefault, 2);
NUMBER(kTVMFFIFieldFlagBitMaskIsStaticMethod, 4);
NUMBER(kTVMFFIFieldFlagBitMaskSEqHashIgnore, 8);
NUMBER(kTVMFFIFieldFlagBitMaskSEqHashDefPattern, 16);
NUMBER(kTVMFFIFieldFlagBitMaskDefaultFromFactory, 32);
NUMBER(kTVMFFIFieldFlagBitMaskReprOff, 64);
NUMBER(kTVMFFIFieldFlagBitMaskCompareOff, 128);
NUMBER(kTVMFFIFieldFlagBitMaskHashOff, 256);
NUMBER(kTVMFFIFieldFlagBitMaskInitOff, 512);
NUMBER(kTVMFFIFieldFlagBitMaskKwOnly, 1024);
NUMBER(kTVMFFIFieldFlagBitSetterIsFunctionObj, 2048);
NUMBER(kTVMFFIFieldFlagBitMaskSEqHashDefSimple, 4096);

NUMBER(kTVMFFISEqHashKindUnsupported, 0);
NUMBER(kTVMFFISEqHashKindTreeNode, 1);
NUMBER(kTVMFFISEqHashKindFreeVar, 2);
NUMBER(kTVMFFISEqHashKindDAGNode, 3);
NUMBER(kTVMFFISEqHashKindConstTreeNode, 4);
NUMBER(kTVMFFISEqHashKindUniqueInstance, 5);

NUMBER(kTVMFFIDefRegionKindNone, 0);
NUMBER(kTVMFFIDefRegionKindPattern, 1);
NUMBER(kTVMFFIDefRegionKindSimple, 2);

NUMBER(kDLCPU, 1);
NUMBER(kDLCUDA, 2);
NUMBER(kDLCUDAHost, 3);
NUMBER(kDLOpenCL, 4);
NUMBER(kDLVulkan, 7);
NUMBER(kDLMetal, 8);
NUMBER(kDLVPI, 9);
NUMBER(kDLROCM, 10);
NUMBER(kDLROCMHost, 11);
NUMBER(kDLExtDev, 12);
NUMBER(kDLCUDAManaged, 13);
NUMBER(kDLOneAPI, 14);
NUMBER(kDLWebGPU, 15);
NUMBER(kDLHexagon, 16);
NUMBER(kDLMAIA, 17);
NUMBER(kDLTrn, 18);
NUMBER(kDLTPU, 19);
NUMBER(kDLTPUHost, 20);
NUMBER(kDLAscend, 21);

NUMBER(kDLInt, 0);
NUMBER(kDLUInt, 1);
NUMBER(kDLFloat, 2);
NUMBER(kDLOpaqueHandle, 3);
NUMBER(kDLBfloat, 4);
NUMBER(kDLComplex, 5);
NUMBER(kDLBool, 6);
NUMBER(kDLFloat8_e3m4, 7);
NUMBER(kDLFloat8_e4m3, 8);
NUMBER(kDLFloat8_e4m3b11fnuz, 9);
NUMBER(kDLFloat8_e4m3fn, 10);
NUMBER(kDLFloat8_e4m3fnuz, 11);
NUMBER(kDLFloat8_e5m2, 12);
NUMBER(kDLFloat8_e5m2fnuz, 13);
NUMBER(kDLFloat8_e8m0fnu, 14);
NUMBER(kDLFloat6_e2m3fn, 15);
NUMBER(kDLFloat6_e3m2fn, 16);
NUMBER(kDLFloat4_e2m1fn, 17);
NUMBER(kDLBcomplex, 18);

NUMBER(AccessKind::kAttr, 0);
NUMBER(AccessKind::kArrayItem, 1);
NUMBER(AccessKind::kMapItem, 2);
NUMBER(AccessKind::kAttrMissing, 3);
NUMBER(AccessKind::kArrayItemMissing, 4);
NUMBER(AccessKind::kMapItemMissing, 5);

NUMBER(WalkOrder::kPreOrder, 0);
NUMBER(WalkOrder::kPostOrder, 1);

NUMBER(InplaceMode::kDisallow, 0);
NUMBER(InplaceMode::kAllow, 1);

NUMBER(Module::kBinarySerializable, 1);
NUMBER(Module::kRunnable, 2);
NUMBER(Module::kCompilationExportable, 4);

SIZE(16, Any);
SIZE(16, AnyView);
SIZE(8, ObjectRef);
SIZE(16, String);
SIZE(16, Bytes);
SIZE(8, Function);
SIZE(8, Module);
SIZE(8, Array<Any>);
SIZE(8, Map<Any, Any>);
SIZE(16, Optional<int>);
SIZE(16, Optional<String>);
SIZE(8, Optional<Function>);
SIZE(8, Optional<ObjectRef>);
SIZE(8, Optional<Array<Any>>);
SIZE(16, Variant<int, String>);
SIZE(16, Variant<Function, Module>);
SIZE(8, Tuple<int, int>);
SIZE(8, TypedFunction<void()>);
SIZE(16, Expected<int>);
SIZE(16, BigInt);
SIZE(16, Error);
SIZE(8, Shape);
SIZE(8, Tensor);
SIZE(48, TensorView);
static_assert(std::is_trivially_copyable_v<AnyView> && std::is_trivially_copyable_v<TensorView>);
static_assert(!std::is_trivially_copyable_v<Any> && !std::is_trivially_copyable_v<String>);

// Objects, counted from the handle.
SIZE(24, Object);
SIZE(96, ErrorObj);
SIZE(40, FunctionObj);
SIZE(40, ShapeObj);
SIZE(72, TensorObj);
SIZE(56, ArrayObj);
SIZE(56, ListObj);
FIELD(SeqBaseObj, cell_, 24, 32);
FIELD(ErrorObj, kind, 24, 16);
FIELD(FunctionObj, safe_call, 24, 8);
FIELD(ShapeObj, data, 24, 8);
FIELD(TensorObj, data, 24, 8);

SIZE(80 - 24, impl::Table);
CELL(impl::Table, data, 24, 8);
CELL(impl::Table, size, 32, 8);
CELL(impl::Table, slots, 40, 8);
CELL(impl::Table, data_deleter, 48, 8);
CELL(impl::Table, shift, 56, 4);
CELL(impl::Table, first, 64, 8);
CELL(impl::Table, last, 72, 8);
SIZE(32, impl::TableEntry);
SIZE(48, impl::DenseEntry);
FIELD(impl::DenseEntry, value, 16, 16);
FIELD(impl::DenseEntry, prev, 32, 8);
FIELD(impl::DenseEntry, next, 40, 8);
SIZE(784, impl::DenseBlock);
FIELD(impl::DenseBlock, entries, 16, 768);

SIZE(48, AccessStepObj);
FIELD(AccessStepObj, kind, 24, 4);
FIELD(AccessStepObj, key, 32, 16);
SIZE(48, AccessPathObj);
FIELD(AccessPathObj, parent, 24, 8);
FIELD(AccessPathObj, step, 32, 8);
FIELD(AccessPathObj, depth, 40, 4);
SIZE(48, EnumObj);
FIELD(EnumObj, _int_index, 24, 8);
FIELD(EnumObj, _str_index, 32, 16);
SIZE(48, EnumStateObj);
FIELD(EnumStateObj, entries, 24, 8);
FIELD(EnumStateObj, indexes, 32, 8);
FIELD(EnumStateObj, attrs, 40, 8);
SIZE(48, StructuralKeyObj);
FIELD(StructuralKeyObj, key, 24, 16);
FIELD(StructuralKeyObj, hash_i64, 40, 8);
SIZE(40, VisitInterruptObj);
FIELD(VisitInterruptObj, value, 24, 16);
SIZE(40, StructuralVisitorObj);
FIELD(StructuralVisitorObj, vtable_, 24, 8);
FIELD(StructuralVisitorObj, def_region_mode_, 32, 4);
SIZE(40, StructuralMutatorObj);
FIELD(StructuralMutatorObj, vtable_, 24, 8);
FIELD(StructuralMutatorObj, def_region_mode_, 32, 4);
SIZE(8, StructuralVisitorVTable);
SIZE(32, StructuralMutatorVTable);
FIELD(StructuralMutatorVTable, mutate, 0, 8);
FIELD(StructuralMutatorVTable, maybe_inplace_mutate, 8, 8);
FIELD(StructuralMutatorVTable, var_remap_get, 16, 8);
FIELD(StructuralMutatorVTable, var_remap_set, 24, 8);
SIZE(40, VisitErrorContextObj);
FIELD(VisitErrorContextObj, reverse_visit_pattern, 24, 8);
FIELD(VisitErrorContextObj, prev_error_context, 32, 8);

// These two start with a table of virtual functions, and are counted from there.
SIZE(48, ModuleObj);
FIELD(ModuleObj, header_, 8, 24);
FIELD(ModuleObj, imports_, 32, 8);
FIELD(ModuleObj, lookup_cache_, 40, 8);
FIELD(Error, data_, 8, 8);
static_assert(!std::has_virtual_destructor_v<ModuleObj>);
