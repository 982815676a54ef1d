/* The list of the filters that come with Weir. */
#include <weir/stock.h>

#include <weir/basic.h>
#include <weir/io.h>
#include <weir/products.h>
#include <weir/sort.h>

static const weir_filter *const filters[] = {
    &weir_cast_filter,       &weir_read_filter,
    &weir_write_filter,      &weir_read_text_filter,
    &weir_write_text_filter, &weir_format_filter,
    &weir_range_filter,      &weir_random_filter,
    &weir_sum_filter,        &weir_partition_filter,
    &weir_sort_filter,       &weir_matmul_filter,
    &weir_dot_filter,        NULL,
};

weir_status weir_stock_register(weir_registry *registry)
{
    weir_status status = WEIR_OK;
    for (const weir_filter *const *filter = filters; !status && *filter; filter++)
        status = weir_registry_add(registry, *filter, "stock");
    return status;
}
