# What `cmake --install` copies: a relocatable tree for find_package, or the inside of the wheel.

get_property(tools GLOBAL PROPERTY TILEWRIGHT_TOOLS)
set(libraries TilewrightRuntime TilewrightCompiler)
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH $ORIGIN)

if(SKBUILD)
  add_dependencies(tilewright-python ${tools})
  set_target_properties(${tools} PROPERTIES INSTALL_RPATH $ORIGIN/..)
  install(TARGETS ${libraries} DESTINATION tilewright)
  install(TARGETS ${tools} DESTINATION tilewright/bin)
  install(FILES runtime/c/Runtime.h DESTINATION tilewright/include/tilewright/runtime/c)
  return()
endif()

set_target_properties(${tools} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(TilewrightCompiler ${tools} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(TilewrightRuntime PROPERTIES EXPORT_NAME Runtime)
set_target_properties(TilewrightCompiler PROPERTIES EXPORT_NAME Compiler)
install(TARGETS TilewrightRuntime EXPORT TilewrightRuntime DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS TilewrightCompiler EXPORT TilewrightCompiler DESTINATION lib)
install(TARGETS ${tools} EXPORT TilewrightCompiler DESTINATION bin)
foreach(layer ${public_layers})
  install(DIRECTORY ${layer} ${PROJECT_BINARY_DIR}/generated/tilewright/${layer}
          DESTINATION include/tilewright
          FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc
          PATTERN internal EXCLUDE PATTERN CMakeFiles EXCLUDE)
endforeach()

include(CMakePackageConfigHelpers)
set(package lib/cmake/Tilewright)
get_property(TILEWRIGHT_PARTS GLOBAL PROPERTY TILEWRIGHT_PARTS)
configure_package_config_file(utils/cmake/TilewrightConfig.cmake.in package/TilewrightConfig.cmake
                              INSTALL_DESTINATION ${package})
write_basic_package_version_file(package/TilewrightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package})
foreach(part Runtime Compiler)
  install(EXPORT Tilewright${part} NAMESPACE Tilewright:: DESTINATION ${package})
endforeach()
