cmake_minimum_required(VERSION 3.25)
project(Softmax LANGUAGES C)

find_package(Tilewright REQUIRED COMPONENTS Runtime)
find_program(TILEWRIGHT_COMMAND tilewright REQUIRED)

set(targets cpu:aarch64)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(targets cpu:x86-64,cpu:x86-64-v3,cpu:x86-64-v4)
endif()
add_custom_command(OUTPUT softmax.twk softmax.h
  COMMAND ${TILEWRIGHT_COMMAND} compile ${CMAKE_CURRENT_SOURCE_DIR}/softmax.py
          --signature "*fp32, *fp32, i32, 1024" --target ${targets}
  DEPENDS softmax.py VERBATIM)

add_executable(softmax main.c softmax.h)
target_include_directories(softmax PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(softmax PRIVATE Tilewright::Runtime m)
