/* Marks a function that both the CPU and the GPU compile. */
#ifndef WEIR_KERNELS_SHARED_H
#define WEIR_KERNELS_SHARED_H

#ifdef __CUDACC__
#define WEIR_SHARED static inline __host__ __device__
#else
#define WEIR_SHARED static inline
#endif

#endif
