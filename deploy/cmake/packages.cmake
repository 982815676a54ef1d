# `cpack`, in the build folder, makes a .deb and a tarball.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Weir developers")
set(CPACK_PACKAGE_FILE_NAME weir-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION
    "Weir runs graphs of small sequential functions on data larger than memory.
This package has the weir command, the library, its headers and the examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps sees neither the launcher nor the libraries that are loaded when a run needs them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, liblapacke, libopenblas0-pthread")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, make, gcc | c-compiler, libc6-dev, pkg-config")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev, bash-completion, graphviz")

include(CPack)
