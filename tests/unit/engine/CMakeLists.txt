add_library(weir_test_engine STATIC harness.c simulated_device.c)
target_link_libraries(weir_test_engine PUBLIC weir_scheduler PkgConfig::CHECK)

weir_unit_test(engine_graphs SOURCES test_graphs.c program.c interpreter.c toy_filters.c
               flow_toys.c
               LIBRARIES weir_test_engine RANKS 2 3 5)
weir_unit_test(engine_behaviour SOURCES test_behaviour.c toy_filters.c
               LIBRARIES weir_test_engine RANKS 3)
weir_unit_test(engine_failures SOURCES test_failures.c toy_filters.c
               LIBRARIES weir_test_engine RANKS 3)
weir_unit_test(engine_flow SOURCES test_flow.c toy_filters.c flow_toys.c
               LIBRARIES weir_test_engine RANKS 3)
weir_unit_test(engine_recording SOURCES test_recording.c toy_filters.c flow_toys.c
               LIBRARIES weir_test_engine RANKS 2)
