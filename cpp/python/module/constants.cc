// The numbers of the C ABI that Python needs, so that it repeats none.
#include "interpreter/api.h"

namespace tvm::ffi::python {
namespace {

// Methods have their flag among those of fields.
enum class MethodFlag { kStatic = kTVMFFIFieldFlagBitMaskIsStaticMethod };

}  // namespace

void BindConstants(nb::module_& module) {
  nb::enum_<TVMFFIFieldFlagBitMask>(module, "FieldFlag", nb::is_arithmetic(), nb::is_flag(),
                                    "The bits of `FieldRecord.flags`.")
      .value("WRITABLE", kTVMFFIFieldFlagBitMaskWritable)
      .value("HAS_DEFAULT", kTVMFFIFieldFlagBitMaskHasDefault)
      .value("STRUCTURAL_IGNORE", kTVMFFIFieldFlagBitMaskSEqHashIgnore)
      .value("STRUCTURAL_DEF_PATTERN", kTVMFFIFieldFlagBitMaskSEqHashDefPattern)
      .value("STRUCTURAL_DEF_SIMPLE", kTVMFFIFieldFlagBitMaskSEqHashDefSimple)
      .value("DEFAULT_FROM_FACTORY", kTVMFFIFieldFlagBitMaskDefaultFromFactory)
      .value("REPR_OFF", kTVMFFIFieldFlagBitMaskReprOff)
      .value("COMPARE_OFF", kTVMFFIFieldFlagBitMaskCompareOff)
      .value("HASH_OFF", kTVMFFIFieldFlagBitMaskHashOff)
      .value("INIT_OFF", kTVMFFIFieldFlagBitMaskInitOff)
      .value("KW_ONLY", kTVMFFIFieldFlagBitMaskKwOnly)
      .value("SETTER_IS_FUNCTION", kTVMFFIFieldFlagBitSetterIsFunctionObj);
  nb::enum_<MethodFlag>(module, "MethodFlag", nb::is_arithmetic(), nb::is_flag(),
                        "The bits of `MethodRecord.flags`.")
      .value("STATIC", MethodFlag::kStatic);
  nb::enum_<TVMFFISEqHashKind>(module, "StructuralKind", nb::is_arithmetic(),
                               "The values of `TypeRecord.structural_kind`.")
      .value("UNSUPPORTED", kTVMFFISEqHashKindUnsupported)
      .value("TREE_NODE", kTVMFFISEqHashKindTreeNode)
      .value("FREE_VAR", kTVMFFISEqHashKindFreeVar)
      .value("DAG_NODE", kTVMFFISEqHashKindDAGNode)
      .value("CONST_TREE_NODE", kTVMFFISEqHashKindConstTreeNode)
      .value("UNIQUE_INSTANCE", kTVMFFISEqHashKindUniqueInstance);
  nb::enum_<TVMFFITypeIndex>(
      module, "TypeIndex", nb::is_arithmetic(),
      "The indices of the built-in types, and the first that is allocated at run time.")
      .value("ANY", kTVMFFIAny)
      .value("NONE", kTVMFFINone)
      .value("INT", kTVMFFIInt)
      .value("BOOL", kTVMFFIBool)
      .value("FLOAT", kTVMFFIFloat)
      .value("OPAQUE_PTR", kTVMFFIOpaquePtr)
      .value("DATA_TYPE", kTVMFFIDataType)
      .value("DEVICE", kTVMFFIDevice)
      .value("DL_TENSOR_PTR", kTVMFFIDLTensorPtr)
      .value("RAW_STR", kTVMFFIRawStr)
      .value("BYTE_ARRAY_PTR", kTVMFFIByteArrayPtr)
      .value("OBJECT_RVALUE_REF", kTVMFFIObjectRValueRef)
      .value("SMALL_STR", kTVMFFISmallStr)
      .value("SMALL_BYTES", kTVMFFISmallBytes)
      .value("UNCHANGED", kTVMFFIUnchanged)
      .value("OBJECT", kTVMFFIObject)
      .value("STR", kTVMFFIStr)
      .value("BYTES", kTVMFFIBytes)
      .value("ERROR", kTVMFFIError)
      .value("FUNCTION", kTVMFFIFunction)
      .value("SHAPE", kTVMFFIShape)
      .value("TENSOR", kTVMFFITensor)
      .value("ARRAY", kTVMFFIArray)
      .value("MAP", kTVMFFIMap)
      .value("MODULE", kTVMFFIModule)
      .value("OPAQUE_PY_OBJECT", kTVMFFIOpaquePyObject)
      .value("LIST", kTVMFFIList)
      .value("DICT", kTVMFFIDict)
      .value("VISIT_INTERRUPT", kTVMFFIVisitInterrupt)
      .value("BIG_INT", kTVMFFIBigInt)
      .value("DYN_OBJECT_BEGIN", kTVMFFIDynObjectBegin);
}

}  // namespace tvm::ffi::python
