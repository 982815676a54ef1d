set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

weir_layer(weir_runtime)
target_link_libraries(weir_runtime PUBLIC Threads::Threads m
                                   PRIVATE weir_kernels MPI::MPI_C PkgConfig::HWLOC PkgConfig::XXHASH
                                           ${CMAKE_DL_LIBS})

# Some builds of xxHash can pick their instruction set at run time, which doubles the checksum rate.
include(CheckLibraryExists)
check_library_exists(xxhash XXH3_64bits_withSeed_dispatch "${XXHASH_LIBDIR}" WEIR_XXHASH_DISPATCHES)
if(WEIR_XXHASH_DISPATCHES)
  target_compile_definitions(weir_runtime PRIVATE WEIR_XXHASH_DISPATCHES)
endif()

if(WEIR_HAVE_CUDA)
  target_link_libraries(weir_runtime PRIVATE CUDA::cudart_static)
endif()
