# See docs/contributing.md. Only ir-fuzzer is built by default.

add_executable(ir-fuzzer IRFuzzer.cpp Mutations.cpp)
target_link_libraries(ir-fuzzer PRIVATE Tilewright::Compiler)
tilewright_use_mlir(ir-fuzzer)

# tilewright_reader_fuzzer(name sources...)
# It has its own instrumented copy of the reader, and so needs no special build.
function(tilewright_reader_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE ${sanitizers} -gline-tables-only)
  target_link_libraries(${name} PRIVATE Tilewright::Runtime LLVM ${sanitizers})
endfunction()

tilewright_reader_fuzzer(npy-fuzzer test/fuzz/NpyFuzzer.cpp tools/run/Array.cpp tools/run/Npy.cpp
  runtime/Types.cpp)
tilewright_reader_fuzzer(artifact-fuzzer test/fuzz/ArtifactFuzzer.cpp runtime/Artifact.cpp
  runtime/Bundle.cpp runtime/BundleHeader.cpp runtime/Target.cpp runtime/Types.cpp
  runtime/internal/Envelope.cpp runtime/profiler/LineTable.cpp)

option(TILEWRIGHT_FUZZ "Build simulator-fuzzer, which instruments the simulator" OFF)
if(TILEWRIGHT_FUZZ)
  target_compile_options(TilewrightSimulator PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(simulator-fuzzer SimulatorFuzzer.cpp)
  target_link_libraries(simulator-fuzzer PRIVATE Tilewright::Simulator LLVM -fsanitize=fuzzer)
endif()
