# Compiler settings, and the functions that declare Tilewright's libraries.

find_package(MLIR 22.1 REQUIRED CONFIG HINTS ${TILEWRIGHT_LLVM_PREFIX}/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  # Assertions stay on. Compile time is spent in LLVM's libraries, so -O2 would buy little.
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(-fuse-ld=lld LINKER:--build-id) # The disk cache keys on build IDs.
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
include(TilewrightSanitize)
include(TilewrightLinkLLVM)

# So that ccache serves one clone from another's work, nothing that it hashes may hold the clone's
# path. It reads a stand-in rather than the precompiled header, and CMake's -include is dropped.
set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)

# Precompiles `header`, a file of this folder that includes none of ours, with `target`'s flags.
function(tilewright_precompile target header)
  set(header ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${header})
  target_precompile_headers(${target} PRIVATE ${header})
  configure_file(${header} CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum COPYONLY)
endfunction()

add_library(TilewrightPrecompiled OBJECT ${CMAKE_CURRENT_LIST_DIR}/Precompiled.cpp)
tilewright_precompile(TilewrightPrecompiled Precompiled.h)

# Gives `target` the precompiled header of MLIR.
function(tilewright_use_mlir target)
  target_precompile_headers(${target} REUSE_FROM TilewrightPrecompiled)
  # The header was built with -fPIC, and CMake would give an executable -fPIE.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

# tilewright_library(Name [NO_MLIR] [PRIVATE] SOURCES ... [DEPENDS tablegen-targets] [LINKS parts])
# Declares a part of the compiler's shared library or, with PRIVATE, of the tools.
function(tilewright_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "NO_MLIR;PRIVATE" "" "SOURCES;DEPENDS;LINKS")
  add_library(Tilewright${name} STATIC ${ARG_SOURCES})
  add_library(Tilewright::${name} ALIAS Tilewright${name})
  target_link_libraries(Tilewright${name} PUBLIC ${ARG_LINKS})
  if(NOT ARG_NO_MLIR)
    tilewright_use_mlir(Tilewright${name})
  endif()
  if(NOT ARG_PRIVATE)
    set_property(GLOBAL APPEND PROPERTY TILEWRIGHT_PARTS ${name})
  endif()
  if(ARG_DEPENDS)
    add_dependencies(Tilewright${name} ${ARG_DEPENDS})
  endif()
endfunction()
