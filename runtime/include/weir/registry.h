/* Filters by name: the stock ones and those of plugins. Use a registry on the driver's thread. */
#ifndef WEIR_REGISTRY_H
#define WEIR_REGISTRY_H

#include <weir/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_registry weir_registry;

weir_registry *weir_registry_create(void);
void weir_registry_destroy(weir_registry *registry); /* takes NULL; plugins stay loaded */

/* Checks and borrows a descriptor. `origin`, which is copied, tells users where it came from. A
 * second filter with one name is refused. */
weir_status weir_registry_add(weir_registry *registry, const weir_filter *filter,
                              const char *origin);

/* Adds all of a plugin's filters, or none. Loading the same file again does nothing. */
weir_status weir_registry_load(weir_registry *registry, const char *path);

/* Loads the plugins in a list like WEIR_PLUGIN_PATH: folders or files, joined by ':'. In a folder
 * they are the *.so that have WEIR_PLUGIN. Skips entries that do not exist. Takes NULL. */
weir_status weir_registry_load_path(weir_registry *registry, const char *list);

const weir_filter *weir_registry_find(const weir_registry *registry,
                                      const char *name); /* or NULL */

/* The filters in the order of their names. */
int weir_registry_count(const weir_registry *registry);
const weir_filter *weir_registry_filter(const weir_registry *registry, int number);
const char *weir_registry_origin(const weir_registry *registry, int number);

#ifdef __cplusplus
}
#endif

#endif
