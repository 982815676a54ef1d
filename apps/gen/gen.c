/* weir gen: test problems of any size, with a command for each. */
#include "apps/matrix_output.h"

typedef struct gen_arguments {
    int64_t size[3];
    int64_t sites;
    const char *output;
} gen_arguments;

#define FIELD(name) offsetof(gen_arguments, name)

static const app_option laplace_options[] = {
    {"NX", NULL, APP_COUNT, FIELD(size[0]), "grid points along x, which varies fastest",
     .most = WEIR_MATRIX_MAX_ROWS, .required = true},
    {"NY", NULL, APP_COUNT, FIELD(size[1]), "along y", .most = WEIR_MATRIX_MAX_ROWS,
     .required = true},
    {"NZ", NULL, APP_COUNT, FIELD(size[2]), "along z", .most = WEIR_MATRIX_MAX_ROWS,
     .required = true},
    {"-o", "OUT", APP_TEXT, FIELD(output), APP_MATRIX_OUTPUT_HELP, .alias = "--output",
     .required = true},
    {NULL},
};

static weir_status make_laplace(const app_job *job, weir_matrix **matrix)
{
    const gen_arguments *arguments = job->arguments;
    return weir_matrix_laplace(job->session, arguments->size, matrix);
}

static weir_status run_laplace(app_job *job)
{
    const gen_arguments *arguments = job->arguments;
    return app_matrix_output(job, make_laplace, arguments->output);
}

static const app_command laplace = {
    .name = "laplace",
    .summary = "The 7-point Laplacian on a grid with Dirichlet borders",
    .options = laplace_options,
    .arguments_size = sizeof(gen_arguments),
    .run = run_laplace,
};

static const app_option heisenberg_options[] = {
    {"SITES", NULL, APP_COUNT, FIELD(sites), "spins in the ring; SITES / 2 of them point up",
     .most = INT32_MAX, .required = true},
    {"-o", "OUT", APP_TEXT, FIELD(output), APP_MATRIX_OUTPUT_HELP, .alias = "--output",
     .required = true},
    {NULL},
};

static weir_status make_heisenberg(const app_job *job, weir_matrix **matrix)
{
    const gen_arguments *arguments = job->arguments;
    return weir_matrix_heisenberg(job->session, (int)arguments->sites, matrix);
}

static weir_status run_heisenberg(app_job *job)
{
    const gen_arguments *arguments = job->arguments;
    return app_matrix_output(job, make_heisenberg, arguments->output);
}

static const app_command heisenberg = {
    .name = "heisenberg",
    .summary = "The Hamiltonian of the periodic spin-1/2 Heisenberg ring",
    .options = heisenberg_options,
    .arguments_size = sizeof(gen_arguments),
    .run = run_heisenberg,
};

static const app_command *const generators[] = {&laplace, &heisenberg, NULL};

const app_command app_gen = {
    .name = "gen",
    .summary = "Generate a test problem",
    .children = generators,
};
