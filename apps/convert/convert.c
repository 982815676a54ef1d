/* weir convert: a matrix from one format to another. */
#include "apps/matrix_output.h"

typedef struct convert_arguments {
    const char *input;
    const char *output;
} convert_arguments;

static const app_option options[] = {
    {"IN", NULL, APP_TEXT, offsetof(convert_arguments, input),
     "a store, or Matrix Market text, plain or gzip", .required = true},
    {"-o", "OUT", APP_TEXT, offsetof(convert_arguments, output), APP_MATRIX_OUTPUT_HELP,
     .alias = "--output", .required = true},
    {NULL},
};

static weir_status open_input(const app_job *job, weir_matrix **matrix)
{
    const convert_arguments *arguments = job->arguments;
    return weir_matrix_open(job->session, arguments->input, matrix);
}

static weir_status run(app_job *job)
{
    const convert_arguments *arguments = job->arguments;
    return app_matrix_output(job, open_input, arguments->output);
}

const app_command app_convert = {
    .name = "convert",
    .summary = "Convert a symmetric matrix between formats",
    .details = "OUT appears only once it is whole, and may be IN itself.",
    .options = options,
    .arguments_size = sizeof(convert_arguments),
    .run = run,
};
