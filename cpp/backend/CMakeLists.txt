# A library of its own, because Apache TVM exports the same names. The loader opens it with
# RTLD_LOCAL, so it never replaces TVM's; -Bsymbolic keeps TVM's from replacing it.
add_library(tvm_ffi_backend SHARED launch.cc run_once.cc symbols.cc thread_pool.cc workspace.cc
                                   workspace_pool.cc)
target_include_directories(tvm_ffi_backend PRIVATE ../runtime) # for platform/ alone
target_link_libraries(tvm_ffi_backend PRIVATE tvm_ffi tvm_ffi_header Threads::Threads)

# nodelete: the pool's threads and the thread-exit hook run this code until the process ends.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(tvm_ffi_backend PRIVATE "-Wl,--version-script=${exports}" -Wl,-Bsymbolic
                    -Wl,-z,nodelete)
set_target_properties(tvm_ffi_backend PROPERTIES LINK_DEPENDS ${exports})
install(TARGETS tvm_ffi_backend LIBRARY DESTINATION lib)
