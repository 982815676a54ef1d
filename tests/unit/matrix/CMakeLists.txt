find_package(ZLIB REQUIRED)

weir_unit_test(
  matrix
  SOURCES suite.c support.c test_decimal.c test_generators.c test_market.c test_sort.c test_store.c
  LIBRARIES weir_filters ZLIB::ZLIB
  RANKS 3)
