/* A command that names no filters skips WEIR_PLUGIN_PATH, so a broken plugin cannot stop it. */
#include "apps/registry.h"

#include <weir/stock.h>

#include <stdlib.h>

weir_status app_registry_fill(weir_registry *registry, const app_request *request)
{
    const app_list *plugins = &request->common.plugins;
    if (!request->command->names_filters && plugins->count == 0)
        return WEIR_OK;
    weir_status status = weir_stock_register(registry);
    for (int number = 0; !status && number < plugins->count; number++)
        status = weir_registry_load(registry, plugins->items[number]);
    if (!status && request->command->names_filters)
        status = weir_registry_load_path(registry, getenv("WEIR_PLUGIN_PATH"));
    return status;
}
