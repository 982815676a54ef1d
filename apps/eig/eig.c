/* weir eig: extreme eigenpairs of a symmetric matrix. Whatever can be refused from the command
 * line or the matrix's header is refused before the matrix is read. */
#include "apps/command.h"
#include "apps/path.h"

#include <weir/eig.h>
#include <weir/linalg_kernels.h>

#include <inttypes.h>

typedef struct eig_arguments {
    const char *matrix;
    const char *output;
    int64_t count;
    int largest;
    double tolerance;
    double absolute_tolerance;
    int method; /* a weir_eig_method */
    int64_t width;
    int64_t degree;
    int64_t max_passes;
} eig_arguments;

#define FIELD(name) offsetof(eig_arguments, name)

static const app_option options[] = {
    {"MATRIX", NULL, APP_TEXT, FIELD(matrix), "a store, or Matrix Market text, plain or gzip",
     .required = true},
    {"-k", "N", APP_COUNT, FIELD(count), "how many pairs", .preset = "6", .most = INT32_MAX},
    {"--which", "smallest|largest", APP_CHOICE, FIELD(largest),
     "the end of the spectrum, by algebraic value", .preset = "smallest"},
    {"--tol", "X", APP_REAL, FIELD(tolerance),
     "a pair is converged when its residual is at most X times its eigenvalue's magnitude, or is "
     "down to rounding error",
     .preset = "1e-8", .takes_zero = true},
    {"--atol", "X", APP_REAL, FIELD(absolute_tolerance),
     "instead, a pair is converged when its residual is at most X"},
    {"--method", "auto|lanczos|lobpcg", APP_CHOICE, FIELD(method),
     "Chebyshev-filtered block Lanczos, or LOBPCG", .preset = "auto"},
    {"--width", "N", APP_COUNT, FIELD(width),
     "vectors in a block (default: chosen from what a pass costs)", .most = WEIR_MAX_WIDTH},
    {"--degree", "N", APP_COUNT, FIELD(degree),
     "degree of the Chebyshev filter (default: likewise)", .most = INT32_MAX},
    {"--max-passes", "N", APP_COUNT, FIELD(max_passes),
     "give up after about N passes over the matrix", .most = INT32_MAX},
    {"-o", "OUT.h5", APP_TEXT, FIELD(output),
     "write /eigenvalues, /eigenvectors, /residuals and /converged", .alias = "--output"},
    {NULL},
};

static weir_eig_options solver_options(const eig_arguments *arguments)
{
    return (weir_eig_options){
        .count = (int)arguments->count,
        .largest = arguments->largest,
        .tolerance = arguments->tolerance,
        .absolute_tolerance = arguments->absolute_tolerance,
        .method = (weir_eig_method)arguments->method,
        .width = (int)arguments->width,
        .degree = (int)arguments->degree,
        .max_passes = arguments->max_passes,
    };
}

static weir_status create_output(const app_job *job, weir_output **output)
{
    const eig_arguments *arguments = job->arguments;
    const char *path = arguments->output;
    if (app_path_same_file(path, arguments->matrix))
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the eigenpairs would replace the matrix itself; give -o another name",
                         path);
    if (!app_path_has_suffix(path, ".h5"))
        return weir_fail(WEIR_BAD_INPUT, "%s: eigenpairs are written as HDF5; use the suffix .h5",
                         path);
    return weir_output_create(job->session, path, output);
}

/* `facts` outlives the matrix, which the solver destroys. */
static weir_status solve(const app_job *job, weir_matrix_facts *facts, weir_eig_result **pairs)
{
    const eig_arguments *arguments = job->arguments;
    weir_eig_options wanted = solver_options(arguments);
    weir_status status = weir_matrix_probe(job->session, arguments->matrix, facts);
    if (!status)
        status = weir_eig_check(job->session, facts, &wanted);
    if (status)
        return status;

    double start = weir_now();
    weir_matrix *matrix = NULL;
    status = weir_matrix_open(job->session, arguments->matrix, &matrix);
    if (status)
        return status;
    double open_seconds = weir_now() - start;
    *facts = *weir_matrix_describe(matrix);

    status = weir_eig_solve(job->session, matrix, &wanted, pairs);
    if (!status)
        (*pairs)->load_seconds += open_seconds;
    return status;
}

static char *explain_shortfall(const weir_eig_result *pairs)
{
    int unconverged = 0;
    for (int i = 0; i < pairs->count; i++)
        unconverged += !pairs->pair_converged[i];
    return weir_format("%d of %d pairs did not converge in %" PRId64 " passes; %s", unconverged,
                       pairs->count, pairs->passes,
                       pairs->stalled ? "they stopped improving, so try another --method, a larger "
                                        "--width or a looser tolerance"
                                      : "raise --max-passes or loosen the tolerance");
}

static void describe(app_job *job, const weir_matrix_facts *facts, const weir_eig_result *pairs)
{
    json_t *result = job->result;
    app_result_reals(result, "eigenvalues", pairs->values, pairs->count);
    app_result_reals(result, "residuals", pairs->residuals, pairs->count);
    app_result_flags(result, "pair_converged", pairs->pair_converged, pairs->count);
    app_result_flag(result, "converged", pairs->converged);
    app_result_integer(result, "rows", facts->rows);
    app_result_integer(result, "nonzeros", facts->nonzeros);
    app_result_text(result, "method", pairs->method);
    app_result_integer(result, "width", pairs->width);
    app_result_integer(result, "degree", pairs->degree);
    app_result_integer(result, "passes", pairs->passes);
    app_result_text(result, "device",
                    weir_session_resources(job->session)->gpu_name ? "gpu" : "cpu");
    app_result_real(result, "load_seconds", pairs->load_seconds);
    app_result_real(result, "solve_seconds", pairs->solve_seconds);
    if (!pairs->converged)
        job->shortfall = explain_shortfall(pairs);
}

static weir_status run(app_job *job)
{
    const eig_arguments *arguments = job->arguments;
    weir_output *output = NULL;
    weir_eig_result *pairs = NULL;
    weir_matrix_facts facts = {0};

    weir_status status = arguments->output ? create_output(job, &output) : WEIR_OK;
    if (!status)
        status = solve(job, &facts, &pairs);
    if (!status && output)
        status = weir_eig_write(pairs, output);
    if (!status && output)
        status = weir_output_commit(output);
    if (!status)
        describe(job, &facts, pairs);
    weir_eig_result_destroy(pairs);
    weir_output_destroy(output);
    return status;
}

const app_command app_eig = {
    .name = "eig",
    .summary = "Find extreme eigenpairs of a real symmetric matrix",
    .details = "Eigenvalues come from the wanted end first, each as often as it occurs. A run\n"
               "that does not converge still gives its best pairs, marked as such, and exits 3.",
    .options = options,
    .arguments_size = sizeof(eig_arguments),
    .run = run,
};
