/* The filters that read matrix blocks. */
#include "filters/linalg/laf_filters.h"

#include <inttypes.h>

static weir_status index_describe(weir_setup *setup)
{
    const struct index_params *params = setup->params;
    setup->outputs[0].layout = params->partition->directories;
    return WEIR_OK;
}

static weir_status index_cpu(weir_task *task)
{
    const struct index_params *params = weir_task_params(task);
    const struct matrix_block *block = &params->partition->blocks[weir_task_index(task)];
    weir_view tiles = weir_task_input(task, 0);
    weir_view directory = weir_task_output(task, 0);
    weir_window window = {block->rows.first_row, block->rows.first_row + block->rows.rows,
                          block->columns.first_row, block->columns.first_row + block->columns.rows};
    if (!weir_directory_build(tiles.data, tiles.rows, window, directory.data, directory.rows))
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the file is damaged: a tile of rows %" PRId64 " to %" PRId64
                         " is not well formed",
                         params->matrix_name, window.first_row + 1, window.end_row);
    return WEIR_OK;
}

const weir_filter index_filter = {
    .name = "index_tiles",
    .help = "Check a block of sparse tiles and build its directory",
    .inputs = {{"tiles", WEIR_U8, WEIR_BLOCK}},
    .outputs = {{"directory", WEIR_I32, WEIR_BLOCK}},
    .params_size = sizeof(struct index_params),
    .describe = index_describe,
    .cpu = index_cpu,
    .locates_bad_input = true,
};

static weir_status do_nothing(weir_task *task)
{
    (void)task;
    return WEIR_OK;
}

const weir_filter preload_filter = {
    .name = "preload_tiles",
    .help = "Bring a block of sparse tiles to the device",
    .inputs = {{"tiles", WEIR_U8, WEIR_BLOCK}, {"directory", WEIR_I32, WEIR_BLOCK}},
    .cpu = do_nothing,
    .cuda = do_nothing,
};

enum spmm_input {
    TILES,
    DIRECTORY,
    X,
    U,
    V,
};

static weir_status spmm_describe(weir_setup *setup)
{
    const struct spmm_params *params = setup->params;
    const weir_description *inputs = setup->inputs;
    for (int input = X; input <= V; input++)
        if (inputs[input].cols != inputs[X].cols || inputs[input].cols > WEIR_MAX_WIDTH ||
            inputs[input].rows != weir_layout_rows(params->partition->panels))
            return weir_fail(WEIR_BAD_INPUT,
                             "the vectors do not have the matrix's rows and one width");
    setup->outputs[0].cols = inputs[X].cols;
    setup->outputs[0].layout = params->partition->panels;
    setup->grain = params->partition->grain;
    bool terms[] = {params->beta != 0, params->gamma != 0};
    setup->route_key = weir_hash(terms, sizeof terms, params->partition->hash) | 1;
    return WEIR_OK;
}

static void spmm_route(weir_route *route)
{
    const struct spmm_params *params = route->params;
    const struct matrix_block *block = &params->partition->blocks[route->index];
    bool is_output = route->port->access == WEIR_ACCUMULATE;
    if (!is_output && route->stream == X)
        weir_route_add(route, block->columns);
    else if (is_output ||
             (block->opens_panel && (route->stream == U ? params->beta : params->gamma) != 0))
        weir_route_add(route, block->rows);
}

static const double *term_at(const weir_task *task, enum spmm_input input, int64_t row)
{
    weir_view view = weir_task_input(task, (int)input);
    return view.rows > 0 ? weir_row(&view, row - view.first_row) : NULL;
}

static weir_status spmm_run(weir_task *task)
{
    const struct spmm_params *params = weir_task_params(task);
    weir_view x = weir_task_input(task, X);
    weir_view y = weir_task_output(task, 0);
    weir_spmm product = {
        .block = weir_task_input(task, TILES).data,
        .directory = weir_task_input(task, DIRECTORY).data,
        .mode = params->mode,
        .width = (int)y.cols,
        .first_row = y.first_row,
        .rows = y.rows,
        .x = x.data,
        .x_first_row = x.first_row,
        .alpha = params->alpha,
        .beta = params->beta,
        .gamma = params->gamma,
        .u = term_at(task, U, y.first_row),
        .v = term_at(task, V, y.first_row),
        .y = y.data,
        .add = !weir_task_is_first(task, 0),
    };
    weir_kernel_spmm(&product, weir_task_stream(task));
    return WEIR_OK;
}

const weir_filter spmm_filter = {
    .name = "spmm",
    .help = "Multiply vectors by a sparse matrix, and add multiples of two others",
    .inputs = {[TILES] = {"tiles", WEIR_U8, WEIR_BLOCK},
               [DIRECTORY] = {"directory", WEIR_I32, WEIR_BLOCK},
               [X] = {"x", WEIR_F64, WEIR_REGIONS},
               [U] = {"u", WEIR_F64, WEIR_REGIONS},
               [V] = {"v", WEIR_F64, WEIR_REGIONS}},
    .outputs = {{"y", WEIR_F64, WEIR_ACCUMULATE, .sets_first = true, .overwrites = "v"}},
    .params_size = sizeof(struct spmm_params),
    .divisible = true,
    .describe = spmm_describe,
    .route = spmm_route,
    .cpu = spmm_run,
    .cuda = spmm_run,
};
