/* Solves A x = b by conjugate gradients, for a sparse, symmetric, positive definite A.
 * It runs alone or under mpirun, and neither A nor the vectors have to fit in memory. */
#include <weir/laf.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NOT_CONVERGED = 3
};

static const double tolerance = 1e-10; /* for |b - A x| / |b| */

/* Improves x, whose residual is r, until the residual seems to be within `goal`. Each call to LAF
 * makes a new value, and weir_laf_assign releases the old one. */
static weir_status iterate(weir_laf *laf, weir_vectors **x, weir_vectors **r, double goal,
                           int64_t most_passes)
{
    weir_vectors *p = weir_stream_retain(*r);
    weir_vectors *ap = NULL;
    double rr = 0;
    weir_status status = weir_laf_inner(laf, *r, *r, &rr);
    while (status == WEIR_OK && sqrt(rr) > goal && weir_laf_passes(laf) < most_passes) {
        double pap = 0;
        weir_laf_assign(&ap, weir_laf_apply(laf, p));
        status = weir_laf_inner(laf, p, ap, &pap);
        if (status == WEIR_OK && pap <= 0)
            status = weir_fail(WEIR_BAD_INPUT, "the matrix is not positive definite");
        if (status != WEIR_OK)
            break;
        double old_rr = rr;
        weir_laf_assign(x, weir_laf_axpy(laf, rr / pap, p, *x));
        weir_laf_assign(r, weir_laf_axpy(laf, -rr / pap, ap, *r));
        weir_laf_assign(&ap, NULL);
        status = weir_laf_inner(laf, *r, *r, &rr);
        weir_laf_assign(&p, weir_laf_axpy(laf, rr / old_rr, p, *r));
    }
    weir_stream_release(p);
    weir_stream_release(ap);
    return status;
}

/* Rounding makes the iteration's residual drift, so the true one decides. Sets `error` to
 * |b - A x| / |b|, and saves x only if that is within the tolerance. */
static weir_status solve(weir_laf *laf, const char *b_path, const char *x_path, int64_t most_passes,
                         double *error)
{
    weir_vectors *b = weir_laf_load_vectors(laf, b_path, NULL);
    weir_vectors *x = weir_laf_scale(laf, 0, b);
    weir_vectors *r = weir_stream_retain(b);
    double size = 0;
    weir_status status = weir_laf_norm(laf, b, &size);
    if (status == WEIR_OK && !isfinite(size))
        status = weir_fail(WEIR_BAD_INPUT, "%s: the norm of this vector is not finite", b_path);

    *error = size > 0 ? 1 : 0;
    while (status == WEIR_OK && *error > tolerance && weir_laf_passes(laf) < most_passes) {
        double residual = 0;
        status = iterate(laf, &x, &r, tolerance * size / 2, most_passes);
        weir_laf_assign(&r, weir_laf_spmm(laf, -1, x, 0, 1, b));
        if (status == WEIR_OK)
            status = weir_laf_norm(laf, r, &residual);
        *error = residual / size;
    }
    if (status == WEIR_OK && *error <= tolerance)
        status = weir_laf_save(laf, x, x_path, NULL);
    weir_stream_release(b);
    weir_stream_release(x);
    weir_stream_release(r);
    return status;
}

int main(int count, char **words)
{
    char *rest[] = {"", ""};
    int64_t mebibytes = count > 4 ? strtol(words[4], &rest[0], 10) : 0;
    int64_t most_passes = count > 5 ? strtol(words[5], &rest[1], 10) : 10000;
    if (count < 4 || count > 6 || *rest[0] || *rest[1] || mebibytes < 0 || mebibytes > INT32_MAX) {
        fprintf(stderr, "usage: cg MATRIX B.npy X.npy [MEMORY_IN_MIB [MOST_PASSES]]\n");
        return WEIR_BAD_INPUT;
    }

    weir_session *session = NULL;
    weir_status status =
        weir_session_open(&(weir_options){.memory = mebibytes * WEIR_MIB}, &session);
    weir_output *trial = NULL;
    if (status == WEIR_OK) /* a bad path should be refused before the work, not after it */
        status = weir_output_create(session, words[3], &trial);
    weir_output_destroy(trial);

    weir_matrix *matrix = NULL;
    weir_laf *laf = NULL;
    double error = NAN;
    if (status == WEIR_OK)
        status = weir_matrix_open(session, words[1], &matrix);
    if (status == WEIR_OK)
        status =
            weir_laf_create(session, matrix, (weir_laf_demand){.width = 1, .columns = 6}, &laf);
    if (status == WEIR_OK)
        status = solve(laf, words[2], words[3], most_passes, &error);
    long long passes = laf ? weir_laf_passes(laf) : 0;
    weir_laf_destroy(laf);
    if (session)
        status = weir_session_close(session, status);

    /* All ranks have the same outcome, and one of them reports it. */
    if (weir_process_rank() > 0)
        return 0;
    if (status != WEIR_OK) {
        fprintf(stderr, "cg: %s\n", weir_error_message());
        return (int)status;
    }
    bool converged = error <= tolerance;
    printf("%s after %lld passes: |b - A x| / |b| = %.2e\n",
           converged ? "converged" : "not converged, so nothing was saved,", passes, error);
    return converged ? 0 : NOT_CONVERGED;
}
