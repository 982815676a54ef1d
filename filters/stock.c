/* The list of the filters that come with Weir. */
#include <weir/stock.h>

static const weir_filter *const filters[] = {
    NULL,
};

weir_status weir_stock_register(weir_registry *registry)
{
    weir_status status = WEIR_OK;
    for (const weir_filter *const *filter = filters; !status && *filter; filter++)
        status = weir_registry_add(registry, *filter, "stock");
    return status;
}
