# AddressSanitizer and UndefinedBehaviorSanitizer, for Tilewright and for the kernels it compiles.

option(TILEWRIGHT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(NOT TILEWRIGHT_SANITIZE)
  return()
endif()

# The runtime is shared, so that Python can preload it and kernels can bind to it.
execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT IS_ABSOLUTE "${sanitizer_runtime}")
  message(FATAL_ERROR "TILEWRIGHT_SANITIZE needs clang's runtime: install libclang-rt-22-dev")
endif()
cmake_path(GET sanitizer_runtime PARENT_PATH sanitizer_directory)

add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                    -fno-omit-frame-pointer -gline-tables-only)
add_link_options(-fsanitize=address,undefined -shared-libasan LINKER:-rpath,${sanitizer_directory})

set(TILEWRIGHT_TEST_LAUNCHER ${PROJECT_BINARY_DIR}/bin/sanitized)
configure_file(${CMAKE_CURRENT_LIST_DIR}/sanitized.in ${TILEWRIGHT_TEST_LAUNCHER} @ONLY)
