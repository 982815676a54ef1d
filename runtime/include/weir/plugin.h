/* A plugin is a shared library that lists its filters once, with WEIR_PLUGIN(&first, &second). */
#ifndef WEIR_PLUGIN_H
#define WEIR_PLUGIN_H

#ifdef __cplusplus
extern "C" {
#endif

/* Changes whenever a plugin built with older headers would no longer work. */
#define WEIR_ABI_VERSION 1

struct weir_filter;

typedef struct weir_plugin {
    int abi_version;                          /* first in every version */
    const struct weir_filter *const *filters; /* ends with NULL */
} weir_plugin;

#define WEIR_PLUGIN(...)                                                                           \
    static const struct weir_filter *const weir_plugin_filters[] = {__VA_ARGS__, 0};               \
    __attribute__((visibility("default")))                                                         \
    const weir_plugin weir_plugin_entry = {WEIR_ABI_VERSION, weir_plugin_filters};

#ifdef __cplusplus
}
#endif

#endif
