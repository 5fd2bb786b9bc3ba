# Compiles the module quickly and unoptimised, which is enough to test it on another interpreter.
function(compile_the_module_quickly)
  target_compile_options(core PRIVATE -O0)
  target_precompile_headers(core PRIVATE <interpreter/state.h> <algorithm> <tvm/ffi/impl/table.h>)
endfunction()
cmake_language(DEFER CALL compile_the_module_quickly)
