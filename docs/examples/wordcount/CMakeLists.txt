cmake_minimum_required(VERSION 3.22)
project(wordcount C)

find_package(Weir REQUIRED)
weir_add_plugin(wordcount wordcount.c)
