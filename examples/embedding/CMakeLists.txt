# A dialect of its own, lowered to `tile`: see docs/embedding.md.
cmake_minimum_required(VERSION 3.25)
project(Poly LANGUAGES C CXX)

if(NOT TARGET Tilewright::Compiler)
  find_package(Tilewright REQUIRED)
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# TableGen reads the directory's include paths, not a target's.
include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
include_directories(SYSTEM ${Tilewright_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
set(LLVM_TARGET_DEFINITIONS Poly.td)
mlir_tablegen(PolyDialect.h.inc -gen-dialect-decls -dialect=poly)
mlir_tablegen(PolyDialect.cpp.inc -gen-dialect-defs -dialect=poly)
mlir_tablegen(PolyOps.h.inc -gen-op-decls)
mlir_tablegen(PolyOps.cpp.inc -gen-op-defs)
mlir_tablegen(PolyPasses.h.inc -gen-pass-decls -name Poly)
add_public_tablegen_target(PolyIncGen)

# Both a library for poly-run, and a plug-in for kernel-opt.
add_library(Poly SHARED Poly.cpp PolyToTile.cpp)
add_dependencies(Poly PolyIncGen)
target_link_libraries(Poly PUBLIC Tilewright::TileDialect Tilewright::Passes)

add_executable(poly-run poly-run.cpp)
target_link_libraries(poly-run PRIVATE Poly Tilewright::Compiler)

configure_file(test/lit.site.cfg.py.in test/lit.site.cfg.py @ONLY)
add_custom_target(check-poly
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --verbose test
  DEPENDS poly-run USES_TERMINAL)
