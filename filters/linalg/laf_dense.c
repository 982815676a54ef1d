/* LAF's calls on values of any shape: making them, arithmetic, and getting them back. */
#include "filters/linalg/dense/operands.h"
#include "filters/linalg/laf_state.h"

#include <weir/io.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

void weir_laf_assign(weir_stream **variable, weir_stream *value)
{
    weir_stream_release(*variable);
    *variable = value;
}

/* Keeps a failure for the next call that returns a status, and lets go of the value that met it. */
static weir_dense *kept_unless(weir_laf *laf, weir_status status, weir_dense *value)
{
    weir_graph_note(laf->graph, status);
    if (status != WEIR_OK)
        weir_laf_assign(&value, NULL);
    return value;
}

static weir_dense *record(weir_laf *laf, const weir_filter *filter, const void *params,
                          weir_dense *const *inputs, int count)
{
    const weir_description *first =
        count > 0 && inputs[0] ? weir_stream_description(inputs[0]) : NULL;
    if (first && first->rows != WEIR_UNKNOWN)
        laf_count_tasks(laf, weir_layout_blocks(first->layout));
    weir_dense *output = NULL;
    weir_graph_add(laf->graph, filter, params, inputs, count, &output);
    return output;
}

weir_dense *weir_laf_cast(weir_laf *laf, weir_dense *x, weir_type type)
{
    return stream_as_type(laf->graph, x, type);
}

/* alpha x + y, or alpha x if `count` is 1. */
static weir_dense *combine(weir_laf *laf, struct combine_params params, weir_dense *x,
                           weir_dense *y, int count)
{
    weir_dense *inputs[] = {weir_laf_cast(laf, x, WEIR_F64), weir_laf_cast(laf, y, WEIR_F64)};
    weir_dense *output =
        record(laf, count == 1 ? &scale_filter : &axpy_filter, &params, inputs, count);
    weir_stream_release(inputs[0]);
    weir_stream_release(inputs[1]);
    return output;
}

weir_dense *weir_laf_scale(weir_laf *laf, double alpha, weir_dense *x)
{
    return combine(laf, (struct combine_params){alpha}, x, NULL, 1);
}

weir_dense *weir_laf_axpy(weir_laf *laf, double alpha, weir_dense *x, weir_dense *y)
{
    return combine(laf, (struct combine_params){alpha}, x, y, 2);
}

weir_dense *weir_laf_load(weir_laf *laf, const char *path, const char *dataset)
{
    weir_dense *x = NULL;
    weir_status status = weir_graph_status(laf->graph);
    if (status == WEIR_OK)
        status = weir_array_open(laf->session, &(weir_read_params){path, dataset}, &x);
    return kept_unless(laf, status, x);
}

weir_vectors *weir_laf_load_vectors(weir_laf *laf, const char *path, const char *dataset)
{
    weir_dense *stored = weir_laf_load(laf, path, dataset);
    if (!stored)
        return NULL;
    const weir_description *shape = weir_stream_description(stored);
    if (shape->rows != weir_laf_rows(laf) || shape->cols > WEIR_MAX_WIDTH)
        return kept_unless(laf,
                           weir_fail(WEIR_BAD_INPUT,
                                     "%s: the array is %s, but these vectors have %" PRId64
                                     " rows and 1 to %d columns",
                                     path, shape_text(shape).text, weir_laf_rows(laf),
                                     WEIR_MAX_WIDTH),
                           stored);
    weir_vectors *x =
        combine(laf, (struct combine_params){1, laf->partition.panels}, stored, NULL, 1);
    weir_stream_release(stored);
    return x;
}

/* What the caller lent is needed until the source has run, so it runs now. Whatever could serve as
 * vectors is cut as they are. */
static weir_dense *make(weir_laf *laf, struct source_params params)
{
    weir_description *shape = &params.description;
    if (shape->type <= WEIR_ANY || shape->type >= WEIR_TYPES || shape->rows < 0 || shape->cols < 1)
        return kept_unless(laf,
                           weir_fail(WEIR_BAD_INPUT,
                                     "a matrix needs a type, 0 or more rows and 1 or more columns, "
                                     "and this one is %" PRId64 " x %" PRId64,
                                     shape->rows, shape->cols),
                           NULL);
    if (shape->rows == weir_laf_rows(laf) && shape->cols <= WEIR_MAX_WIDTH)
        shape->layout = weir_layout_retain(laf->partition.panels);
    else
        shape->layout =
            weir_layout_dealt(shape->rows, weir_session_block_rows(laf->session, *shape),
                              weir_session_resources(laf->session)->ranks);
    weir_dense *x = record(laf, &source_filter, &params, NULL, 0);
    weir_layout_release(shape->layout);
    return kept_unless(laf, weir_laf_run(laf), x);
}

