/* The filters that a command can name. */
#ifndef APPS_REGISTRY_H
#define APPS_REGISTRY_H

#include "apps/parse.h"

/* Adds the stock filters and the plugins that the command line and the environment name. It
 * stays empty for a command that has no use for it. */
weir_status app_registry_fill(weir_registry *registry, const app_request *request);

#endif
