/* The filters on panels of vectors. All but the writer are divisible, so chains of them fuse. */
#include "filters/linalg/laf_filters.h"

#include <string.h>

enum {
    BASIS_BATCH = 128, /* blocks of a basis handed to a kernel at once */
    WRITE_BYTES = 4 << 20,
};

static weir_status check_widths(weir_setup *setup, int first_input)
{
    setup->grain = VECTOR_GRAIN;
    for (int input = first_input; input < setup->input_count; input++)
        if (setup->inputs[input].cols > WEIR_MAX_WIDTH)
            return weir_fail(WEIR_BAD_INPUT, "a block of vectors has over %d columns",
                             WEIR_MAX_WIDTH);
    return WEIR_OK;
}

static int64_t count_columns(const weir_setup *setup, int first_input)
{
    int64_t columns = 0;
    for (int input = first_input; input < setup->input_count; input++)
        columns += setup->inputs[input].cols;
    return columns;
}

struct batch {
    weir_columns blocks[BASIS_BATCH];
    int count;
    int64_t columns;
};

static void take_batch(const weir_task *task, int first_input, struct batch *batch)
{
    batch->count = (int)weir_min(weir_task_input_count(task) - first_input, BASIS_BATCH);
    batch->columns = 0;
    for (int b = 0; b < batch->count; b++) {
        weir_view view = weir_task_input(task, first_input + b);
        batch->blocks[b] = (weir_columns){view.data, (int)view.cols};
        batch->columns += view.cols;
    }
}

static weir_status fill_describe(weir_setup *setup)
{
    const struct fill_params *params = setup->params;
    if (params->width < 1 || params->width > WEIR_MAX_WIDTH)
        return weir_fail(WEIR_BAD_INPUT, "a block of vectors has 1 to %d columns", WEIR_MAX_WIDTH);
    setup->tasks = params->panels;
    setup->outputs[0].cols = params->width;
    setup->grain = VECTOR_GRAIN;
    return WEIR_OK;
}

static weir_status fill_run(weir_task *task)
{
    const struct fill_params *params = weir_task_params(task);
    weir_view out = weir_task_output(task, 0);
    weir_fill fill = {params->kind, params->seed, out.first_row, out.rows, params->width, out.data};
    weir_kernel_fill(&fill, weir_task_stream(task));
    return WEIR_OK;
}

const weir_filter fill_filter = {
    .name = "fill",
    .help = "Make random vectors, unit vectors or ones",
    .outputs = {{"out", WEIR_F64}},
    .params_size = sizeof(struct fill_params),
    .divisible = true,
    .describe = fill_describe,
    .cpu = fill_run,
    .cuda = fill_run,
};

static weir_status gram_describe(weir_setup *setup)
{
    setup->outputs[0].rows = count_columns(setup, 1);
    setup->gpu_scratch_bytes =
        weir_kernel_reduce_scratch(setup->outputs[0].rows * setup->inputs[0].cols);
    return check_widths(setup, 0);
}

static weir_status gram_run(weir_task *task)
{
    weir_view w = weir_task_input(task, 0);
    struct batch batch;
    weir_gram gram = {.rows = w.rows,
                      .v = batch.blocks,
                      .w = {w.data, (int)w.cols},
                      .result = weir_task_output(task, 0).data,
                      .scratch = weir_task_scratch(task)};
    for (int input = 1; input < weir_task_input_count(task); input += BASIS_BATCH) {
        take_batch(task, input, &batch);
        gram.count = batch.count;
        weir_kernel_gram(&gram, weir_task_stream(task));
        gram.result += batch.columns * w.cols;
    }
    return WEIR_OK;
}

const weir_filter gram_filter = {
    .name = "gram",
    .help = "Take the dot products of a basis with a block of vectors",
    .inputs = {{"w", WEIR_F64}, {"v", WEIR_F64, .repeats = true}},
    .outputs = {{"gram", WEIR_F64, WEIR_REDUCE}},
    .divisible = true,
    .describe = gram_describe,
    .cpu = gram_run,
    .cuda = gram_run,
};

