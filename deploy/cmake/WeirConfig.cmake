# find_package(Weir) gives the library Weir::weir and weir_add_plugin().

# Inside Weir's own build, as for its examples, the target is there already.
if(NOT TARGET Weir::weir)
  include(${CMAKE_CURRENT_LIST_DIR}/WeirTargets.cmake)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/WeirPlugin.cmake)
