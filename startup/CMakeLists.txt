# What the wheel puts beside the package, so that Python and the tools find it before Apache's.
# docs/install.md describes each file.
set(site "${SKBUILD_PLATLIB_DIR}")

# The first folder holds the package.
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
  # mypy knows such a package by this file alone.
  install(FILES ../tvm_ffi/__init__.py DESTINATION "${site}/tvm_ffi-stubs" RENAME __init__.pyi)
endif()
# Python 3.18 is to run only .start files (PEP 829). Until then one would slow every start, since
# Python imports pkgutil to read it.
configure_file(tvm_ffi_typed.pth.in tvm_ffi_typed.pth @ONLY)

install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tvm_ffi_typed.pth" DESTINATION "${site}")
install(DIRECTORY _tvm_ffi_typed DESTINATION "${site}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY cmake/ DESTINATION "${site}/tvm_ffi_typed")
