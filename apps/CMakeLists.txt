pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# All but main(), so that the manual can be made from the same tables.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER sources EXCLUDE REGEX "^(main\\.c|manual/)")
add_library(weir_commands OBJECT ${sources})
target_include_directories(weir_commands PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_commands PUBLIC Weir::weir PkgConfig::JANSSON)
add_subdirectory(new_filter)

add_executable(weir main.c)
target_link_libraries(weir PRIVATE weir_commands)
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                      BUILD_RPATH $ORIGIN/lib)

if(WEIR_INSTALLS)
  # Linked apart, because CMake pads the run path of a program that it is to rewrite with empty
  # entries, which would make the built command load libraries from the current folder.
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
             OUTPUT_VARIABLE lib_from_bin)
  add_executable(weir_installed main.c)
  target_link_libraries(weir_installed PRIVATE weir_commands)
  set_property(TARGET weir_installed APPEND PROPERTY INSTALL_RPATH $ORIGIN/${lib_from_bin})
  set_target_properties(weir_installed PROPERTIES OUTPUT_NAME weir BUILD_WITH_INSTALL_RPATH ON
                                                  INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(weir weir_installed)
  install(TARGETS weir_installed)
  add_subdirectory(manual)
endif()
