weir_unit_test(kernels
  SOURCES suite.c support.c sample.c test_tiles.c test_spmm.c test_vectors.c test_dense.c
  LIBRARIES weir_kernels m)
if(WEIR_HAVE_CUDA)
  target_link_libraries(test_kernels PRIVATE CUDA::cudart_static)
endif()

# The plain run takes the widest instruction set.
foreach(isa baseline avx2)
  add_test(NAME kernels_${isa} COMMAND test_kernels)
  set_tests_properties(kernels_${isa} PROPERTIES LABELS unit TIMEOUT 600 ENVIRONMENT WEIR_ISA=${isa})
endforeach()
