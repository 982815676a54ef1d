# weir_add_plugin(NAME SOURCE...) builds the plugin NAME.so.
#
# Its .cu sources are left out if there is no CUDA compiler, or if WEIR_CUDA is off. Otherwise
# WEIR_WITH_CUDA is defined in all its sources. Neither compiler fuses a multiplication with an
# addition unasked, so arithmetic that both devices share rounds alike.
#
# This is a macro because a function cannot enable a language.
macro(weir_add_plugin name)
  set(weir_sources ${ARGN})
  set(weir_cuda_sources ${ARGN})
  list(FILTER weir_sources EXCLUDE REGEX "\\.cu$")
  list(FILTER weir_cuda_sources INCLUDE REGEX "\\.cu$")
  if(weir_cuda_sources AND (WEIR_CUDA OR NOT DEFINED WEIR_CUDA))
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
      if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
      endif()
      enable_language(CUDA)
      list(APPEND weir_sources ${weir_cuda_sources})
    endif()
  endif()
  weir_define_plugin(${name} ${weir_sources})
  unset(weir_sources)
  unset(weir_cuda_sources)
endmacro()

function(weir_define_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE Weir::weir)
  target_compile_features(${name} PRIVATE c_std_11)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off>
                                         $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)
  if(NOT CMAKE_BUILD_TYPE)
    target_compile_options(${name} PRIVATE -O3)
  endif()
  if("${ARGN};" MATCHES "\\.cu;")
    target_compile_definitions(${name} PRIVATE WEIR_WITH_CUDA)
  endif()
endfunction()
