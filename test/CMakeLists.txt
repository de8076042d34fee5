configure_file(lit.site.cfg.py.in ${PROJECT_BINARY_DIR}/test/lit.site.cfg.py @ONLY)
add_custom_target(check-lit
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --succinct --verbose ${PROJECT_BINARY_DIR}/test
  DEPENDS kernel-opt
  USES_TERMINAL)
