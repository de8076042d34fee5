# Both files need the header of HIP 5, which utils/setup installs.
find_path(TILEWRIGHT_HIP_INCLUDE hip/hip_runtime_api.h NO_CMAKE_ENVIRONMENT_PATH)
if(NOT TILEWRIGHT_HIP_INCLUDE)
  return()
endif()

add_library(stand-in-hip MODULE CheckDeclarations.cpp StandIn.cpp)
target_compile_definitions(stand-in-hip PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
add_dependencies(check-lit stand-in-hip)
