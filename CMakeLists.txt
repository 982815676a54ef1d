cmake_minimum_required(VERSION 3.22)
project(weir VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Out-of-core middleware for MPI clusters with GPUs")

option(WEIR_CUDA "Build the CUDA kernels when the toolkit is found" ON)
option(WEIR_TESTS "Build the tests when Check is found" ON)
option(WEIR_WERROR "Treat warnings as errors" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE> WEIR_VERSION="${PROJECT_VERSION}")
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wconversion;-Wshadow>"
                    # Descriptors leave out the trailing fields that they do not need.
                    $<$<COMPILE_LANGUAGE:C>:-Wno-missing-field-initializers>)
# Calls inside the shared library are then inlined and direct, as in a program.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
if(WEIR_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>
                      $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
if(WEIR_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C>:-fsanitize=${WEIR_SANITIZE};-fno-sanitize-recover=all;-g>")
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fno-omit-frame-pointer>) # for the stacks of leaks
  add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()

if(WEIR_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(WEIR_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(WEIR_HAVE_CUDA ON)
  add_compile_definitions(WEIR_HAVE_CUDA)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# A layer is a static library of the C files under the current folder. Its users see its public
# headers as <weir/NAME.h>; internal ones are included by their path from the root.
function(weir_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC include ${PROJECT_SOURCE_DIR})
endfunction()

add_subdirectory(kernels)
add_subdirectory(runtime)
add_subdirectory(dataservice)
add_subdirectory(scheduler)
add_subdirectory(filters)
include(deploy/cmake/library.cmake)

# A sanitized build is for tests alone, and a project that embeds Weir installs what it chooses.
include(GNUInstallDirs)
if(PROJECT_IS_TOP_LEVEL AND NOT WEIR_SANITIZE)
  set(WEIR_INSTALLS ON)
endif()
add_subdirectory(apps)
if(WEIR_INSTALLS)
  include(deploy/cmake/install.cmake)
  include(deploy/cmake/packages.cmake)
endif()

if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
