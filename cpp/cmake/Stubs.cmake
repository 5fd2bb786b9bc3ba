# Functions that run the stub generator as part of a build.

option(TVM_FFI_CHECK_STUBS "Fail the build if the stubs are out of date, and write none" OFF)

# tvm_ffi_generate_stubs(<target> OUT <folder>
#   [PACKAGE <name>] [PREFIXES <prefix>...] [IMPORTS <module>...] [LIB_DIR <folder>]
#   [CONFIG <pyproject.toml>] [PORTABLE] [OPTIONS <argument>...])
#
# Adds the target <target>_stubs, which runs `python -m tvm_ffi.stub.gen` after each build.
# LIB_DIR is where the library will be installed, relative to the import root.
function(tvm_ffi_generate_stubs target)
  cmake_parse_arguments(
    PARSE_ARGV 1 arg "PORTABLE" "OUT;PACKAGE;LIB_DIR;CONFIG" "PREFIXES;IMPORTS;OPTIONS")
  _tvm_ffi_check_call(tvm_ffi_generate_stubs "${target}")
  if(NOT DEFINED arg_OUT)
    message(FATAL_ERROR "tvm_ffi_generate_stubs(${target}): OUT must name the folder to write")
  endif()

  list(TRANSFORM arg_PREFIXES PREPEND "--prefix=")
  list(TRANSFORM arg_IMPORTS PREPEND "--import=")
  set(flags "--lib=$<TARGET_FILE:${target}>" "--out=${arg_OUT}" ${arg_PREFIXES} ${arg_IMPORTS})
  if(DEFINED arg_PACKAGE)
    list(APPEND flags "--package=${arg_PACKAGE}")
  endif()
  if(DEFINED arg_LIB_DIR)
    list(APPEND flags "--lib-dir=${arg_LIB_DIR}")
  endif()
  if(DEFINED arg_CONFIG)
    list(APPEND flags "--config=${arg_CONFIG}")
  endif()
  if(arg_PORTABLE)
    list(APPEND flags --portable)
  endif()
  if(TVM_FFI_CHECK_STUBS)
    list(APPEND flags --check)
  endif()

  # Not a post-build step: that would miss a stub edited or deleted while the library is current.
  _tvm_ffi_find_python(python)
  add_custom_target(
    ${target}_stubs ALL
    COMMAND "${python}" -m tvm_ffi.stub.gen ${flags} ${arg_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Stubs of ${target}"
    VERBATIM)
  add_dependencies(${target}_stubs ${target})
endfunction()

# Reads the STUB_* arguments that tvm_ffi_configure_target parsed.
function(_tvm_ffi_fill_blocks target)
  get_filename_component(folder "${arg_STUB_DIR}" ABSOLUTE)
  set(flags --dlls "$<TARGET_FILE:${target}>")
  if(DEFINED arg_STUB_TARGET)
    list(APPEND flags --target "${arg_STUB_TARGET}")
  endif()
  if(TVM_FFI_CHECK_STUBS)
    list(APPEND flags --check)
  elseif(arg_STUB_INIT)
    if(DEFINED arg_STUB_PKG)
      set(package "${arg_STUB_PKG}")
    elseif(DEFINED SKBUILD_PROJECT_NAME)
      set(package "${SKBUILD_PROJECT_NAME}")
    else()
      set(package "${target}")
    endif()
    if(NOT DEFINED arg_STUB_PREFIX)
      set(arg_STUB_PREFIX "${package}.")
    endif()
    list(APPEND flags --init-lib "${target}" --init-pypkg "${package}"
         --init-prefix "${arg_STUB_PREFIX}")
  endif()

  _tvm_ffi_find_python(python)
  add_custom_command(
    TARGET ${target} POST_BUILD
    COMMAND "${python}" -m tvm_ffi.stub.cli "${folder}" ${flags}
    COMMENT "Stubs of ${target}"
    VERBATIM)
endfunction()

function(_tvm_ffi_find_python result)
  if(NOT Python_EXECUTABLE AND Python3_EXECUTABLE)
    set(Python_EXECUTABLE "${Python3_EXECUTABLE}")
  elseif(NOT Python_EXECUTABLE)
    find_package(Python REQUIRED COMPONENTS Interpreter)
  endif()
  set(${result} "${Python_EXECUTABLE}" PARENT_SCOPE)
endfunction()
