# What `cmake --install` writes, beside the command. No file holds the prefix, so the installed tree
# can be moved.

install(TARGETS weir_shared EXPORT Weir INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${weir_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weir)

# The build folder holds the same package, so find_package(Weir) works without installing.
include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/Weir)
export(EXPORT Weir NAMESPACE Weir:: FILE ${package}/WeirTargets.cmake)
write_basic_package_version_file(${package}/WeirConfigVersion.cmake COMPATIBILITY SameMajorVersion)
foreach(file WeirConfig.cmake WeirPlugin.cmake)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${file} ${package}/${file} COPYONLY)
endforeach()
install(EXPORT Weir NAMESPACE Weir:: FILE WeirTargets.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Weir)
install(FILES ${package}/WeirConfig.cmake ${package}/WeirConfigVersion.cmake
              ${package}/WeirPlugin.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Weir)

set(pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pkgconfig}
           OUTPUT_VARIABLE prefix_from_pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${pkgconfig}
           OUTPUT_VARIABLE include_from_pkgconfig)
configure_file(${CMAKE_CURRENT_LIST_DIR}/weir.pc.in weir.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weir.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN build EXCLUDE)
