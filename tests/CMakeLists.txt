pkg_check_modules(CHECK IMPORTED_TARGET check)
if(NOT CHECK_FOUND)
  message(STATUS "Check was not found: the tests are left out")
  return()
endif()

set(WEIR_MPIRUN ${CMAKE_CURRENT_SOURCE_DIR}/mpirun.sh)

# weir_unit_test(NAME SOURCES ... LIBRARIES ... [RANKS ...]) builds test_NAME. It runs once alone,
# and once more under mpirun for each rank count.
function(weir_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "" "SOURCES;LIBRARIES;RANKS")
  add_executable(test_${name} ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${TEST_LIBRARIES} weir_test_main)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 600)
  foreach(ranks IN LISTS TEST_RANKS)
    add_test(NAME ${name}_on_${ranks} COMMAND ${WEIR_MPIRUN} ${ranks} $<TARGET_FILE:test_${name}>)
    set_tests_properties(${name}_on_${ranks} PROPERTIES LABELS unit TIMEOUT 600)
  endforeach()
endfunction()

add_library(weir_test_main STATIC unit/main.c)
target_include_directories(weir_test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_test_main PUBLIC PkgConfig::CHECK)

# The examples are projects of their own. Building them here too puts them under this build's
# warnings and sanitizers.
set(Weir_DIR ${PROJECT_SOURCE_DIR}/deploy/cmake)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*/CMakeLists.txt)
foreach(list_file IN LISTS examples)
  cmake_path(GET list_file PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_subdirectory(${folder} ${PROJECT_BINARY_DIR}/examples/${name})
endforeach()

file(GLOB folders CONFIGURE_DEPENDS unit/*/CMakeLists.txt e2e/CMakeLists.txt bench/CMakeLists.txt)
foreach(list_file IN LISTS folders)
  get_filename_component(folder ${list_file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
