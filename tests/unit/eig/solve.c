/* Takes a problem in through a Matrix Market file, and its vectors out through a store. */
#include "tests/unit/eig/solve.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct temporary {
    char path[32];
} temporary;

static bool leads(const weir_session *session)
{
    return weir_session_resources(session)->rank == 0;
}

static temporary create_temporary(weir_session *session)
{
    temporary file = {"/tmp/weir-eig-XXXXXX"};
    if (leads(session))
        ck_assert_int_eq(close(mkstemp(file.path)), 0);
    ck_assert_ok(weir_broadcast(session, &file, sizeof file));
    return file;
}

static void remove_temporary(weir_session *session, temporary file)
{
    ck_assert_ok(weir_agree(session, WEIR_OK));
    if (leads(session))
        ck_assert_int_eq(unlink(file.path), 0);
}

weir_session *open_session(int64_t memory)
{
    weir_session *session = NULL;
    ck_assert_ok(weir_session_open(&(weir_options){.memory = memory}, &session));
    return session;
}

void close_session(weir_session *session)
{
    ck_assert_ok(weir_session_close(session, WEIR_OK));
}

static void write_market(const problem *p, const char *path)
{
    FILE *text = fopen(path, "w");
    ck_assert_ptr_nonnull(text);
    (void)fputs("%%MatrixMarket matrix coordinate real symmetric\n", text);
    (void)fprintf(text, "%" PRId64 " %" PRId64 " %" PRId64 "\n", p->rows, p->rows, p->count);
    for (const weir_entry *e = p->entries; e < p->entries + p->count; e++)
        (void)fprintf(text, "%" PRIu32 " %" PRIu32 " %.17g\n", e->row + 1, e->col + 1, e->value);
    ck_assert_int_eq(fclose(text), 0);
}

weir_matrix *open_problem(weir_session *session, const problem *p)
{
    temporary file = create_temporary(session);
    if (leads(session))
        write_market(p, file.path);
    ck_assert_ok(weir_agree(session, WEIR_OK));
    weir_matrix *matrix = NULL;
    ck_assert_ok(weir_matrix_open(session, file.path, &matrix));
    remove_temporary(session, file);
    return matrix;
}

weir_eig_options options_for(int loop_index, int count)
{
    return (weir_eig_options){.count = count,
                              .tolerance = 1e-8,
                              .method = loop_index == 0 ? WEIR_EIG_LANCZOS : WEIR_EIG_LOBPCG};
}

static double *stored_vectors(weir_session *session, const weir_eig_result *result, int64_t rows)
{
    temporary file = create_temporary(session);
    weir_output *output = NULL;
    ck_assert_ok(weir_output_create(session, file.path, &output));
    ck_assert_ok(weir_eig_write(result, output));
    ck_assert_ok(weir_output_commit(output));
    weir_output_destroy(output);

    weir_store *store = NULL;
    ck_assert_ok(weir_store_open(session, file.path, &store));
    double *data = weir_allocate(rows * result->count, sizeof(double));
    weir_dataset values = {"eigenvalues", WEIR_F64};
    ck_assert_ok(weir_store_find(store, &values));
    ck_assert_ok(weir_store_read(store, &values, data));
    ck_assert_mem_eq(data, result->values, (size_t)result->count * sizeof(double));

    weir_dataset vectors = {"eigenvectors", WEIR_F64};
    ck_assert_ok(weir_store_find(store, &vectors));
    ck_assert(vectors.rows == rows && vectors.cols == result->count);
    ck_assert_ok(weir_file_read(weir_store_file(store), vectors.offset, data,
                                rows * result->count * (int64_t)sizeof(double)));
    weir_store_close(store);
    remove_temporary(session, file);
    return data;
}

static void check_orthonormal(const double *x, int64_t rows, int count)
{
    double worst = 0;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) {
            double dot = 0;
            for (int64_t row = 0; row < rows; row++)
                dot += x[row * count + i] * x[row * count + j];
            worst = fmax(worst, isnan(dot) ? INFINITY : fabs(dot - (i == j)));
        }
    }
    ck_assert_double_le(worst, 1e-12);
}

static double true_residual(const problem *p, const double *x, int stride, double value)
{
    double *product = weir_allocate(p->rows, sizeof(double));
    for (const weir_entry *e = p->entries; e < p->entries + p->count; e++) {
        product[e->row] += e->value * x[(int64_t)e->col * stride];
        if (e->row != e->col)
            product[e->col] += e->value * x[(int64_t)e->row * stride];
    }
    double norm = 0;
    for (int64_t row = 0; row < p->rows; row++)
        norm = hypot(norm, product[row] - value * x[row * stride]);
    free(product);
    return norm;
}

static void check_pair(const problem *p, const weir_eig_options *options,
                       const weir_eig_result *result, const double *x, int i)
{
    double rounding = DBL_EPSILON * fmax(-p->spectrum[0], p->spectrum[p->rows - 1]);
    double value = result->values[i];
    double residual = true_residual(p, x + i, result->count, value);
    ck_assert_double_le(fabs(result->residuals[i] - residual), 1e-10 * residual + 4 * rounding);
    if (i > 0)
        ck_assert(options->largest ? value <= result->values[i - 1]
                                   : value >= result->values[i - 1]);
    if (!result->pair_converged[i])
        return;

    /* In all these problems | |A||x| | is at most a little over |A|. */
    double limit = options->absolute_tolerance;
    if (limit == 0)
        limit = fmax(options->tolerance * fabs(value), 110 * rounding);
    ck_assert_double_le(result->residuals[i], limit);
    double exact = p->spectrum[options->largest ? p->rows - 1 - i : i];
    ck_assert_msg(fabs(value - exact) <= 2 * limit + 20 * rounding, "value %d is %.15g, not %.15g",
                  i, value, exact);
}

outcome solve_in(weir_session *session, const problem *p, weir_eig_options options)
{
    weir_eig_result *result = NULL;
    ck_assert_ok(weir_eig_solve(session, open_problem(session, p), &options, &result));
    ck_assert_int_eq(result->count, options.count);
    double *x = stored_vectors(session, result, p->rows);
    check_orthonormal(x, p->rows, result->count);

    outcome seen = {true, result->method, result->degree, result->passes};
    for (int i = 0; i < result->count; i++) {
        check_pair(p, &options, result, x, i);
        seen.converged = seen.converged && result->pair_converged[i];
        seen.worst_residual = fmax(seen.worst_residual, result->residuals[i]);
    }
    ck_assert(result->converged == seen.converged);
    free(x);
    weir_eig_result_destroy(result);
    return seen;
}

outcome solve(problem p, weir_eig_options options)
{
    weir_session *session = open_session(0);
    outcome seen = solve_in(session, &p, options);
    close_session(session);
    problem_destroy(&p);
    return seen;
}

outcome expect_solved(problem p, weir_eig_options options)
{
    outcome seen = solve(p, options);
    ck_assert_msg(seen.converged, "%s did not converge in %" PRId64 " passes: residual %g",
                  seen.method, seen.passes, seen.worst_residual);
    return seen;
}
