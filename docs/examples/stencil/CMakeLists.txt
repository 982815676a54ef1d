cmake_minimum_required(VERSION 3.22)
project(stencil C)

find_package(Weir REQUIRED)
weir_add_plugin(stencil stencil.c stencil.cu)
