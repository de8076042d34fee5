set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name TileToThreads)
add_public_tablegen_target(TilewrightTileToThreadsIncGen)

tilewright_library(TileToThreads
  SOURCES Combiners.cpp ControlFlow.cpp Debugging.cpp Dots.cpp Elements.cpp Emitter.cpp
          Exchanges.cpp GlobalAccesses.cpp InlineAsm.cpp SharedAccess.cpp ThreadBuilder.cpp
          ThreadsToLLVM.cpp TilesToThreads.cpp
          amd/AmdEmitter.cpp
          nvidia/BulkCopies.cpp nvidia/InlinePtx.cpp nvidia/NvidiaEmitter.cpp
          nvidia/Products.cpp
  DEPENDS TilewrightTileToThreadsIncGen
  LINKS Tilewright::GPUPasses)
