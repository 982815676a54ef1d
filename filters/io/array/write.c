/* The "write" and "write_text" filters. Every format is a header of fixed size and then the rows,
 * so each rank writes its blocks in place, and the header follows once the rows are counted. */
#include "filters/io/array/npy.h"

#include <weir/engine.h>
#include <weir/io.h>

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum file_format {
    FORMAT_RAW,
    FORMAT_NPY,
    FORMAT_HDF5,
} file_format;

static const int64_t header_bytes[] = {0, NPY_HEADER_BYTES, WEIR_DATASET_OFFSET};

typedef struct array_sink {
    weir_session *session;
    weir_output *output;
    file_format format;
    char *path, *dataset;
    weir_type type;
    weir_grid grid;          /* its first size may be WEIR_UNKNOWN */
    _Atomic int64_t samples; /* that this rank has written */
} array_sink;

static weir_status write_rows_cpu(weir_task *task)
{
    array_sink *sink = *(array_sink *const *)weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    sink->samples += in.rows * in.cols;
    return weir_output_write(sink->output, header_bytes[sink->format] + in.first_row * in.row_bytes,
                             in.data, in.rows * in.row_bytes);
}

static const weir_filter write_rows_filter = {
    .name = "write_rows",
    .help = "Write each block at its place in a file",
    .inputs = {{"in"}},
    .params_size = sizeof(array_sink *),
    .cpu = write_rows_cpu,
};

static weir_status settle_shape(array_sink *sink, int64_t samples)
{
    if (grid_settle(&sink->grid, samples))
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT, "%s: `shape` does not fit the stream's %" PRId64 " samples",
                     sink->path, samples);
}

static weir_status commit(array_sink *sink)
{
    int64_t samples = sink->samples;
    weir_status status = weir_sum(sink->session, &samples, 1);
    if (!status)
        status = settle_shape(sink, samples);
    if (status)
        return status;
    if (sink->format == FORMAT_HDF5)
        return weir_dataset_commit(sink->output, sink->dataset, sink->type, &sink->grid);
    if (sink->format == FORMAT_NPY && weir_session_resources(sink->session)->rank == 0)
        status = npy_write_header(sink->output, sink->type, &sink->grid);
    status = weir_agree(sink->session, status);
    return status ? status : weir_output_commit(sink->output);
}

static weir_status finish_sink(void *context, weir_status outcome)
{
    array_sink *sink = context;
    weir_status status = outcome ? outcome : commit(sink);
    weir_output_destroy(sink->output);
    free(sink->path);
    free(sink->dataset);
    free(sink);
    return status;
}

static weir_status start_sink(array_sink *sink, const weir_description *stream, const char *shape)
{
    int64_t samples = weir_max(stream->rows, 0) * stream->cols;
    sink->grid = grid_of_stream(stream);
    weir_status status = shape ? grid_parse(shape, &sink->grid) : WEIR_OK;
    if (!status && shape && stream->rows != WEIR_UNKNOWN)
        status = settle_shape(sink, samples);
    if (!status)
        status = weir_output_create(sink->session, sink->path, &sink->output);
    if (!status)
        status = sink->format == FORMAT_HDF5 ? weir_dataset_begin(sink->output, sink->dataset)
                                             : weir_output_claim(sink->output, NULL);
    int64_t bytes = header_bytes[sink->format] + samples * weir_type_bytes(sink->type);
    if (!status)
        status =
            weir_output_reserve(sink->output, stream->rows == WEIR_UNKNOWN ? WEIR_UNKNOWN : bytes);
    return status;
}

static weir_status record_sink(weir_build *build, const weir_write_params *params,
                               file_format format)
{
    const weir_description *stream = weir_stream_description(build->inputs[0]);
    array_sink *sink = weir_allocate(1, sizeof *sink);
    sink->session = build->session;
    sink->format = format;
    sink->path = weir_format("%s", params->path);
    sink->dataset = weir_format("%s", params->dataset ? params->dataset : "data");
    sink->type = stream->type;
    weir_status status = start_sink(sink, stream, params->shape);
    if (status)
        return finish_sink(sink, status);
    weir_graph_add(build->graph, &write_rows_filter, &sink, build->inputs, 1, NULL);
    weir_graph_defer(build->graph, finish_sink, sink);
    return WEIR_OK;
}

static weir_status write_build(weir_build *build)
{
    static const struct {
        const char *extension;
        file_format format;
    } formats[] = {{".h5", FORMAT_HDF5},
                   {".hdf5", FORMAT_HDF5},
                   {".npy", FORMAT_NPY},
                   {".raw", FORMAT_RAW},
                   {".bin", FORMAT_RAW}};
    const weir_write_params *params = build->params;
    const char *extension = strrchr(params->path, '.');
    for (size_t f = 0; extension && f < sizeof formats / sizeof *formats; f++) {
        if (strcasecmp(extension, formats[f].extension) != 0)
            continue;
        if (params->dataset && formats[f].format != FORMAT_HDF5)
            return weir_fail(WEIR_BAD_INPUT, "%s: `dataset` is only for HDF5 files; leave it out",
                             params->path);
        return record_sink(build, params, formats[f].format);
    }
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: the name must end in .h5, .hdf5, .npy, .raw or .bin, to give the format",
                     params->path);
}

const weir_filter weir_write_filter = {
    .name = "write",
    .help = "Write an HDF5 dataset, a .npy file or raw samples",
    .inputs = {{"in"}},
    .params =
        {
            WEIR_REQUIRED(weir_write_params, path, "ends in .h5, .hdf5, .npy, .raw or .bin"),
            WEIR_PARAM(weir_write_params, dataset, NULL, "in an HDF5 file; by default `data`"),
            WEIR_PARAM(weir_write_params, shape, NULL,
                       "such as 1000x3 or -1x3; by default the stream's"),
        },
    .build = write_build,
    .only_records = true,
    .locates_bad_input = true,
};

static weir_status write_text_build(weir_build *build)
{
    const weir_write_text_params *params = build->params;
    weir_type type = weir_stream_description(build->inputs[0])->type;
    if (type != WEIR_U8)
        return weir_fail(WEIR_BAD_INPUT, "%s: text is u8, not %s; put `format` before write_text",
                         params->path, weir_type_name(type));
    if (strcmp(params->path, "-") == 0)
        return weir_fail(WEIR_BAD_INPUT, "write_text cannot write to standard output; name a file");
    return record_sink(build, &(weir_write_params){params->path}, FORMAT_RAW);
}

const weir_filter weir_write_text_filter = {
    .name = "write_text",
    .help = "Write a stream of bytes as a file",
    .inputs = {{"in", .help = "bytes, as u8"}},
    .params = {WEIR_REQUIRED(weir_write_text_params, path, "the file")},
    .build = write_text_build,
    .only_records = true,
    .locates_bad_input = true,
};

weir_status weir_array_save(weir_session *session, weir_stream *array,
                            const weir_write_params *params)
{
    weir_graph *graph = weir_graph_create(session);
    weir_graph_add(graph, &weir_write_filter, params, &array, 1, NULL);
    weir_status status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    return status;
}
