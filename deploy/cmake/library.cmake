# The shared library, Weir::weir, which the command, plugins and users' programs all link.

set(layers kernels runtime dataservice scheduler filters)
list(TRANSFORM layers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/include" OUTPUT_VARIABLE weir_includes)
list(TRANSFORM weir_includes APPEND /weir/*.h OUTPUT_VARIABLE patterns)
file(GLOB weir_headers CONFIGURE_DEPENDS ${patterns})

set(exports ${PROJECT_BINARY_DIR}/exports.map)
add_custom_command(
  OUTPUT ${exports}
  COMMAND ${CMAKE_COMMAND} "-DHEADERS=${weir_headers}" -DOUTPUT=${exports}
          -P ${CMAKE_CURRENT_LIST_DIR}/exports.cmake
  DEPENDS ${weir_headers} ${CMAKE_CURRENT_LIST_DIR}/exports.cmake
  VERBATIM)

file(STRINGS ${PROJECT_SOURCE_DIR}/runtime/include/weir/plugin.h abi REGEX "define WEIR_ABI_VERSION")
string(REGEX MATCH "[0-9]+" abi "${abi}")

list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:weir_\\0>" OUTPUT_VARIABLE objects)
add_library(weir_shared SHARED ${objects} ${exports})
add_library(Weir::weir ALIAS weir_shared)
target_include_directories(weir_shared INTERFACE "$<BUILD_INTERFACE:${weir_includes}>")
target_link_libraries(weir_shared PRIVATE weir_filters INTERFACE m)
# Only functions are bound inside the library: a program may hold the one true copy of a descriptor.
target_link_options(weir_shared PRIVATE LINKER:--version-script=${exports}
                    LINKER:-Bsymbolic-functions LINKER:--as-needed)
set_target_properties(weir_shared PROPERTIES
  OUTPUT_NAME weir
  EXPORT_NAME weir
  SOVERSION ${abi}
  LINKER_LANGUAGE C
  LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH_USE_LINK_PATH ON)

include(${CMAKE_CURRENT_LIST_DIR}/WeirPlugin.cmake)
