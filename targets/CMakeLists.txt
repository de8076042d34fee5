set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls)
add_public_tablegen_target(TilewrightTargetPassesIncGen)

# The interface that back ends implement, and the code that drives any of them.
tilewright_library(Backend
  SOURCES Backend.cpp Compile.cpp Manifest.cpp Nesting.cpp RecordStage.cpp RunLLVM.cpp
          SelectKernel.cpp TargetPipeline.cpp
  DEPENDS TilewrightTargetPassesIncGen
  LINKS Tilewright::Runtime Tilewright::TileDialect)

add_subdirectory(ref)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(nvidia)

# The whole compiler.
tilewright_library(Compiler
  SOURCES Registration.cpp
  LINKS
    Tilewright::Backend
    Tilewright::Numerics
    Tilewright::RefTarget
    Tilewright::CpuBackend
    Tilewright::NvidiaBackend
    Tilewright::SimulatorDriver
)
