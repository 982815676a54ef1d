/* Builds results. Whatever goes in, the object stays valid JSON and keeps every key. */
#include "apps/result.h"

#include <weir/io.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(size_t bytes)
{
    return weir_allocate(1, bytes);
}

json_t *app_result_create(void)
{
    json_set_alloc_funcs(allocate, free);
    return json_object();
}

static json_t *text_value(const char *text)
{
    char *valid = weir_valid_text(text);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

static json_t *real_value(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void app_result_text(json_t *result, const char *key, const char *text)
{
    json_object_set_new(result, key, text ? text_value(text) : json_null());
}

void app_result_integer(json_t *result, const char *key, int64_t value)
{
    json_object_set_new(result, key, json_integer(value));
}

void app_result_flag(json_t *result, const char *key, bool value)
{
    json_object_set_new(result, key, json_boolean(value));
}

void app_result_real(json_t *result, const char *key, double value)
{
    json_object_set_new(result, key, real_value(value));
}

void app_result_reals(json_t *result, const char *key, const double *values, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, real_value(values[i]));
    json_object_set_new(result, key, list);
}

void app_result_flags(json_t *result, const char *key, const bool *values, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_boolean(values[i]));
    json_object_set_new(result, key, list);
}

weir_status app_result_stats(json_t *result, weir_session *session)
{
    weir_stats totals;
    weir_status status = weir_session_stats(session, &totals);
    if (status)
        return status;

    json_t *stats = json_object();
    app_result_real(stats, "seconds", totals.seconds);
    app_result_integer(stats, "ranks", weir_session_resources(session)->ranks);
    app_result_real(stats, "core_seconds", totals.core_seconds);
    app_result_real(stats, "compute_seconds", totals.compute_seconds);
    app_result_integer(stats, "peak_rss_bytes", totals.peak_rss_bytes);
    app_result_integer(stats, "peak_budget_bytes", totals.peak_budget_bytes);
    app_result_integer(stats, "peak_gpu_bytes", totals.peak_gpu_bytes);
    app_result_integer(stats, "disk_read_bytes", totals.disk_read_bytes);
    app_result_integer(stats, "disk_write_bytes", totals.disk_write_bytes);
    app_result_integer(stats, "spill_bytes", totals.spill_bytes);
    app_result_integer(stats, "network_bytes", totals.network_bytes);
    app_result_integer(stats, "gpu_copy_bytes", totals.gpu_copy_bytes);
    app_result_integer(stats, "cpu_tasks", totals.cpu_tasks);
    app_result_integer(stats, "gpu_tasks", totals.gpu_tasks);
    if (totals.gpu_joules >= 0)
        app_result_real(stats, "gpu_joules", totals.gpu_joules);
    app_result_integer(stats, "plans", totals.plans);
    json_object_set_new(result, "stats", stats);
    return WEIR_OK;
}

void app_result_print_json(const json_t *result)
{
    /* 17 digits bring every double back unchanged. */
    json_dumpf(result, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(17));
    putchar('\n');
}
