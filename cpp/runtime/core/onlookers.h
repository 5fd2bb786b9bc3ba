// Knows who may be using the fields of objects whose classes were defined in Python.
//
// The search for cycles reads such objects without owning them. The GIL keeps most threads out, but
// not a library's call or its own thread. So a thread without the GIL becomes an *onlooker* before
// it first gets at those fields, and stays one until it ends. It waits for a search that is
// running, and no search starts while another thread is an onlooker.
#ifndef TVM_FFI_RUNTIME_CORE_ONLOOKERS_H_
#define TVM_FFI_RUNTIME_CORE_ONLOOKERS_H_

namespace tvm::ffi::runtime {

// Says that a thread which is in Python keeps all others out. Otherwise each is an onlooker.
void TrustTheGil();

// To be called before the fields are reached, by an accessor or through the type's record.
void LookOn();

// A library that asks for such a type by name may have its layout compiled in, and so may read it
// on any thread unannounced.
void LookOnForGood();

// Needs Mutex::kCycles, and holds for as long as that is held.
bool OthersLookOn();

}  // namespace tvm::ffi::runtime

#endif  // TVM_FFI_RUNTIME_CORE_ONLOOKERS_H_
