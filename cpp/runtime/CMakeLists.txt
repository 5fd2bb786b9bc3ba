file(GLOB sources CONFIGURE_DEPENDS */*.cc)
add_library(tvm_ffi SHARED ${sources})
target_include_directories(tvm_ffi PRIVATE .)
target_link_libraries(tvm_ffi PUBLIC tvm_ffi_header PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The runtime calls its own exports directly, and is never unloaded: its tables outlive everyone.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/platform/exports.map)
target_compile_options(tvm_ffi PRIVATE -fno-semantic-interposition)
target_link_options(tvm_ffi PRIVATE "LINKER:--version-script=${exports}"
                    LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(tvm_ffi PROPERTIES LINK_DEPENDS ${exports})

include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES backtrace)
set(CMAKE_REQUIRED_FLAGS "-shared -fPIC")
check_cxx_source_compiles("#include <backtrace.h>
int main() { return !backtrace_create_state(0, 0, 0, 0); }" TVM_FFI_HAS_LIBBACKTRACE)
if(TVM_FFI_HAS_LIBBACKTRACE)
  set_source_files_properties(platform/symbolizer.cc PROPERTIES COMPILE_DEFINITIONS
                              TVM_FFI_HAS_LIBBACKTRACE)
  target_link_libraries(tvm_ffi PRIVATE backtrace)
  target_link_options(tvm_ffi PRIVATE LINKER:--wrap=dl_iterate_phdr)
endif()

install(TARGETS tvm_ffi LIBRARY DESTINATION lib)
