find_package(ZLIB REQUIRED)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

weir_layer(weir_filters)
target_link_libraries(weir_filters PUBLIC weir_scheduler weir_kernels
                      PRIVATE ZLIB::ZLIB PkgConfig::DEFLATE PkgConfig::YAML PkgConfig::JANSSON)
