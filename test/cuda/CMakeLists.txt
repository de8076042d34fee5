# Both files need NVIDIA's header: from a toolkit, or from the package that utils/setup installs.
find_path(TILEWRIGHT_CUDA_INCLUDE cuda.h
  HINTS ${PROJECT_BINARY_DIR}/nvidia/cu13/include /usr/local/cuda/include)
if(NOT TILEWRIGHT_CUDA_INCLUDE)
  return()
endif()

add_library(stand-in-cuda MODULE CheckDeclarations.cpp StandIn.cpp)
target_include_directories(stand-in-cuda SYSTEM PRIVATE ${TILEWRIGHT_CUDA_INCLUDE})
target_link_libraries(stand-in-cuda PRIVATE Tilewright::SimulatorDriver LLVM)
add_dependencies(check-lit stand-in-cuda)
