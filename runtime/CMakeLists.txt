set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

weir_layer(weir_runtime)
target_link_libraries(weir_runtime PUBLIC Threads::Threads m
                                   PRIVATE MPI::MPI_C PkgConfig::HWLOC PkgConfig::XXHASH)
if(WEIR_HAVE_CUDA)
  target_link_libraries(weir_runtime PRIVATE CUDA::cudart_static)
endif()
