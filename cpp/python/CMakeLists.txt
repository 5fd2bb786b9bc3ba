find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

# Ask the interpreter, or CMake may pick a copy from outside the isolated build environment.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED PATHS "${nanobind_DIR}" NO_DEFAULT_PATH)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
nanobind_add_module(core FREE_THREADED NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS NB_DOMAIN tvm_ffi
                    ${sources})
target_link_libraries(core PRIVATE tvm_ffi tvm_ffi_header ${CMAKE_DL_LIBS})
target_include_directories(core PRIVATE .)
if(Python_VERSION VERSION_LESS 3.14)
  target_link_options(core PRIVATE LINKER:--wrap=__gxx_personality_v0)  # interpreter/thread_exit.cc
endif()
target_compile_options(core PRIVATE -fno-plt -fno-strict-aliasing)
set_target_properties(core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")

install(TARGETS core LIBRARY DESTINATION .)
