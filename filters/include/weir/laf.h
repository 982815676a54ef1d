/* LAF: linear algebra on dense matrices, vectors and one sparse matrix, as plain sequential calls.
 *
 * Calls are recorded, and run as one graph when a small result is read, or sooner if they are very
 * many. All ranks make the same calls. Values are immutable: each operation returns a new
 * reference, which the caller releases. Release a value as soon as its last use is recorded; the
 * engine then reuses its buffers, or never stores it. A mistake or failure is kept, later
 * operations return NULL and accept it, and the next call that returns a status reports it. */
#ifndef WEIR_LAF_H
#define WEIR_LAF_H

#include <weir/linalg_kernels.h>
#include <weir/matrix.h>
#include <weir/products.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_laf weir_laf;

/* Values are streams, released with weir_stream_release. The last two are kinds of the first. */
typedef weir_stream weir_dense;   /* a row-major matrix of any size and type */
typedef weir_stream weir_vectors; /* doubles: the LAF's rows by 1 to WEIR_MAX_WIDTH columns */
typedef weir_stream weir_small;   /* doubles: a matrix that easily fits the budget */

/* Vectors side by side, as one tall matrix. */
typedef struct weir_basis {
    weir_vectors *const *blocks;
    int count;
} weir_basis;

/* What the caller will ask for at most. Block sizes follow from it and from the budget. */
typedef struct weir_laf_demand {
    int width;   /* columns in one block of vectors */
    int columns; /* columns alive at once, in all blocks together */
} weir_laf_demand;

/* The least usable budget for that demand; `facts` may come from a header. */
int64_t weir_laf_least_memory(const weir_matrix_facts *facts, weir_laf_demand demand);

/* Modelled seconds, the same on all ranks, given where the budget lets the data live. */
typedef struct weir_laf_costs {
    double pass;   /* one weir_laf_spmm on `width` columns */
    double column; /* one column of a basis going through weir_laf_gram or weir_laf_gemm */
    double read;   /* the fixed cost of weir_laf_read */
} weir_laf_costs;

weir_laf_costs weir_laf_estimate(weir_session *session, const weir_matrix_facts *facts,
                                 weir_laf_demand demand);

/* Collective. Cuts the matrix into blocks, and reads and checks it once. It takes over the matrix
 * and destroys it, on failure too. */
weir_status weir_laf_create(weir_session *session, weir_matrix *matrix, weir_laf_demand demand,
                            weir_laf **made);

/* The same with no sparse matrix, for vectors of `rows` rows. With only dense matrices to work on,
 * give 0 rows and a demand of zeros. */
weir_status weir_laf_create_dense(weir_session *session, int64_t rows, weir_laf_demand demand,
                                  weir_laf **made);

void weir_laf_destroy(weir_laf *laf); /* takes NULL; vectors that were computed stay valid */

/* Of its vectors, and of its sparse matrix. */
int64_t weir_laf_rows(const weir_laf *laf);

/* The graph that the calls are recorded in, for adding filters of one's own. Borrowed. */
weir_graph *weir_laf_graph(weir_laf *laf);

/* Releases the value that `variable` holds, if any, and stores `value` there. */
void weir_laf_assign(weir_stream **variable, weir_stream *value);

/* Products with the matrix recorded so far. */
int64_t weir_laf_passes(const weir_laf *laf);

/* The columns of a block; 0 for NULL. */
int weir_laf_width(const weir_vectors *x);

/* Collective. An HDF5 dataset or a .npy file, in its own type. One axis makes one column. `dataset`
 * may be NULL if the file has only one. The file must not change while the value is in use. */
weir_dense *weir_laf_load(weir_laf *laf, const char *path, const char *dataset);

/* Collective. The same, as doubles, checked against the LAF's rows and cut as its vectors are. */
weir_vectors *weir_laf_load_vectors(weir_laf *laf, const char *path, const char *dataset);

/* Collective. Copies a row-major matrix that all ranks have. Each rank keeps only its share. */
weir_dense *weir_laf_copy(weir_laf *laf, weir_type type, int64_t rows, int64_t cols,
                          const void *values);

/* Collective. A matrix of doubles. `entry` is called once for each, on the rank that will hold it
 * and on many threads at once, before this returns. */
typedef double weir_laf_entry(int64_t row, int64_t col, void *context);
weir_dense *weir_laf_generate(weir_laf *laf, int64_t rows, int64_t cols, weir_laf_entry *entry,
                              void *context);

