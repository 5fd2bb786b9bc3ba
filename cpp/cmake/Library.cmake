# Functions that set up and install a library built on tvm_ffi.

# tvm_ffi_configure_target(<target>
#   [LINK_SHARED ON|OFF] [LINK_HEADER ON|OFF] [DEBUG_SYMBOL ON|OFF] [MSVC_FLAGS ON|OFF]
#   [STUB_DIR <folder> [STUB_TARGET <language>]
#    [STUB_INIT ON|OFF] [STUB_PKG <distribution>] [STUB_PREFIX <prefix>]])
#
# Links the target to tvm_ffi. With STUB_DIR, each build of it also fills the directive blocks
# under that folder. DEBUG_SYMBOL and MSVC_FLAGS concern macOS and Windows only.
function(tvm_ffi_configure_target target)
  set(switches LINK_SHARED LINK_HEADER DEBUG_SYMBOL MSVC_FLAGS)
  cmake_parse_arguments(
    PARSE_ARGV 1 arg "" "${switches};STUB_DIR;STUB_INIT;STUB_PKG;STUB_PREFIX;STUB_TARGET" "")
  _tvm_ffi_check_call(tvm_ffi_configure_target "${target}")
  if(arg_STUB_INIT AND NOT DEFINED arg_STUB_DIR)
    message(FATAL_ERROR "tvm_ffi_configure_target(${target}): STUB_INIT needs STUB_DIR")
  endif()
  if(NOT arg_STUB_INIT AND (DEFINED arg_STUB_PKG OR DEFINED arg_STUB_PREFIX))
    message(FATAL_ERROR
            "tvm_ffi_configure_target(${target}): STUB_PKG and STUB_PREFIX need STUB_INIT ON")
  endif()

  if(arg_LINK_HEADER OR NOT DEFINED arg_LINK_HEADER)
    target_link_libraries(${target} PRIVATE tvm_ffi::header)
  endif()
  if(arg_LINK_SHARED OR NOT DEFINED arg_LINK_SHARED)
    target_link_libraries(${target} PRIVATE tvm_ffi::shared)
  endif()
  tvm_ffi_add_prefix_map(${target} "${CMAKE_CURRENT_SOURCE_DIR}")
  if(DEFINED arg_STUB_DIR)
    _tvm_ffi_fill_blocks(${target})
  endif()
endfunction()

# tvm_ffi_install(<target> [DESTINATION <folder>])
#
# Installs the library into the folder. Without one, the project's own install(TARGETS) decides.
function(tvm_ffi_install target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESTINATION" "")
  _tvm_ffi_check_call(tvm_ffi_install "${target}")
  if(DEFINED arg_DESTINATION)
    install(TARGETS ${target} DESTINATION "${arg_DESTINATION}")
  endif()
endfunction()

# tvm_ffi_add_target_from_obj(<name> <object library>)
#
# Makes <name>_static and <name>_shared from the objects, and <name>_testing, a shared library to
# which the project may add sources. All three go to `lib` in the build folder.
function(tvm_ffi_add_target_from_obj name objects)
  set(nothing "${CMAKE_CURRENT_BINARY_DIR}/${name}_testing_empty.cc")
  file(CONFIGURE OUTPUT "${nothing}" CONTENT "")
  add_library(${name}_static STATIC $<TARGET_OBJECTS:${objects}>)
  add_library(${name}_shared SHARED $<TARGET_OBJECTS:${objects}>)
  add_library(${name}_testing SHARED "${nothing}")
  set_target_properties(${name}_shared PROPERTIES OUTPUT_NAME ${name})
  set_target_properties(${name}_static ${name}_shared ${name}_testing PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib"
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
endfunction()

# Makes error messages and debug information name files relative to `folder`.
function(tvm_ffi_add_prefix_map target folder)
  set(applies "$<OR:$<COMPILE_LANG_AND_ID:C,GNU,Clang>,$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>>")
  target_compile_options(${target} PRIVATE "$<${applies}:-ffile-prefix-map=${folder}/=>")
endfunction()

# Keeps the symbols of static libraries out of what the target exports.
function(tvm_ffi_hide_static_linked_lib_symbols target)
  target_link_options(${target} PRIVATE "LINKER:--exclude-libs,ALL")
endfunction()

# Portable projects call these two on every platform. Linux needs neither.
function(tvm_ffi_add_apple_dsymutil target)
endfunction()

function(tvm_ffi_add_msvc_flags target)
endfunction()

# Reads the caller's parsed arguments, whose prefix is `arg`.
function(_tvm_ffi_check_call caller target)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "${caller}: '${target}' is not a target")
  endif()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    message(FATAL_ERROR "${caller}(${target}): unknown arguments: ${unknown}")
  endif()
endfunction()
