tilewright_python_module(_compiler
  SOURCES Builder.cpp Module.cpp Values.cpp
  LINKS Tilewright::Compiler)
