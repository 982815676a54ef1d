/* A plugin is a shared library that lists its filters once, with WEIR_PLUGIN(&first, &second). */
#ifndef WEIR_PLUGIN_H
#define WEIR_PLUGIN_H

#ifdef __cplusplus
extern "C" {
#endif

/* Changes whenever a plugin built with older headers would no longer work. */
#define WEIR_ABI_VERSION 1

struct weir_filter;

/* Each program or library with CUDA code links a CUDA runtime of its own, and only that copy learns
 * that one of its launches failed. These are its cudaGetLastError and cudaGetErrorString. */
typedef struct weir_cuda_runtime {
    int (*last_error)(void);
    const char *(*error_text)(int error);
} weir_cuda_runtime;

/* Has the engine ask that runtime after every `cuda` function. Ignores one that is absent or known.
 * Safe on any thread. Every plugin, and every CUDA file with this header, is watched unasked. */
void weir_watch_launches(weir_cuda_runtime runtime);

/* Weak, so NULL in a binary without CUDA, and renamed, so that no CUDA header is needed. */
int weir_own_cuda_last_error(void) __asm__("cudaGetLastError") __attribute__((weak));
const char *weir_own_cuda_error_text(int error) __asm__("cudaGetErrorString") __attribute__((weak));

#ifdef __CUDACC__
__attribute__((constructor)) static void weir_watch_own_launches(void)
{
    weir_cuda_runtime runtime = {weir_own_cuda_last_error, weir_own_cuda_error_text};
    weir_watch_launches(runtime);
}
#endif

/* Declares a `cuda` function, in a header that the C file and the CUDA file share. It is NULL in a
 * build that leaves the CUDA file out. With WEIR_WITH_CUDA defined, it has to be there. */
#if defined(__cplusplus)
#define WEIR_CUDA_LINKAGE extern "C"
#elif defined(WEIR_WITH_CUDA)
#define WEIR_CUDA_LINKAGE extern
#else
#define WEIR_CUDA_LINKAGE __attribute__((weak))
#endif
#define WEIR_CUDA_FUNCTION(name)                                                                   \
    WEIR_CUDA_LINKAGE __attribute__((visibility("hidden"))) weir_status name(weir_task *task)

typedef struct weir_plugin {
    int abi_version;                          /* first in every version */
    const struct weir_filter *const *filters; /* ends with NULL */
    weir_cuda_runtime cuda;
} weir_plugin;

/* What the loader looks for. This declaration lets C++ define it too. */
extern __attribute__((visibility("default"))) const weir_plugin weir_plugin_entry;

#define WEIR_PLUGIN(...)                                                                           \
    static const struct weir_filter *const weir_plugin_filters[] = {__VA_ARGS__, 0};               \
    const weir_plugin weir_plugin_entry = {WEIR_ABI_VERSION,                                       \
                                           weir_plugin_filters,                                    \
                                           {weir_own_cuda_last_error, weir_own_cuda_error_text}};

#ifdef __cplusplus
}
#endif

#endif
