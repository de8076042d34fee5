configure_file(lit.site.cfg.py.in ${PROJECT_BINARY_DIR}/test/lit.site.cfg.py @ONLY)
add_custom_target(check-lit
  COMMAND ${TILEWRIGHT_TEST_LAUNCHER}
          ${LLVM_TOOLS_BINARY_DIR}/lit --succinct --verbose ${PROJECT_BINARY_DIR}/test
  DEPENDS ir-fuzzer kernel-lsp-server kernel-opt kernel-run kernel-translate
  USES_TERMINAL)

add_subdirectory(cuda)
add_subdirectory(hip)
add_subdirectory(fuzz)

find_package(GTest CONFIG QUIET)
if(GTest_FOUND)
  add_subdirectory(unit EXCLUDE_FROM_ALL)
else()
  add_custom_target(check-unit
    COMMAND ${CMAKE_COMMAND} -E echo "Install GoogleTest (libgtest-dev), and run cmake again"
    COMMAND ${CMAKE_COMMAND} -E false)
endif()
