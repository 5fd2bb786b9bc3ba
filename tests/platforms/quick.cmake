# Compiles the project quickly, for a build that is only tested. The main build has no precompiled
# headers, so a missing include still shows there.
function(compile_quickly)
  if(NOT TVM_FFI_SANITIZE)
    target_compile_options(core PRIVATE -O0)
  endif()
  target_precompile_headers(core PRIVATE <interpreter/state.h> <algorithm> <tvm/ffi/impl/table.h>)
  target_precompile_headers(
    tvm_ffi PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<tvm/ffi/reflection/registry.h$<ANGLE-R>>")
endfunction()
cmake_language(DEFER CALL compile_quickly)
