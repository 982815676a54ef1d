/* The "read" filter. Samples that lie end to end in C order become an array with no task at all.
 * Any others are collected by tasks. A last step converts those in a foreign encoding. */
#include "filters/io/array/open.h"

#include <weir/engine.h>
#include <weir/sample_kernels.h>

#include <stdlib.h>

static weir_status convert_describe(weir_setup *setup)
{
    if (((const weir_encoding *)setup->params)->is_half)
        setup->outputs[0].type = WEIR_F32;
    return WEIR_OK;
}

static weir_status convert_cpu(weir_task *task)
{
    const weir_encoding *encoding = weir_task_params(task);
    weir_view in = weir_task_input(task, 0), out = weir_task_output(task, 0);
    if (encoding->is_half)
        weir_kernel_widen_halves(out.data, in.data, in.rows * in.cols, encoding->is_swapped);
    else
        weir_kernel_swap_bytes(out.data, in.data, in.rows * in.cols, weir_type_bytes(in.type));
    return WEIR_OK;
}

static const weir_filter convert_filter = {
    .name = "convert_samples",
    .help = "Swap the bytes of samples, or widen 16-bit floats",
    .inputs = {{"stored"}},
    .outputs = {{"out"}},
    .params_size = sizeof(weir_encoding),
    .divisible = true,
    .describe = convert_describe,
    .cpu = convert_cpu,
};

typedef struct collection {
    const array_source *source;
    box_reader reader;
    weir_description stream;
} collection;

static weir_status collect_describe(weir_setup *setup)
{
    const collection *params = setup->params;
    setup->tasks = params->stream.layout;
    setup->outputs[0] = params->stream;
    setup->scratch_bytes = params->reader.scratch_bytes;
    return WEIR_OK;
}

static weir_status collect_cpu(weir_task *task)
{
    const collection *params = weir_task_params(task);
    const array_source *source = params->source;
    weir_view out = weir_task_output(task, 0);
    weir_status status = WEIR_OK;
    for (int64_t done = 0, count = out.rows * out.cols; done < count && !status;) {
        weir_box box =
            box_starting_at(&source->grid, out.first_row * out.cols + done, count - done);
        box_data to = {&box, (char *)out.data + done * source_sample_bytes(source)};
        status = params->reader.read(source, to, weir_task_scratch(task));
        done += grid_samples(&box.grid, 0);
    }
    return status;
}

static const weir_filter collect_filter = {
    .name = "collect_rows",
    .help = "Put together rows of an array that is chunked, or stored in another order",
    .outputs = {{"stored"}},
    .params_size = sizeof(collection),
    .describe = collect_describe,
    .cpu = collect_cpu,
    .locates_bad_input = true,
};

/* The rows that span one of the reader's units. */
static int64_t band_rows(const collection *params)
{
    const weir_grid *grid = &params->source->grid, *unit = &params->reader.unit;
    for (int axis = 0; axis < unit->axes; axis++) {
        int64_t depth = weir_min(unit->sizes[axis], grid->sizes[axis]);
        if (depth > 1)
            return weir_divide_up(depth * grid_samples(grid, axis + 1), params->stream.cols);
    }
    return 1;
}

/* Whole bands, or else a band in as few parts as leave room for every worker, and for later
 * filters to widen a block to f64. */
static int64_t block_rows(const collection *params)
{
    const array_source *source = params->source;
    int64_t usual = weir_session_block_rows(source->session, params->stream);
    int64_t band = band_rows(params);
    if (band <= usual)
        return usual / band * band;
    int64_t usable = weir_budget_usable(source->session);
    int64_t share = usable / (weir_session_resources(source->session)->threads + 2);
    int64_t samples = weir_min((share - params->reader.scratch_bytes) / source_sample_bytes(source),
                               usable / 4 / (int64_t)sizeof(double));
    int64_t most = weir_max(usual, samples / params->stream.cols);
    return weir_divide_up(band, weir_divide_up(band, most));
}

