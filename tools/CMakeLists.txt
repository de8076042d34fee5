add_executable(kernel-opt kernel-opt.cpp)
target_link_libraries(kernel-opt PRIVATE Tilewright::Compiler)
tilewright_use_mlir(kernel-opt)
