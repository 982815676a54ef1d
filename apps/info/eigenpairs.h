/* What `weir info` shows of a store that `weir eig` wrote. */
#ifndef APPS_INFO_EIGENPAIRS_H
#define APPS_INFO_EIGENPAIRS_H

#include "apps/result.h"

/* Collective. */
weir_status app_info_eigenpairs(weir_store *store, json_t *result);

#endif
