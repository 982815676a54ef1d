weir_unit_test(observe SOURCES suite.c test_progress.c test_recorder.c test_verdict.c
               LIBRARIES weir_filters weir_test_engine)
weir_unit_test(recording SOURCES test_recording.c LIBRARIES weir_filters weir_test_engine RANKS 3)