static weir_status require_room(array_source *source, const collection *params)
{
    const char *path = weir_file_path(source->file);
    int64_t row_bytes = params->stream.cols * source_sample_bytes(source);
    int64_t row = weir_budget_buffer(row_bytes);
    int64_t scratch = params->reader.scratch_bytes, library = params->reader.library_bytes;
    char *what = row > scratch
                     ? weir_format("a row of %s, unless `row_axes` makes its rows smaller", path)
                     : weir_format("the %s of %s", source->dataset ? "chunks" : "order", path);
    int64_t least = row + weir_budget_buffer(scratch) + library;
    /* The budget that a refusal names must also hold blocks, which grow with it. */
    int64_t rows =
        weir_min(weir_session_block_rows(source->session, params->stream), params->stream.rows);
    int64_t blocks = 2 * weir_budget_buffer(rows * row_bytes) + least / 8;
    bool fits = least <= weir_budget_usable(source->session);
    weir_status status =
        fits ? WEIR_OK : weir_budget_require(source->session, least + blocks, what);
    if (!status)
        status = weir_budget_charge(source->session, library, what);
    if (!status)
        source->charged = library;
    free(what);
    return status;
}

static weir_status record_samples(weir_graph *graph, array_source *source, int row_axes,
                                  weir_stream **samples)
{
    collection params = {source};
    params.stream = grid_to_stream(&source->grid, row_axes, source->encoding.type);
    weir_status status = WEIR_OK;
    if (params.stream.rows > 0) {
        if (source->is_fortran)
            params.reader = fortran_reader_create(source);
        else if (source->offset < 0)
            status = chunk_reader_create(source, &params.reader);
        status = status ? status : require_room(source, &params);
    }
    if (status)
        return status;
    if (!params.reader.read) {
        *samples = weir_array_from_span(source->file, params.stream, weir_max(source->offset, 0));
        return WEIR_OK;
    }
    params.stream.layout = weir_layout_dealt(params.stream.rows, block_rows(&params),
                                             weir_session_resources(source->session)->ranks);
    weir_graph_add(graph, &collect_filter, &params, NULL, 0, samples);
    weir_layout_release(params.stream.layout);
    return weir_graph_status(graph);
}

static weir_status close_source(void *source, weir_status outcome)
{
    source_close(source);
    return outcome;
}

static weir_status read_build(weir_build *build)
{
    const weir_read_params *params = build->params;
    array_source *source = NULL;
    weir_stream *samples = NULL;
    weir_status status = source_open(build->session, params, &source);
    if (!status) {
        int row_axes = (int)weir_clamp(params->row_axes, 1, source->grid.axes);
        status = record_samples(build->graph, source, row_axes, &samples);
    }
    if (!status && (source->encoding.is_half || source->encoding.is_swapped))
        weir_graph_add(build->graph, &convert_filter, &source->encoding, &samples, 1,
                       build->outputs);
    else if (!status)
        build->outputs[0] = weir_stream_retain(samples);
    weir_stream_release(samples);
    weir_graph_defer(build->graph, close_source, source);
    return status;
}

const weir_filter weir_read_filter = {
    .name = "read",
    .help = "Read an HDF5 dataset, a .npy file or raw samples",
    .outputs = {{"out", .help = "the first axis is the rows"}},
    .params =
        {
            WEIR_REQUIRED(weir_read_params, path, "the file"),
            WEIR_PARAM(weir_read_params, dataset, NULL, "of an HDF5 file that has several"),
            WEIR_PARAM(weir_read_params, row_axes, 1, "the leading axes that fold into the rows",
                       .least = 0, .most = WEIR_MAX_FILE_AXES),
            WEIR_PARAM(weir_read_params, type, WEIR_ANY, "of the samples of a raw file",
                       .choices = "auto" WEIR_TYPE_CHOICES),
            WEIR_PARAM(weir_read_params, shape, NULL,
                       "of a raw file: 1000x3, or -1x3 for all its rows; by default one column"),
            WEIR_PARAM(weir_read_params, offset, 0, "the bytes before a raw file's samples"),
            WEIR_PARAM(weir_read_params, big_endian, false, "the byte order of a raw file"),
        },
    .build = read_build,
    .only_records = true,
    .locates_bad_input = true,
};

weir_status weir_array_open(weir_session *session, const weir_read_params *params,
                            weir_stream **array)
{
    weir_graph *graph = weir_graph_create(session);
    weir_graph_add(graph, &weir_read_filter, params, NULL, 0, array);
    weir_status status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    if (status) {
        weir_stream_release(*array);
        *array = NULL;
    }
    return status;
}
