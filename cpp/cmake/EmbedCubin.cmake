# Compiles CUDA kernels to images, and embeds images for TVM_FFI_EMBED_CUBIN. See docs/gpu.md.

# At build time this file is also the script that copies an image, or writes its definition.
if(CMAKE_SCRIPT_MODE_FILE AND DEFINED COPY)
  get_filename_component(folder "${IMAGE}" DIRECTORY)
  get_filename_component(name "${COPY}" NAME)
  configure_file("${IMAGE}" "${folder}/${name}" COPYONLY)
  configure_file("${IMAGE}" "${COPY}" COPYONLY)
  return()
elseif(CMAKE_SCRIPT_MODE_FILE AND DEFINED IMAGE)
  file(SIZE "${IMAGE}" size)
  if(size EQUAL 0)
    message(FATAL_ERROR "tvm_ffi_embed_bin_into: ${IMAGE} is empty")
  endif()
  # The digest makes the source change with the image, which compiler caches cannot see.
  file(SHA256 "${IMAGE}" digest)
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" quoted "${IMAGE}")
  file(WRITE "${SOURCE}" "__asm__(R\"asm(
/* ${digest} */
.pushsection .rodata
.globl ${SYMBOL}, ${SYMBOL}_end
.hidden ${SYMBOL}, ${SYMBOL}_end
.balign 16
${SYMBOL}:
.incbin \"${quoted}\"
${SYMBOL}_end:
.popsection
)asm\");
")
  return()
endif()

function(_tvm_ffi_add_image kind target)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "CUDA" "")
  if(NOT arg_CUDA OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "add_tvm_ffi_${kind}: CUDA source is required, and only one: "
                        "add_tvm_ffi_${kind}(<target> CUDA <source>)")
  endif()
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    message(FATAL_ERROR "add_tvm_ffi_${kind}: call enable_language(CUDA) first")
  endif()
  add_library(${target} OBJECT "${arg_CUDA}")
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--${kind}>)

  get_filename_component(stem "${arg_CUDA}" NAME_WE)
  add_custom_target(${target}_bin ALL
    COMMAND "${CMAKE_COMMAND}" "-DIMAGE=$<TARGET_OBJECTS:${target}>"
            "-DCOPY=${CMAKE_CURRENT_BINARY_DIR}/${stem}.${kind}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  add_dependencies(${target}_bin ${target})
endfunction()

# add_tvm_ffi_cubin(<target> CUDA <source>)
#
# Adds an object library whose one object is a CUBIN. The target <target>_bin copies it to
# <stem of source>.cubin, in the current binary directory and beside the object.
function(add_tvm_ffi_cubin target)
  _tvm_ffi_add_image(cubin ${target} ${ARGN})
  # A plain number asks for PTX as well, which a CUBIN cannot hold.
  if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+[af]?$")
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES}-real)
  endif()
endfunction()

# add_tvm_ffi_fatbin(<target> CUDA <source>)
#
# The same for a fat binary, <stem of source>.fatbin, which covers all of CUDA_ARCHITECTURES.
function(add_tvm_ffi_fatbin target)
  _tvm_ffi_add_image(fatbin ${target} ${ARGN})
endfunction()

# tvm_ffi_embed_bin_into(<target> SYMBOL <name> BIN <file, or a target added above>)
#
# Gives <target> the image that its sources declare with TVM_FFI_EMBED_CUBIN(<name>).
function(tvm_ffi_embed_bin_into target)
  # INTERMEDIATE_FILE is accepted for projects written for Apache TVM FFI, and not needed.
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SYMBOL;BIN;INTERMEDIATE_FILE" "")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tvm_ffi_embed_bin_into: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_BIN)
    message(FATAL_ERROR "tvm_ffi_embed_bin_into: BIN is required")
  elseif(NOT "${arg_SYMBOL}" MATCHES "^[A-Za-z0-9_]+$")
    message(FATAL_ERROR "tvm_ffi_embed_bin_into: SYMBOL is required, "
                        "and may hold only letters, digits and underscores")
  endif()

  set(producer "")
  if(TARGET "${arg_BIN}")
    set(producer "${arg_BIN}")
    set(arg_BIN "$<TARGET_OBJECTS:${producer}>")
  elseif(arg_BIN MATCHES "^\\$<TARGET_OBJECTS:([^>]+)>$")
    set(producer "${CMAKE_MATCH_1}")
  elseif(NOT arg_BIN MATCHES "^\\$<")
    get_filename_component(arg_BIN "${arg_BIN}" ABSOLUTE)
  endif()

  # Archives that use one name for different images may end up in one library.
  set(symbol "__tvm_ffi__cubin_${arg_SYMBOL}")
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    string(MAKE_C_IDENTIFIER "${symbol}_in_${target}" own)
    target_compile_definitions(${target} PRIVATE ${symbol}=${own} ${symbol}_end=${own}_end)
    set(symbol ${own})
  endif()

  set(step ${target}_embed_${arg_SYMBOL})
  if(CMAKE_CXX_COMPILER_LOADED)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${step}.cc")
  else()
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${step}.cu")
  endif()
  add_custom_command(OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DIMAGE=${arg_BIN}" "-DSOURCE=${source}" "-DSYMBOL=${symbol}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${arg_BIN}" ${producer}
    COMMENT "Embedding ${arg_SYMBOL} into ${target}"
    VERBATIM)
  add_custom_target(${step} DEPENDS "${source}")
  add_dependencies(${target} ${step})
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
endfunction()
