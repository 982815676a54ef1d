# The tests build these plugins themselves. This target only tells clang-tidy how.
file(GLOB probes CONFIGURE_DEPENDS probes/*.c gpu_probes/*.c)
add_library(weir_probes OBJECT EXCLUDE_FROM_ALL ${probes})
target_link_libraries(weir_probes PRIVATE Weir::weir)

# The distribution's interpreter comes first, as that is where its python3-* packages are.
foreach(candidate /usr/bin/python3 python3)
  execute_process(COMMAND ${candidate} -c "import h5py, numpy, pytest, scipy"
                  RESULT_VARIABLE unsuitable OUTPUT_QUIET ERROR_QUIET)
  if(NOT unsuitable)
    set(python ${candidate})
    break()
  endif()
endforeach()
if(unsuitable)
  message(STATUS "No Python with pytest, NumPy, SciPy and h5py: the end-to-end tests are left out")
  return()
endif()

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  string(REGEX REPLACE "^test_" "e2e_" name ${name})
  add_test(NAME ${name} COMMAND ${python} -B -m pytest ${module})
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 1800
                                          ENVIRONMENT WEIR_BINARY=$<TARGET_FILE:weir>)
endforeach()
