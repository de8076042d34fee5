set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name GPU)
add_public_tablegen_target(TilewrightGPUPassesIncGen)

tilewright_library(GPUPasses
  SOURCES AllocateShared.cpp AssignLayouts.cpp BufferDots.cpp ExpandBlocks.cpp ExpandSorts.cpp
          GroupTerms.cpp GuardSigns.cpp InsertBarriers.cpp LoadByTma.cpp NarrowFloats.cpp NarrowLoops.cpp PadTiles.cpp PipelineLoops.cpp PrintBits.cpp PrintLayouts.cpp
          ResolveDivergence.cpp SimplifyReductions.cpp StoreByTma.cpp UnrollLoops.cpp support/AsyncDots.cpp support/DevicePass.cpp
          support/PipelinedLoop.cpp support/Signs.cpp support/Stream.cpp support/TileBuilder.cpp
          support/TmaArray.cpp
  DEPENDS TilewrightGPUPassesIncGen
  LINKS Tilewright::GPUAnalysis Tilewright::Passes)
