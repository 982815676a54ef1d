/* weir sort: the graph read, sort, write. */
#include "apps/command.h"
#include "apps/path.h"

#include <weir/dataset.h>
#include <weir/io.h>
#include <weir/sort.h>

#include <stdlib.h>

typedef struct sort_arguments {
    const char *input;
    const char *output;
    const char *dataset;
    const char *key;
    bool descending;
} sort_arguments;

#define FIELD(name) offsetof(sort_arguments, name)

static const app_option options[] = {
    {"IN", NULL, APP_TEXT, FIELD(input), "a .npy or HDF5 file", .required = true},
    {"-o", "OUT", APP_TEXT, FIELD(output), "a .npy, .h5 or .raw file", .alias = "--output",
     .required = true},
    {"--key", "COLUMN", APP_TEXT, FIELD(key), "the column to sort by, from 0", .preset = "0"},
    {"--descending", NULL, APP_FLAG, FIELD(descending), "put the largest key first"},
    {"--dataset", "NAME", APP_TEXT, FIELD(dataset),
     "the dataset of an HDF5 input (default: its only one)"},
    {NULL},
};

/* The dataset that a sort in place must replace, for the caller to free. NULL for any other sort,
 * and for an input that `read` will refuse. */
static char *own_dataset(const app_job *job)
{
    const sort_arguments *arguments = job->arguments;
    weir_dataset_reader *reader = NULL;
    if (!app_path_same_file(arguments->input, arguments->output) ||
        weir_dataset_open(job->session, arguments->input, arguments->dataset, &reader))
        return NULL;
    char *name = weir_format("%s", weir_dataset_describe(reader)->name);
    weir_dataset_close(reader);
    return name;
}

/* Records the three steps, and returns the rows. */
static int64_t record(weir_graph *graph, const app_job *job)
{
    const sort_arguments *arguments = job->arguments;
    char *dataset = own_dataset(job);
    weir_read_params read = {.path = arguments->input, .dataset = arguments->dataset};
    weir_sort_params sort = {.descending = arguments->descending};
    weir_write_params write = {.path = arguments->output, .dataset = dataset};
    weir_graph_note(graph, weir_param_parse(&weir_sort_filter.params[0], arguments->key, &sort));

    weir_stream *unsorted = NULL;
    weir_stream *sorted = NULL;
    weir_graph_add(graph, &weir_read_filter, &read, NULL, 0, &unsorted);
    weir_graph_add(graph, &weir_sort_filter, &sort, &unsorted, 1, &sorted);
    weir_stream_release(unsorted);
    weir_graph_add(graph, &weir_write_filter, &write, &sorted, 1, NULL);
    int64_t rows = sorted ? weir_stream_description(sorted)->rows : 0;
    weir_stream_release(sorted);
    free(dataset);
    return rows;
}

/* Adding the sort does half of the work, so a bad output path has to be found before. */
static weir_status rehearse(const app_job *job)
{
    weir_graph *graph = weir_graph_create(job->session);
    weir_graph_rehearse(graph);
    record(graph, job);
    weir_status status = weir_graph_status(graph);
    weir_graph_destroy(graph);
    return status;
}

static weir_status run(app_job *job)
{
    const sort_arguments *arguments = job->arguments;
    weir_status status = weir_agree(job->session, rehearse(job));
    if (status != WEIR_OK)
        return status;
    weir_graph *graph = weir_graph_create(job->session);
    app_result_text(job->result, "output", arguments->output);
    app_result_integer(job->result, "rows", record(graph, job));
    status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    return status;
}

const app_command app_sort = {
    .name = "sort",
    .summary = "Sort the rows of an array",
    .details =
        "Equal keys keep their order, and NaN comes last. OUT appears only once it is whole.",
    .options = options,
    .arguments_size = sizeof(sort_arguments),
    .run = run,
};
