# A back end in C++: see docs/backends.md.
cmake_minimum_required(VERSION 3.25)
project(Finite LANGUAGES CXX)

if(NOT TARGET Tilewright::Compiler)
  find_package(Tilewright REQUIRED)
endif()

# The file's name, libtilewright-finite.so, is how the target `finite` is found.
add_library(tilewright-finite MODULE Finite.cpp)
target_link_libraries(tilewright-finite PRIVATE Tilewright::Compiler)