weir_dense *weir_laf_cast(weir_laf *laf, weir_dense *x, weir_type type);

weir_vectors *weir_laf_constant(weir_laf *laf, int width, double value);
weir_vectors *weir_laf_random(weir_laf *laf, int width, uint64_t seed);
weir_vectors *weir_laf_unit(weir_laf *laf, int width, int64_t first_row); /* columns of I */
weir_vectors *weir_laf_diagonal(weir_laf *laf);                           /* of A; one pass */

/* alpha x, and alpha x + y, in doubles. */
weir_dense *weir_laf_scale(weir_laf *laf, double alpha, weir_dense *x);
weir_dense *weir_laf_axpy(weir_laf *laf, double alpha, weir_dense *x, weir_dense *y);

/* Collective. The sum of the products of all entries, and its root for x with itself. */
weir_status weir_laf_inner(weir_laf *laf, weir_dense *x, weir_dense *y, double *product);
weir_status weir_laf_norm(weir_laf *laf, weir_dense *x, double *norm);

/* Collective. a b; and the same with either factor transposed. See <weir/products.h>. */
weir_dense *weir_laf_matmul(weir_laf *laf, weir_dense *a, weir_dense *b);
weir_dense *weir_laf_matmul_transposed(weir_laf *laf, weir_dense *a, bool transpose_a,
                                       weir_dense *b, bool transpose_b);

/* A x, where A is the sparse matrix, in one pass. */
weir_vectors *weir_laf_apply(weir_laf *laf, weir_vectors *x);

/* alpha A x + beta x + gamma z, in one pass; z may be NULL when gamma is 0. */
weir_vectors *weir_laf_spmm(weir_laf *laf, double alpha, weir_vectors *x, double beta, double gamma,
                            weir_vectors *z);

/* alpha |A| |x|, in one pass. */
weir_vectors *weir_laf_spmm_absolute(weir_laf *laf, double alpha, weir_vectors *x);

/* V' w. */
weir_small *weir_laf_gram(weir_laf *laf, weir_basis v, weir_vectors *w);

/* w + alpha V c, with the columns of c; w may be NULL. c may be a Gram matrix not yet read.
 * Consecutive gemm, gram and columnwise calls are fused, and then sweep V once between them. */
weir_vectors *weir_laf_gemm(weir_laf *laf, double alpha, weir_basis v, weir_small *c,
                            weir_vectors *w);

/* Column c is a[c] x + b[c] y. With b NULL it only scales x. */
weir_vectors *weir_laf_axpby(weir_laf *laf, const double *a, weir_vectors *x, const double *b,
                             weir_vectors *y);

/* Column c is x / max(|diagonal - shift[c]|, least[c]). */
weir_vectors *weir_laf_jacobi(weir_laf *laf, weir_vectors *x, weir_vectors *diagonal,
                              const double *shift, const double *least);

/* One row: the dot product of each column of x with the same column of y. */
weir_small *weir_laf_dot(weir_laf *laf, weir_vectors *x, weir_vectors *y);

/* Copies a row-major matrix that all ranks have. */
weir_small *weir_laf_small(weir_laf *laf, const double *values, int rows, int cols);

/* Collective. Runs what is recorded. */
weir_status weir_laf_run(weir_laf *laf);

/* Collective. Runs what is recorded and gives all ranks the same values, as row-major doubles: all
 * of x, or some of its rows. */
weir_status weir_laf_read(weir_laf *laf, weir_dense *x, double *values);
weir_status weir_laf_read_rows(weir_laf *laf, weir_dense *x, weir_region rows, double *values);

/* Collective. Runs what is recorded and writes x as HDF5 or .npy, by the extension of `path`. The
 * file appears whole or not at all. A NULL `dataset` is "data". */
weir_status weir_laf_save(weir_laf *laf, weir_dense *x, const char *path, const char *dataset);

/* Collective. The 2-norm of each column. */
weir_status weir_laf_norms(weir_laf *laf, weir_vectors *x, double *norms);

/* Collective; solved on rank 0 and broadcast. Replaces the symmetric row-major `matrix` by its
 * eigenvectors, one in each column, and sets `values` in ascending order. */
weir_status weir_laf_eigh(weir_laf *laf, int order, double *matrix, double *values);

/* Collective. Writes V, row-major, at `offset` in the output. */
weir_status weir_laf_write(weir_laf *laf, weir_basis v, weir_output *output, int64_t offset);

#ifdef __cplusplus
}
#endif

#endif
