# Built only when utils/lint asks for it.
find_path(TILEWRIGHT_CLANG_HEADERS clang/AST/ASTContext.h PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(TILEWRIGHT_CLANG_HEADERS)
  add_library(tidy-scope MODULE EXCLUDE_FROM_ALL TidyScope.cpp)
endif()

# Likewise. The tests build it apart, against an installation.
add_subdirectory(../examples/embedding embedding EXCLUDE_FROM_ALL)
tilewright_use_mlir(Poly)
tilewright_use_mlir(poly-run)
add_subdirectory(../examples/backends/finite finite EXCLUDE_FROM_ALL)
tilewright_use_mlir(tilewright-finite)
