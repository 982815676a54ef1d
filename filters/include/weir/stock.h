/* The filters that come with Weir. */
#ifndef WEIR_STOCK_H
#define WEIR_STOCK_H

#include <weir/registry.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds them all, for graph files to name. */
weir_status weir_stock_register(weir_registry *registry);

#ifdef __cplusplus
}
#endif

#endif