static weir_status gemm_describe(weir_setup *setup)
{
    const struct gemm_params *params = setup->params;
    const weir_description *c = &setup->inputs[0];
    if (c->rows == 0 || c->rows != count_columns(setup, 1 + params->adds) ||
        (params->adds && setup->inputs[1].cols != c->cols))
        return weir_fail(WEIR_BAD_INPUT, "the coefficients do not match the vectors' columns");
    return check_widths(setup, 0);
}

static weir_status gemm_run(weir_task *task)
{
    const struct gemm_params *params = weir_task_params(task);
    weir_view y = weir_task_output(task, 0);
    struct batch batch;
    weir_gemm gemm = {.rows = y.rows,
                      .v = batch.blocks,
                      .c = weir_task_input(task, 0).data,
                      .alpha = params->alpha,
                      .width = (int)y.cols,
                      .w = params->adds ? weir_task_input(task, 1).data : NULL,
                      .y = y.data};
    for (int input = 1 + params->adds; input < weir_task_input_count(task); input += BASIS_BATCH) {
        take_batch(task, input, &batch);
        gemm.count = batch.count;
        weir_kernel_gemm(&gemm, weir_task_stream(task));
        gemm.c += batch.columns * y.cols;
        gemm.w = gemm.y;
    }
    return WEIR_OK;
}

const weir_filter gemm_filter = {
    .name = "gemm",
    .help = "Combine the columns of a basis",
    .inputs = {{"c", WEIR_F64, WEIR_BROADCAST}, {"v", WEIR_F64, .repeats = true}},
    .outputs = {{"y", WEIR_F64}},
    .params_size = sizeof(struct gemm_params),
    .divisible = true,
    .describe = gemm_describe,
    .cpu = gemm_run,
    .cuda = gemm_run,
};

const weir_filter gemm_add_filter = {
    .name = "gemm_add",
    .help = "Add combinations of the columns of a basis to a block of vectors",
    .inputs = {{"c", WEIR_F64, WEIR_BROADCAST}, {"w", WEIR_F64}, {"v", WEIR_F64, .repeats = true}},
    .outputs = {{"y", WEIR_F64, .overwrites = "w"}},
    .params_size = sizeof(struct gemm_params),
    .divisible = true,
    .describe = gemm_describe,
    .cpu = gemm_run,
    .cuda = gemm_run,
};

static weir_status pair_describe(weir_setup *setup)
{
    if (setup->inputs[setup->input_count - 1].cols != setup->inputs[0].cols)
        return weir_fail(WEIR_BAD_INPUT, "the two blocks of vectors differ in width");
    return check_widths(setup, 0);
}

static weir_status run_columnwise(weir_task *task, void (*kernel)(const weir_columnwise *, void *))
{
    const struct column_params *params = weir_task_params(task);
    weir_view x = weir_task_input(task, 0);
    weir_columnwise operation = {
        .rows = x.rows,
        .width = (int)x.cols,
        .x = x.data,
        .y = weir_task_input_count(task) > 1 ? weir_task_input(task, 1).data : NULL,
        .out = weir_task_output(task, 0).data,
        .scratch = weir_task_scratch(task),
    };
    memcpy(operation.a, params->a, sizeof operation.a);
    memcpy(operation.b, params->b, sizeof operation.b);
    kernel(&operation, weir_task_stream(task));
    return WEIR_OK;
}

static weir_status axpby_run(weir_task *task)
{
    return run_columnwise(task, weir_kernel_axpby);
}

const weir_filter axpby_filter = {
    .name = "axpby",
    .help = "Scale each column, and add a multiple of another's",
    .inputs = {{"x", WEIR_F64}, {"y", WEIR_F64, .repeats = true}},
    .outputs = {{"out", WEIR_F64, .overwrites = "x"}},
    .params_size = sizeof(struct column_params),
    .divisible = true,
    .describe = pair_describe,
    .cpu = axpby_run,
    .cuda = axpby_run,
};

