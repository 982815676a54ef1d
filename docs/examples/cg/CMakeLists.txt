cmake_minimum_required(VERSION 3.22)
project(cg LANGUAGES C)

find_package(Weir REQUIRED)

add_executable(cg cg.c)
target_link_libraries(cg PRIVATE Weir::weir m)
