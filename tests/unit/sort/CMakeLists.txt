weir_unit_test(sort_kernels SOURCES test_kernels.c reference.c ../kernels/support.c
               LIBRARIES weir_runtime weir_kernels m)
if(WEIR_HAVE_CUDA)
  target_link_libraries(test_sort_kernels PRIVATE CUDA::cudart_static)
endif()
add_test(NAME sort_kernels_baseline COMMAND test_sort_kernels)
set_tests_properties(sort_kernels_baseline PROPERTIES LABELS unit TIMEOUT 600
                     ENVIRONMENT WEIR_ISA=baseline)

weir_unit_test(sort SOURCES test_sort.c reference.c LIBRARIES weir_filters weir_test_engine RANKS 3)