static weir_status jacobi_describe(weir_setup *setup)
{
    if (setup->inputs[1].cols != 1)
        return weir_fail(WEIR_BAD_INPUT, "the diagonal must be a single column");
    return check_widths(setup, 0);
}

static weir_status jacobi_run(weir_task *task)
{
    return run_columnwise(task, weir_kernel_jacobi);
}

const weir_filter jacobi_filter = {
    .name = "jacobi",
    .help = "Divide each column by a shifted diagonal",
    .inputs = {{"x", WEIR_F64}, {"diagonal", WEIR_F64}},
    .outputs = {{"out", WEIR_F64, .overwrites = "x"}},
    .params_size = sizeof(struct column_params),
    .divisible = true,
    .describe = jacobi_describe,
    .cpu = jacobi_run,
    .cuda = jacobi_run,
};

static weir_status dot_describe(weir_setup *setup)
{
    setup->outputs[0].rows = 1;
    setup->gpu_scratch_bytes = weir_kernel_reduce_scratch(setup->inputs[0].cols);
    return pair_describe(setup);
}

static weir_status dot_run(weir_task *task)
{
    return run_columnwise(task, weir_kernel_dot);
}

const weir_filter dot_filter = {
    .name = "dot",
    .help = "Take the dot product of each pair of columns",
    .inputs = {{"x", WEIR_F64}, {"y", WEIR_F64}},
    .outputs = {{"dots", WEIR_F64, WEIR_REDUCE}},
    .params_size = sizeof(struct column_params),
    .divisible = true,
    .describe = dot_describe,
    .cpu = dot_run,
    .cuda = dot_run,
};

/* The rows that are interleaved and written at once. */
static int64_t write_rows(const weir_layout *panels, int64_t row_bytes)
{
    int64_t mean_rows = weir_layout_rows(panels) / weir_max(weir_layout_blocks(panels), 1);
    return weir_max(weir_min(mean_rows / 4, WRITE_BYTES / weir_max(row_bytes, 1)), 1);
}

static weir_status write_describe(weir_setup *setup)
{
    const struct write_params *params = setup->params;
    int64_t row_bytes = count_columns(setup, 0) * (int64_t)sizeof(double);
    setup->scratch_bytes = write_rows(params->panels, row_bytes) * row_bytes;
    return WEIR_OK;
}

static weir_status write_cpu(weir_task *task)
{
    const struct write_params *params = weir_task_params(task);
    int64_t row_bytes = 0;
    for (int input = 0; input < weir_task_input_count(task); input++)
        row_bytes += weir_task_input(task, input).row_bytes;
    weir_region panel = weir_task_rows(task);
    int64_t step = write_rows(params->panels, row_bytes);

    weir_status status = WEIR_OK;
    for (int64_t first = 0; first < panel.rows && status == WEIR_OK; first += step) {
        int64_t rows = weir_min(step, panel.rows - first);
        char *column = weir_task_scratch(task);
        for (int input = 0; input < weir_task_input_count(task); input++) {
            weir_view view = weir_task_input(task, input);
            for (int64_t row = 0; row < rows; row++)
                memcpy(column + row * row_bytes, weir_row(&view, first + row),
                       (size_t)view.row_bytes);
            column += view.row_bytes;
        }
        status = weir_output_write(params->output,
                                   params->offset + (panel.first_row + first) * row_bytes,
                                   weir_task_scratch(task), rows * row_bytes);
    }
    return status;
}

const weir_filter write_vectors_filter = {
    .name = "write_vectors",
    .help = "Write blocks of vectors side by side into a file",
    .inputs = {{"v", WEIR_F64, .repeats = true}},
    .params_size = sizeof(struct write_params),
    .describe = write_describe,
    .cpu = write_cpu,
};