weir_dense *weir_laf_copy(weir_laf *laf, weir_type type, int64_t rows, int64_t cols,
                          const void *values)
{
    return make(laf, (struct source_params){{type, rows, cols}, .values = values});
}

weir_dense *weir_laf_generate(weir_laf *laf, int64_t rows, int64_t cols, weir_laf_entry *entry,
                              void *context)
{
    return make(laf,
                (struct source_params){{WEIR_F64, rows, cols}, .entry = entry, .context = context});
}

weir_dense *weir_laf_matmul_transposed(weir_laf *laf, weir_dense *a, bool transpose_a,
                                       weir_dense *b, bool transpose_b)
{
    weir_matmul_params params = {transpose_a, transpose_b};
    return record(laf, &weir_matmul_filter, &params, (weir_dense *[]){a, b}, 2);
}

weir_dense *weir_laf_matmul(weir_laf *laf, weir_dense *a, weir_dense *b)
{
    return weir_laf_matmul_transposed(laf, a, false, b, false);
}

weir_status weir_laf_inner(weir_laf *laf, weir_dense *x, weir_dense *y, double *product)
{
    weir_small *sum = record(laf, &weir_dot_filter, NULL, (weir_dense *[]){x, y}, 2);
    weir_status status = weir_laf_read(laf, sum, product);
    weir_stream_release(sum);
    return status;
}

/* What to scale x by if squares may have overflowed or vanished in `sum`; or else 0. Floats only
 * need to become doubles. */
static double safe_factor(weir_type type, double sum)
{
    if (type == WEIR_F32)
        return isinf(sum) || sum < 0x1p-80 ? 1 : 0;
    if (isinf(sum))
        return 0x1p-600;
    return sum < 0x1p-900 ? 0x1p600 : 0;
}

weir_status weir_laf_norm(weir_laf *laf, weir_dense *x, double *norm)
{
    double sum = 0;
    weir_status status = weir_laf_inner(laf, x, x, &sum);
    *norm = sqrt(sum);
    double factor = status == WEIR_OK ? safe_factor(weir_stream_description(x)->type, sum) : 0;
    if (factor == 0)
        return status;
    weir_dense *scaled = weir_laf_scale(laf, factor, x);
    weir_small *squares = record(laf, &weir_dot_filter, NULL, (weir_dense *[]){scaled, scaled}, 2);
    weir_stream_release(scaled);
    status = weir_laf_read(laf, squares, &sum);
    weir_stream_release(squares);
    *norm = sqrt(sum) / factor;
    return status;
}

/* Widens in place, from the end, so that no converted copy of x has to be stored. */
static void widen_floats(double *values, int64_t count)
{
    for (int64_t i = count - 1; i >= 0; i--) {
        float value = 0;
        memcpy(&value, (const char *)values + i * (int64_t)sizeof value, sizeof value);
        values[i] = value;
    }
}

weir_status weir_laf_read_rows(weir_laf *laf, weir_dense *x, weir_region rows, double *values)
{
    bool single = x && weir_stream_description(x)->type == WEIR_F32;
    weir_dense *readable = weir_laf_cast(laf, x, single ? WEIR_F32 : WEIR_F64);
    weir_status status = weir_laf_run(laf);
    if (status == WEIR_OK)
        status = weir_array_read(laf->session, readable, rows, values);
    if (status == WEIR_OK && single)
        widen_floats(values, rows.rows * weir_stream_description(x)->cols);
    weir_stream_release(readable);
    return status;
}

weir_status weir_laf_read(weir_laf *laf, weir_dense *x, double *values)
{
    if (x && weir_stream_description(x)->rows == WEIR_UNKNOWN)
        weir_graph_note(laf->graph, weir_laf_run(laf));
    weir_region all = {0, x ? weir_stream_description(x)->rows : 0};
    return weir_laf_read_rows(laf, x, all, values);
}

weir_status weir_laf_save(weir_laf *laf, weir_dense *x, const char *path, const char *dataset)
{
    record(laf, &weir_write_filter, &(weir_write_params){path, dataset}, &x, 1);
    return weir_laf_run(laf);
}
