find_package(ZLIB REQUIRED)

weir_layer(weir_filters)
target_link_libraries(weir_filters PUBLIC weir_scheduler weir_kernels PRIVATE ZLIB::ZLIB)
