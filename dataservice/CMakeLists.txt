pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv)
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5-serial hdf5)

weir_layer(weir_dataservice)
target_link_libraries(weir_dataservice PUBLIC weir_runtime PRIVATE PkgConfig::UV PkgConfig::HDF5)
