/* weir convert: a matrix or an array from one format to another. */
#include "apps/matrix_output.h"
#include "apps/path.h"

#include <weir/io.h>

#include <unistd.h>

typedef struct convert_arguments {
    const char *input;
    const char *output;
    const char *dataset;
} convert_arguments;

static const app_option options[] = {
    {"IN", NULL, APP_TEXT, offsetof(convert_arguments, input),
     "a matrix (a store, or Matrix Market text, plain or gzip) or an array (.npy or HDF5)",
     .required = true},
    {"-o", "OUT", APP_TEXT, offsetof(convert_arguments, output),
     APP_MATRIX_OUTPUT_HELP "; for an array, .npy, .h5 or .raw", .alias = "--output",
     .required = true},
    {"--dataset", "NAME", APP_TEXT, offsetof(convert_arguments, dataset),
     "an array's name in HDF5 (default: the only one of IN, and /data in OUT)"},
    {NULL},
};

static weir_status open_input(const app_job *job, weir_matrix **matrix)
{
    const convert_arguments *arguments = job->arguments;
    weir_status status = weir_matrix_open(job->session, arguments->input, matrix);
    if (!status && arguments->dataset)
        return weir_fail(WEIR_BAD_INPUT, "%s: --dataset is only for arrays; leave it out",
                         arguments->input);
    return status;
}

static weir_status convert_array(app_job *job, bool from_hdf5)
{
    const convert_arguments *arguments = job->arguments;
    const char *output = arguments->output;
    bool to_hdf5 = app_path_has_suffix(output, ".h5") || app_path_has_suffix(output, ".hdf5");
    weir_read_params read = {arguments->input, from_hdf5 ? arguments->dataset : NULL};
    weir_write_params write = {output, to_hdf5 || !from_hdf5 ? arguments->dataset : NULL};

    weir_graph *graph = weir_graph_create(job->session);
    weir_stream *array = NULL;
    weir_graph_add(graph, &weir_read_filter, &read, NULL, 0, &array);
    weir_graph_add(graph, &weir_write_filter, &write, &array, 1, NULL);
    app_result_text(job->result, "output", output);
    app_result_integer(job->result, "rows", array ? weir_stream_description(array)->rows : 0);
    weir_stream_release(array);
    weir_status status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    return status;
}

static weir_status run(app_job *job)
{
    const convert_arguments *arguments = job->arguments;
    /* What is not seen to be an array is refused as a matrix, a bad OUT first. */
    bool may_be_array =
        !app_path_has_suffix(arguments->output, ".mtx") && access(arguments->input, R_OK) == 0;
    weir_file *file = NULL;
    weir_status status = weir_broadcast(job->session, &may_be_array, sizeof may_be_array);
    if (!status && may_be_array)
        status = weir_file_open(job->session, arguments->input, WEIR_READ_ONCE, &file);
    if (status)
        return status;
    bool is_array = file && weir_array_recognise(file);
    bool is_hdf5 = is_array && weir_dataset_recognise(file);
    weir_file_release(file);
    if (is_array)
        return convert_array(job, is_hdf5);
    return app_matrix_output(job, open_input, arguments->output);
}

const app_command app_convert = {
    .name = "convert",
    .summary = "Convert a symmetric matrix or an array between formats",
    .details = "OUT appears only once it is whole, and may be IN itself.",
    .options = options,
    .arguments_size = sizeof(convert_arguments),
    .run = run,
};
