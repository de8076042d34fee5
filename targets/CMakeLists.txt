set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls)
add_public_tablegen_target(TilewrightTargetPassesIncGen)

find_package(LLD REQUIRED CONFIG HINTS ${TILEWRIGHT_LLVM_PREFIX}/lib/cmake/lld NO_DEFAULT_PATH)

# The interface that back ends implement, and the code that drives any of them.
tilewright_library(Backend
  SOURCES Backend.cpp Compile.cpp Manifest.cpp Nesting.cpp RecordStage.cpp RunLLVM.cpp
          RunLLD.cpp SelectKernel.cpp TargetPipeline.cpp
  DEPENDS TilewrightTargetPassesIncGen
  LINKS Tilewright::Runtime Tilewright::TileDialect lldELF)

add_subdirectory(ref)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(nvidia)
add_subdirectory(amd)

# The whole compiler.
tilewright_library(Compiler
  SOURCES Probes.cpp Registration.cpp
  LINKS
    Tilewright::Backend
    Tilewright::Numerics
    Tilewright::RefTarget
    Tilewright::CpuBackend
    Tilewright::NvidiaBackend
    Tilewright::SimulatorDriver
    Tilewright::AmdBackend
)
