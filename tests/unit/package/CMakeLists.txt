weir_unit_test(registry SOURCES test_registry.c LIBRARIES weir_scheduler)

# This one links the shared library, as a user's MPI program does, and runs only under mpirun.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)
add_executable(test_communicator test_communicator.c)
target_link_libraries(test_communicator PRIVATE Weir::weir MPI::MPI_C weir_test_main)
add_test(NAME communicator COMMAND ${WEIR_MPIRUN} 3 $<TARGET_FILE:test_communicator>)
set_tests_properties(communicator PROPERTIES LABELS unit TIMEOUT 600)
