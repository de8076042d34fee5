tilewright_library(AmdBackend
  SOURCES AmdBackend.cpp
  LINKS Tilewright::GpuBackend)
