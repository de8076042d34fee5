# How the compiler's library gets MLIR, LLVM and lld. A process must hold one copy of each.

option(TILEWRIGHT_STATIC_LLVM "Link MLIR and LLVM into the compiler's library, as the wheel does" OFF)
find_package(LLD REQUIRED CONFIG HINTS ${TILEWRIGHT_LLVM_PREFIX}/lib/cmake/lld NO_DEFAULT_PATH)

function(tilewright_link_llvm library)
  if(NOT TILEWRIGHT_STATIC_LLVM)
    target_link_libraries(${library} PUBLIC MLIR LLVM PRIVATE lldELF)
    return()
  endif()

  # By their files, since the imported targets of the archives depend on the shared libraries.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a
       ${LLVM_LIBRARY_DIR}/liblld*.a)
  # The tools and the bindings use these through the library. Hiding the rest lets most of it go.
  set(hidden ${archives})
  list(FILTER hidden EXCLUDE REGEX "/lib(LLVMSupport|MLIR(IR|Support|Pass|.*Parser|Bytecode.*|\
Rewrite|Transform(s|Utils)|.*Interfaces?|(Arith|Func|Math|SCF|UB)Dialect|OptLib|.*Lsp.*))\\.a$")
  list(TRANSFORM hidden REPLACE ".*/" "")
  list(JOIN hidden ":" hidden)
  find_library(TILEWRIGHT_ZSTD libzstd.a REQUIRED)
  target_sources(${library} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/NoPolly.cpp)
  target_link_libraries(${library} PRIVATE ${archives} ${TILEWRIGHT_ZSTD} z)
  target_link_options(${library} PRIVATE
    LINKER:--gc-sections,--exclude-libs=${hidden}:libzstd.a
    # Only the tools call these.
    LINKER:--undefined-glob=_ZN4mlir11MlirOptMain*,--undefined-glob=_ZN4mlir17MlirLspServerMain*
    # A version of their own keeps its symbols apart from those of any other LLVM in the process.
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Symbols.map)
endfunction()
