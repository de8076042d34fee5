tilewright_python_module(_compiler
  SOURCES Builder.cpp Module.cpp Stages.cpp Values.cpp
  LINKS Tilewright::Compiler)
