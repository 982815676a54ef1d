/* Filters in the order of their names, each with where it came from. */
#include <weir/registry.h>

#include "runtime/plugin.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    const weir_filter *filter;
    const weir_plugin *plugin; /* or NULL */
    char *origin;
};

struct weir_registry {
    struct entry *entries;
    int count;
};

weir_registry *weir_registry_create(void)
{
    return weir_allocate(1, sizeof(weir_registry));
}

void weir_registry_destroy(weir_registry *registry)
{
    if (!registry)
        return;
    for (int e = 0; e < registry->count; e++)
        free(registry->entries[e].origin);
    free(registry->entries);
    free(registry);
}

/* Where the filter with this name is, or would go. */
static int place_of(const weir_registry *registry, const char *name)
{
    int place = 0;
    while (place < registry->count && strcmp(registry->entries[place].filter->name, name) < 0)
        place++;
    return place;
}

const weir_filter *weir_registry_find(const weir_registry *registry, const char *name)
{
    int place = place_of(registry, name);
    const weir_filter *filter = place < registry->count ? registry->entries[place].filter : NULL;
    return filter && strcmp(filter->name, name) == 0 ? filter : NULL;
}

static weir_status add(weir_registry *registry, const weir_filter *filter,
                       const weir_plugin *plugin, const char *origin)
{
    if (weir_filter_check(filter) != WEIR_OK)
        return weir_fail(WEIR_BAD_INPUT, "%s: filter '%s': %s", origin,
                         filter->name ? filter->name : "", weir_error_message());
    int place = place_of(registry, filter->name);
    if (weir_registry_find(registry, filter->name))
        return weir_fail(WEIR_BAD_INPUT,
                         "two filters are named '%s', one from %s and one from %s; rename one, or "
                         "leave its plugin out",
                         filter->name, registry->entries[place].origin, origin);
    registry->entries = weir_grow(registry->entries, registry->count, sizeof(struct entry));
    struct entry *entry = &registry->entries[place];
    memmove(entry + 1, entry, (size_t)(registry->count++ - place) * sizeof *entry);
    *entry = (struct entry){filter, plugin, weir_format("%s", origin)};
    return WEIR_OK;
}

weir_status weir_registry_add(weir_registry *registry, const weir_filter *filter,
                              const char *origin)
{
    return add(registry, filter, NULL, origin ? origin : "this program");
}

static void remove_plugin(weir_registry *registry, const weir_plugin *plugin)
{
    int kept = 0;
    for (int e = 0; e < registry->count; e++) {
        if (registry->entries[e].plugin == plugin)
            free(registry->entries[e].origin);
        else
            registry->entries[kept++] = registry->entries[e];
    }
    registry->count = kept;
}

/* Adds all of its filters, or none. */
static weir_status add_plugin(weir_registry *registry, const weir_plugin *plugin, const char *path)
{
    for (int e = 0; e < registry->count; e++)
        if (registry->entries[e].plugin == plugin)
            return WEIR_OK;
    weir_status status = WEIR_OK;
    for (int f = 0; status == WEIR_OK && plugin->filters[f]; f++)
        status = add(registry, plugin->filters[f], plugin, path);
    if (status != WEIR_OK)
        remove_plugin(registry, plugin);
    return status;
}

weir_status weir_registry_load(weir_registry *registry, const char *path)
{
    const weir_plugin *plugin = NULL;
    weir_status status = plugin_open(path, &plugin);
    if (status == WEIR_OK && !plugin)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: is a library but not a plugin; list its filters with WEIR_PLUGIN()",
                         path);
    return status == WEIR_OK ? add_plugin(registry, plugin, path) : status;
}

static int is_library(const struct dirent *file)
{
    return fnmatch("*.so", file->d_name, FNM_PERIOD) == 0;
}

/* A library that is no plugin may be there for one that is. */
static weir_status load_if_plugin(weir_registry *registry, const char *folder, const char *name)
{
    const weir_plugin *plugin = NULL;
    char *path = weir_format("%s/%s", folder, name);
    weir_status status = plugin_open(path, &plugin);
    if (plugin)
        status = add_plugin(registry, plugin, path);
    free(path);
    return status;
}

/* As in PATH, a folder need not exist. */
static weir_status load_folder(weir_registry *registry, const char *folder)
{
    struct dirent **files = NULL;
    int count = scandir(folder, &files, is_library, alphasort);
    if (count < 0 && errno == ENOTDIR)
        return weir_registry_load(registry, folder);
    if (count < 0 && errno != ENOENT)
        return weir_fail(WEIR_BAD_INPUT, "%s: cannot look for plugins there: %s", folder,
                         strerror(errno));
    weir_status status = WEIR_OK;
    for (int f = 0; f < count; f++) {
        if (status == WEIR_OK)
            status = load_if_plugin(registry, folder, files[f]->d_name);
        free(files[f]);
    }
    free(files);
    return status;
}

weir_status weir_registry_load_path(weir_registry *registry, const char *list)
{
    weir_status status = WEIR_OK;
    char *folders = weir_format("%s", list ? list : "");
    char *rest = NULL;
    for (const char *folder = strtok_r(folders, ":", &rest); folder && status == WEIR_OK;
         folder = strtok_r(NULL, ":", &rest))
        status = load_folder(registry, folder);
    free(folders);
    return status;
}

int weir_registry_count(const weir_registry *registry)
{
    return registry->count;
}

const weir_filter *weir_registry_filter(const weir_registry *registry, int number)
{
    return registry->entries[number].filter;
}

const char *weir_registry_origin(const weir_registry *registry, int number)
{
    return registry->entries[number].origin;
}
