/* Small arrays as results: in JSON, and from there as tables. */
#ifndef APPS_RUN_VALUES_H
#define APPS_RUN_VALUES_H

#include "apps/result.h"

enum {
    APP_MOST_VALUES = 1 << 16 /* in all the results of a run */
};

/* Collective. Adds the array to `results`, with as many whole rows as `most_values` allows. */
weir_status app_values_add(json_t *results, const char *name, weir_session *session,
                           weir_stream *array, int64_t most_values);

void app_values_print(json_t *results);

#endif
