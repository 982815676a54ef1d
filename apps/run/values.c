/* Samples of any type as JSON. None is rounded: what JSON has no number for becomes text. */
#include "apps/run/values.h"

#include <weir/cast.h>
#include <weir/parse.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static json_t *real_sample(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : weir_real(value).text);
}

static json_t *sample(weir_type type, const char *data, int64_t at)
{
    union {
        int64_t whole;
        double real;
    } wide;
    weir_type to = type == WEIR_U64 ? type : weir_type_fits(type, WEIR_I64) ? WEIR_I64 : WEIR_F64;
    weir_kernel_cast(&(weir_cast){&wide, data + at * weir_type_bytes(type), (int)to, (int)type, 1},
                     NULL);
    if (to == WEIR_F64)
        return real_sample(wide.real);
    if (to == WEIR_U64 && wide.whole < 0)
        return json_sprintf("%" PRIu64, (uint64_t)wide.whole);
    return json_integer(wide.whole);
}

weir_status app_values_add(json_t *results, const char *name, weir_session *session,
                           weir_stream *array, int64_t most_values)
{
    const weir_description *shape = weir_stream_description(array);
    int64_t rows = weir_min(shape->rows, most_values / weir_max(shape->cols, 1));
    void *data = weir_allocate(rows * shape->cols, (size_t)weir_type_bytes(shape->type));
    weir_status status =
        rows > 0 ? weir_array_read(session, array, (weir_region){0, rows}, data) : WEIR_OK;

    json_t *values = json_array();
    for (int64_t row = 0; !status && row < rows; row++) {
        json_t *line = json_array();
        for (int64_t col = 0; col < shape->cols; col++)
            json_array_append_new(line, sample(shape->type, data, row * shape->cols + col));
        json_array_append_new(values, line);
    }
    free(data);

    json_t *result = json_object();
    app_result_text(result, "type", weir_type_name(shape->type));
    app_result_integer(result, "rows", shape->rows);
    app_result_integer(result, "cols", shape->cols);
    app_result_flag(result, "complete", rows == shape->rows);
    json_object_set_new(result, "values", values);
    json_object_set_new(results, name, result);
    return status;
}

static weir_real_text format_sample(const json_t *value, bool is_single)
{
    weir_real_text cell;
    if (json_is_real(value))
        return is_single ? weir_real_single((float)json_real_value(value))
                         : weir_real(json_real_value(value));
    if (json_is_integer(value))
        snprintf(cell.text, sizeof cell.text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        snprintf(cell.text, sizeof cell.text, "%s", json_string_value(value));
    return cell;
}

static void print_rows(const json_t *values, bool is_single)
{
    size_t width = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t row = 0; row < json_array_size(values); row++) {
            const json_t *line = json_array_get(values, row);
            for (size_t col = 0; col < json_array_size(line); col++) {
                weir_real_text cell = format_sample(json_array_get(line, col), is_single);
                if (pass == 1)
                    printf("  %*s%s", (int)width, cell.text,
                           col + 1 == json_array_size(line) ? "\n" : "");
                else if (strlen(cell.text) > width)
                    width = strlen(cell.text);
            }
        }
    }
}

void app_values_print(json_t *results)
{
    const char *name = NULL;
    json_t *result = NULL;
    json_object_foreach(results, name, result)
    {
        const char *type = json_string_value(json_object_get(result, "type"));
        const json_t *values = json_object_get(result, "values");
        printf("%s: %" JSON_INTEGER_FORMAT " x %" JSON_INTEGER_FORMAT " %s", name,
               json_integer_value(json_object_get(result, "rows")),
               json_integer_value(json_object_get(result, "cols")), type);
        if (json_is_false(json_object_get(result, "complete")))
            printf(", of which only the first %zu rows are shown; a 'write' step would save all",
                   json_array_size(values));
        putchar('\n');
        print_rows(values, strcmp(type, "f32") == 0);
        putchar('\n');
    }
}
