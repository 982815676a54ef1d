# The command carries its templates, so that it needs no files beside it.
file(GLOB templates CONFIGURE_DEPENDS template/*.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})

set(rows "")
foreach(template IN LISTS templates)
  cmake_path(GET template STEM LAST_ONLY name)
  string(REPLACE NAME @NAME@ name ${name})
  file(READ ${template} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" text ${bytes})
  string(APPEND rows "    {\"${name}\", \"${text}\"},\n")
endforeach()

file(CONFIGURE OUTPUT template.c @ONLY CONTENT [[
#include "apps/new_filter/template.h"
const template_file template_files[] = {
@rows@    {0},
};
]])
target_sources(weir_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/template.c)
