# What the wheel puts beside the package, so that Python and the tools find it before Apache's.
# docs/install.md describes each file.
set(site "${SKBUILD_PLATLIB_DIR}")

# The first folder holds the package. Python 3.15 runs the .start file in place of the last line.
if(SKBUILD_STATE STREQUAL "editable")
  set(folders "${PROJECT_SOURCE_DIR}\n${CMAKE_CURRENT_SOURCE_DIR}/editable")
else()
  set(folders tvm_ffi_typed)
  install(FILES tvm_ffi.py DESTINATION "${site}")

  # Type checkers prefer a -stubs package to any other, even those that run no .pth file.
  set(typed FILES_MATCHING PATTERN *.py PATTERN *.pyi PATTERN py.typed
            REGEX "/(__pycache__|include|lib|share|stub)$" EXCLUDE)
  install(DIRECTORY ../tvm_ffi/ DESTINATION "${site}/tvm_ffi-stubs" ${typed})
  install(DIRECTORY ../stubgen/ DESTINATION "${site}/tvm_ffi-stubs/stub" ${typed})
endif()
set(pth "${CMAKE_CURRENT_BINARY_DIR}/tvm_ffi_typed.pth")
file(WRITE "${pth}" "${folders}\nimport _tvm_ffi_typed; _tvm_ffi_typed.activate()\n")

install(FILES "${pth}" tvm_ffi_typed.start DESTINATION "${site}")
install(DIRECTORY _tvm_ffi_typed DESTINATION "${site}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY cmake/ DESTINATION "${site}/tvm_ffi_typed")
