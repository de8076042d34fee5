tilewright_library(NvidiaBackend
  SOURCES NvidiaBackend.cpp Ptxas.cpp
  LINKS Tilewright::GpuBackend)
