/* Extreme eigenpairs of a real symmetric matrix, each value as often as it occurs. */
#ifndef WEIR_EIG_H
#define WEIR_EIG_H

#include <weir/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_eig_method {
    WEIR_EIG_AUTO,
    WEIR_EIG_LANCZOS,
    WEIR_EIG_LOBPCG,
} weir_eig_method;

typedef struct weir_eig_options {
    int count;
    bool largest;
    double tolerance;          /* relative to the eigenvalue */
    double absolute_tolerance; /* if positive, it replaces every other rule */
    weir_eig_method method;
    int width;          /* vectors in a block; 0 to choose */
    int degree;         /* of the Chebyshev filter, lowered where it is unsafe; 0 to choose */
    int64_t max_passes; /* 0 for the default; the final residuals may exceed a tiny limit */
} weir_eig_options;

typedef struct weir_eig_result {
    int count;
    double *values;       /* from the wanted end */
    double *residuals;    /* |Ax - value x|, recomputed from the final vectors */
    bool *pair_converged; /* within its limit, and no value is missing before it */
    bool converged;       /* all pairs are */
    bool stalled;         /* not converged, though it was not for want of passes */
    const char *method;   /* static text: "lanczos", "lobpcg" or "dense", whichever ran */
    int width;
    int degree; /* the highest used; 1 without a filter */
    int64_t passes;
    double load_seconds;  /* cutting the matrix into blocks and its first read */
    double solve_seconds; /* everything after that */
    struct weir_eig_vectors *vectors;
} weir_eig_result;

/* Refuses options that do not suit the matrix, and a budget too small to open and solve it.
 * `facts` may come from weir_matrix_probe, so that nothing is parsed in vain. */
weir_status weir_eig_check(weir_session *session, const weir_matrix_facts *facts,
                           const weir_eig_options *options);

/* Collective. Takes over the matrix and destroys it, on failure too. Not converging is a result:
 * it returns WEIR_OK with the best pairs found. */
weir_status weir_eig_solve(weir_session *session, weir_matrix *matrix,
                           const weir_eig_options *options, weir_eig_result **result);

/* Collective. Fills a fresh output, which the caller commits, with a store of kind "eigenpairs":
 * /eigenvalues (k), /eigenvectors (n, k), /residuals (k) and /converged (k). */
weir_status weir_eig_write(const weir_eig_result *result, weir_output *output);

void weir_eig_result_destroy(weir_eig_result *result); /* takes NULL */

#ifdef __cplusplus
}
#endif

#endif
