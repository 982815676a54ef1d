/* The "format" filter: rows of numbers as lines of text. */
#include "filters/io/decimal.h"

#include <weir/graph.h>
#include <weir/io.h>

#include <math.h>
#include <string.h>

enum {
    BUFFER_BYTES = 16 << 10,
    LONGEST_SEPARATOR = 15,
    LONGEST_FIELD = DECIMAL_MAX_OUTPUT + LONGEST_SEPARATOR + 1,
};

typedef struct formatting {
    decimal_table *table;
    char separator[LONGEST_SEPARATOR + 1];
} formatting;

static char *format_real(const decimal_table *table, double value, char *out)
{
    if (isnan(value))
        return stpcpy(out, "nan");
    if (isinf(value))
        return stpcpy(out, value < 0 ? "-inf" : "inf");
    return decimal_format(table, value, out);
}

static char *format_sample(const decimal_table *table, const weir_view *in, int64_t i, char *out)
{
    if (in->type == WEIR_F64)
        return format_real(table, ((const double *)in->data)[i], out);
    uint64_t value = ((const uint64_t *)in->data)[i];
    if (in->type == WEIR_I64 && (int64_t)value < 0) {
        *out++ = '-';
        value = -value;
    }
    return decimal_format_integer(value, out);
}

/* The rows of one emit stay in one block, so each ends with a line unless the line is too long. */
static weir_status lines_cpu(weir_task *task)
{
    const formatting *params = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    char text[BUFFER_BYTES];
    char *at = text;
    int64_t block = weir_min(weir_task_output(task, 0).rows, BUFFER_BYTES);
    weir_status status = WEIR_OK;
    for (int64_t i = 0, col = 0; i < in.rows * in.cols && !status; i++) {
        at = format_sample(params->table, &in, i, at);
        col = col + 1 < in.cols ? col + 1 : 0;
        at = stpcpy(at, col ? params->separator : "\n");
        if (at - text + LONGEST_FIELD * (col ? 1 : in.cols) > (col ? BUFFER_BYTES : block)) {
            status = weir_task_emit(task, 0, text, at - text);
            at = text;
        }
    }
    return status ? status : weir_task_emit(task, 0, text, at - text);
}

static const weir_filter lines_filter = {
    .name = "format_lines",
    .help = "Turn rows of 64-bit numbers into lines",
    .inputs = {{"in"}},
    .outputs = {{"text", WEIR_U8, WEIR_EMIT, .cols = 1}},
    .params_size = sizeof(formatting),
    .cpu = lines_cpu,
};

static weir_status destroy_table(void *table, weir_status outcome)
{
    decimal_table_destroy(table);
    return outcome;
}

static weir_status format_build(weir_build *build)
{
    const char *separator = ((const weir_format_params *)build->params)->separator;
    separator = separator ? separator : ",";
    if (strlen(separator) > LONGEST_SEPARATOR)
        return weir_fail(WEIR_BAD_INPUT, "`separator` may have at most %d bytes",
                         LONGEST_SEPARATOR);
    formatting params = {decimal_table_create()};
    memcpy(params.separator, separator, strlen(separator));

    weir_stream *wide = NULL;
    weir_type type = weir_stream_description(build->inputs[0])->type;
    weir_cast_params cast = {weir_type_fits(type, WEIR_I64) ? WEIR_I64 : WEIR_F64};
    if (weir_type_bytes(type) == sizeof(int64_t))
        wide = weir_stream_retain(build->inputs[0]);
    else
        weir_graph_add(build->graph, &weir_cast_filter, &cast, build->inputs, 1, &wide);
    weir_graph_add(build->graph, &lines_filter, &params, &wide, 1, build->outputs);
    weir_stream_release(wide);
    weir_graph_defer(build->graph, destroy_table, params.table);
    return WEIR_OK;
}

const weir_filter weir_format_filter = {
    .name = "format",
    .help = "Turn each row into a line of numbers that read back exactly",
    .inputs = {{"in"}},
    .outputs = {{"text", WEIR_U8}},
    .params = {WEIR_PARAM(weir_format_params, separator, ",", "between the numbers of a line")},
    .build = format_build,
    .only_records = true,
};
