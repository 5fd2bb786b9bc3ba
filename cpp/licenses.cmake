# The wheel's binaries hold code of other projects. This copies each one's licence into the wheel,
# from the release that was built in. NOTICE lists them.
set(licenses "${SKBUILD_METADATA_DIR}/licenses")

# For a project that ships its licence only as the comment at the top of a header.
function(install_license_of_header name header)
  file(READ "${header}" text)
  string(FIND "${text}" "*/" end)
  string(SUBSTRING "${text}" 0 ${end} text)
  if(NOT text MATCHES "Copyright")
    message(FATAL_ERROR "${header} does not start with the licence of ${name}")
  endif()
  file(WRITE "${PROJECT_BINARY_DIR}/licenses/${name}" "${text}*/\n")
  install(FILES "${PROJECT_BINARY_DIR}/licenses/${name}" DESTINATION "${licenses}/${name}"
          RENAME LICENSE)
endfunction()

if(TVM_FFI_HAS_LIBBACKTRACE)
  find_file(TVM_FFI_BACKTRACE_HEADER backtrace.h PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  install_license_of_header(libbacktrace "${TVM_FFI_BACKTRACE_HEADER}")
endif()

if(TVM_FFI_BUILD_PYTHON)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import importlib.metadata as m
for name in 'LICENSE', 'robin_map.h':
    print(next(f.locate() for f in m.files('nanobind') if f.name == name), end=';')"
    OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
  list(GET found 0 nanobind_license)
  list(GET found 1 robin_map_header)
  install(FILES "${nanobind_license}" DESTINATION "${licenses}/nanobind")
  install_license_of_header(robin-map "${robin_map_header}")
endif()
