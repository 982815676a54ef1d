/* weir run: checks a graph file, then runs or draws it. */
#include "apps/command.h"
#include "apps/run/values.h"

#include <weir/graph_file.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct run_arguments {
    const char *path;
    app_list settings;
    bool check;
    bool dot;
} run_arguments;

#define FIELD(name) offsetof(run_arguments, name)

static const app_option options[] = {
    {"GRAPH.yaml", NULL, APP_TEXT, FIELD(path), "the graph file", .required = true},
    {"KEY=VALUE...", NULL, APP_LIST, FIELD(settings),
     "sets one of its variables or, as STEP.PARAMETER=VALUE, a parameter"},
    {"--check", NULL, APP_FLAG, FIELD(check),
     "check the graph, its inputs and its output paths, and run nothing"},
    {"--dot", NULL, APP_FLAG, FIELD(dot),
     "print the graph for Graphviz, and run nothing; its data need not exist"},
    {NULL},
};

static weir_status draw(app_job *job, const weir_graph_file_options *source)
{
    char *dot = NULL;
    weir_status status = weir_graph_file_draw(job->session, source, &dot);
    if (!status)
        app_result_text(job->result, "dot", dot);
    free(dot);
    return status;
}

static weir_status add_results(app_job *job, const weir_graph_file *file)
{
    json_t *results = json_object();
    json_object_set_new(job->result, "results", results);

    /* Each takes at most an equal share of the room that smaller ones have left. */
    int count = weir_graph_file_result_count(file);
    int64_t share = 0;
    for (int64_t bit = APP_MOST_VALUES; bit > 0; bit /= 2) {
        int64_t values = 0;
        for (int number = 0; number < count; number++) {
            const weir_description *shape =
                weir_stream_description(weir_graph_file_result(file, number));
            values += weir_min(shape->rows * shape->cols, share + bit);
        }
        share += values <= APP_MOST_VALUES ? bit : 0;
    }
    weir_status status = WEIR_OK;
    for (int number = 0; !status && number < count; number++)
        status = app_values_add(results, weir_graph_file_result_name(file, number), job->session,
                                weir_graph_file_result(file, number), share);
    return status;
}

static weir_status load_and_run(app_job *job, const weir_graph_file_options *source, bool runs)
{
    weir_graph_file *file = NULL;
    weir_status status = weir_graph_file_load(job->session, source, &file);
    if (status)
        return status;
    app_result_integer(job->result, "steps", weir_graph_file_step_count(file));
    if (runs)
        status = weir_graph_file_run(file);
    if (runs && !status)
        status = add_results(job, file);
    weir_graph_file_destroy(file);
    return status;
}

static weir_status run(app_job *job)
{
    const run_arguments *arguments = job->arguments;
    weir_graph_file_options source = {
        .path = arguments->path,
        .registry = job->registry,
        .settings = arguments->settings.items,
        .setting_count = arguments->settings.count,
        .most_values = APP_MOST_VALUES,
    };
    app_result_text(job->result, "graph", arguments->path);
    weir_status status = WEIR_OK;
    if (arguments->check || !arguments->dot)
        status = load_and_run(job, &source, !arguments->check);
    return !status && arguments->dot ? draw(job, &source) : status;
}

static void print(const app_job *job)
{
    const run_arguments *arguments = job->arguments;
    if (arguments->dot) {
        fputs(json_string_value(json_object_get(job->result, "dot")), stdout);
    } else if (arguments->check) {
        printf("%s: no mistakes found\n", arguments->path);
    } else {
        app_values_print(json_object_get(job->result, "results"));
        app_result_print_stats(job->result);
    }
}

const app_command app_run = {
    .name = "run",
    .summary = "Run a graph of filters from a YAML file",
    .details = "This graph adds up an array, given input=FILE:\n"
               "\n"
               "  variables:\n"
               "    input:\n"
               "  steps:\n"
               "    numbers: {filter: read, params: {path: $input}}\n"
               "    total: {filter: sum, inputs: numbers}\n"
               "\n"
               "Outputs that no step reads are printed. 'weir filters' lists the filters.",
    .options = options,
    .arguments_size = sizeof(run_arguments),
    .run = run,
    .names_filters = true,
    .print = print,
};
