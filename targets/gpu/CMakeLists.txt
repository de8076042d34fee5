tilewright_library(GpuPipeline
  SOURCES Pipeline.cpp
  LINKS Tilewright::Backend Tilewright::Numerics Tilewright::TileToThreads)

# What every vendor's back end does after the pipeline.
tilewright_library(GpuBackend
  SOURCES DeviceLibrary.cpp GpuBackend.cpp LineTables.cpp SimBackend.cpp
  LINKS Tilewright::GpuPipeline)
