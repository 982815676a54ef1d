/* A command's result is one JSON object, which is printed as it is or as a table.
 * The table takes a number's format from the end of its key, such as "_bytes" or "seconds". */
#ifndef APPS_RESULT_H
#define APPS_RESULT_H

#include <weir/engine.h>

#include <jansson.h>

/* An empty result, to release with json_decref. From here on Jansson allocates as weir_allocate
 * does, so adding to a result cannot fail. */
json_t *app_result_create(void);

/* NULL becomes null, and each byte that is not valid UTF-8 becomes U+FFFD. */
void app_result_text(json_t *result, const char *key, const char *text);

void app_result_integer(json_t *result, const char *key, int64_t value);
void app_result_flag(json_t *result, const char *key, bool value);

/* A number that is not finite becomes null. */
void app_result_real(json_t *result, const char *key, double value);

/* Lists. Those that follow each other are the columns of one table. */
void app_result_reals(json_t *result, const char *key, const double *values, int64_t count);
void app_result_flags(json_t *result, const char *key, const bool *values, int64_t count);

/* Collective. Adds "stats": the session's totals so far. */
weir_status app_result_stats(json_t *result, weir_session *session);

/* These print to standard output, and leave a failure in its error flag. */
void app_result_print_json(const json_t *result);
void app_result_print_table(json_t *result);
void app_result_print_stats(const json_t *result); /* the end of the table alone */

#endif
