# Fused multiply-add, and `omp simd` for loops whose output may be one of their inputs.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-ffp-contract=fast;-fopenmp-simd>")

weir_layer(weir_kernels)
target_link_libraries(weir_kernels PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)

# The layer holds cpu/ as compiled for the baseline. This adds a copy for a wider instruction set.
function(weir_kernels_for isa)
  file(GLOB sources CONFIGURE_DEPENDS cpu/*.c)
  add_library(weir_kernels_${isa} OBJECT ${sources})
  target_include_directories(weir_kernels_${isa} PRIVATE include ${PROJECT_SOURCE_DIR})
  target_compile_definitions(weir_kernels_${isa} PRIVATE WEIR_ISA=${isa})
  target_compile_options(weir_kernels_${isa} PRIVATE ${ARGN})
  target_sources(weir_kernels PRIVATE $<TARGET_OBJECTS:weir_kernels_${isa}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  weir_kernels_for(avx2 -mavx2 -mfma)
  weir_kernels_for(avx512 -mavx512f -mavx512vl -mavx512dq -mfma)
  target_compile_definitions(weir_kernels PRIVATE WEIR_HAVE_X86_KERNELS)
endif()

if(WEIR_HAVE_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  target_sources(weir_kernels PRIVATE ${cuda_sources})
  target_link_libraries(weir_kernels PRIVATE CUDA::cudart_static)
endif()
