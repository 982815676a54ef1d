/* A filter's reference, made from its descriptor: as JSON, and from there as text. */
#ifndef APPS_FILTERS_REFERENCE_H
#define APPS_FILTERS_REFERENCE_H

#include "apps/result.h"

json_t *app_reference_create(const weir_filter *filter, const char *origin);

/* These print to standard output. A summary is the name and the first sentence of the help. */
void app_reference_print_summary(const json_t *reference);
void app_reference_print(const json_t *reference);
void app_reference_print_markdown(const json_t *reference);

#endif
