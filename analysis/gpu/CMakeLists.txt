tilewright_library(GPUAnalysis
  SOURCES Barriers.cpp BitAnalysis.cpp Coalescing.cpp DotPlan.cpp GlobalAccess.cpp Rearrangement.cpp
          ReductionPlan.cpp SameThread.cpp Scratch.cpp Swizzle.cpp Uniformity.cpp
  LINKS Tilewright::Analysis Tilewright::TileGPUDialect)
