# Finds LLVM 22 and selects its clang. MLIR's type IDs are looked up by a compiler-specific name,
# so with another compiler, traits of upstream ops silently read as absent.

find_program(TILEWRIGHT_LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND ${TILEWRIGHT_LLVM_CONFIG} --prefix OUTPUT_VARIABLE TILEWRIGHT_LLVM_PREFIX
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

set(CMAKE_C_COMPILER ${TILEWRIGHT_LLVM_PREFIX}/bin/clang CACHE FILEPATH "C compiler")
set(CMAKE_CXX_COMPILER ${TILEWRIGHT_LLVM_PREFIX}/bin/clang++ CACHE FILEPATH "C++ compiler")

find_program(TILEWRIGHT_CCACHE ccache)
if(TILEWRIGHT_CCACHE)
  # Without this sloppiness ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_CURRENT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_PCH_EXTSUM=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${TILEWRIGHT_CCACHE})
endif()
