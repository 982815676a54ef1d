/* Block Gram-Schmidt with Cholesky QR. One Gram matrix [Q w]' w gives both the projection and,
 * by Pythagoras, the factor of what is left. A sweep that cancels too much to be accurate is still
 * an exact change of basis, so it is repeated on its own result. */
#include "filters/linalg/eig/orthonormal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SWEEPS = 8
};

/* Pivots are relative to the column's squared norm. */
static const double NOISE_PIVOT = 1e-12;
static const double ACCURATE_PIVOT = 1e-2;

/* The columns `live` of the current block are Q projection + (the next block) upper. */
typedef struct sweep {
    eig_dense gram; /* the projection, and below it the block's own Gram matrix */
    int64_t known;  /* columns of Q */
    int live[WEIR_MAX_WIDTH];
    int rank;
    double upper[WEIR_MAX_WIDTH][WEIR_MAX_WIDTH];
} sweep;

static double own_gram(const sweep *s, int64_t i, int64_t j)
{
    return *eig_at(s->gram, s->known + i, j);
}

static double column_dot(eig_dense matrix, int64_t rows, int64_t i, int64_t j)
{
    double sum = 0;
    for (int64_t row = 0; row < rows; row++)
        sum += *eig_at(matrix, row, i) * *eig_at(matrix, row, j);
    return sum;
}

/* Keeps the columns that contribute more than rounding to some column of w. */
static void choose_live(sweep *s, const eig_split *split, const double *sizes)
{
    for (int i = 0; i < s->gram.cols; i++) {
        bool matters = false;
        for (int64_t j = 0; j < split->across.cols; j++) {
            double share = sqrt(own_gram(s, i, i)) * fabs(*eig_at(split->across, i, j));
            matters = matters || share > 4 * DBL_EPSILON * sizes[j];
        }
        if (matters && own_gram(s, i, i) > DBL_MIN / DBL_EPSILON)
            s->live[s->rank++] = i;
    }
}

/* Returns whether the next block will be orthonormal to rounding. */
static bool factor(sweep *s)
{
    bool accurate = true;
    for (int j = 0; j < s->rank; j++) {
        for (int i = 0; i <= j; i++) {
            double whole = own_gram(s, s->live[i], s->live[j]);
            double projected = column_dot(s->gram, s->known, s->live[i], s->live[j]);
            double left = whole - projected;
            for (int m = 0; m < i; m++)
                left -= s->upper[m][i] * s->upper[m][j];
            if (i < j) {
                s->upper[i][j] = left / s->upper[i][i];
                continue;
            }
            accurate = accurate && left >= ACCURATE_PIVOT * whole && left >= 4 * projected;
            s->upper[j][j] = sqrt(fmax(left, NOISE_PIVOT * whole));
        }
    }
    return accurate;
}

/* The coefficients of the next block in [Q, current block]. */
static eig_dense next_block(const sweep *s)
{
    eig_dense c = eig_dense_create(s->gram.rows, s->rank);
    for (int64_t row = 0; row < c.rows; row++) {
        for (int j = 0; j < s->rank; j++) {
            double value = row < s->known ? -*eig_at(s->gram, row, s->live[j])
                                          : (double)(row - s->known == s->live[j]);
            for (int i = 0; i < j; i++)
                value -= *eig_at(c, row, i) * s->upper[i][j];
            *eig_at(c, row, j) = value / s->upper[j][j];
        }
    }
    return c;
}

/* Restates the split in terms of the next block. */
static void absorb(eig_split *split, const sweep *s)
{
    for (int64_t j = 0; j < split->across.cols; j++) {
        double across[WEIR_MAX_WIDTH] = {0};
        for (int64_t i = 0; i < s->gram.cols; i++) {
            for (int64_t row = 0; row < s->known; row++)
                *eig_at(split->along, row, j) +=
                    *eig_at(s->gram, row, i) * *eig_at(split->across, i, j);
        }
        for (int i = 0; i < s->rank; i++) {
            for (int m = i; m < s->rank; m++)
                across[i] += s->upper[i][m] * *eig_at(split->across, s->live[m], j);
        }
        for (int64_t i = 0; i < split->across.rows; i++)
            *eig_at(split->across, i, j) = across[i];
    }
}

weir_small *eig_project(eig_solver *solver, weir_basis basis, weir_vectors **w)
{
    weir_small *c = weir_laf_gram(solver->laf, basis, *w);
    weir_vectors *projected = weir_laf_gemm(solver->laf, -1, basis, c, *w);
    weir_stream_release(*w);
    *w = projected;
    return c;
}

static void read_near(eig_solver *solver, const eig_tall *q, int near, weir_small *c,
                      eig_dense along)
{
    int64_t rows = 0;
    for (int i = q->count - near; i < q->count; i++)
        rows += weir_laf_width(q->blocks[i]);
    eig_dense values = eig_read(solver, c, rows, along.cols);
    memcpy(eig_at(along, along.rows - rows, 0), values.data,
           (size_t)(rows * along.cols) * sizeof(double));
    free(values.data);
}

eig_split eig_orthonormalise(eig_solver *solver, const eig_tall *q, int near, weir_vectors *w)
{
    int width = weir_laf_width(w);
    eig_split split = {w, eig_dense_create(q->columns, width), eig_dense_identity(width, width)};
    weir_small *unread = NULL;
    if (near > 0)
        unread = eig_project(solver, (weir_basis){q->blocks + q->count - near, near}, &split.block);

    double sizes[WEIR_MAX_WIDTH] = {0};
    bool accurate = false;
    for (int count = 0; count < MOST_SWEEPS && !accurate; count++) {
        eig_tall joined = {0};
        eig_tall_share(&joined, q);
        eig_tall_append(&joined, split.block);
        weir_small *gram = weir_laf_gram(solver->laf, eig_tall_basis(&joined), split.block);
        sweep s = {eig_read(solver, gram, joined.columns, joined.columns - q->columns), q->columns};
        if (count == 0 && near > 0)
            read_near(solver, q, near, unread, split.along);
        for (int j = 0; count == 0 && j < s.gram.cols; j++)
            sizes[j] = sqrt(own_gram(&s, j, j) + column_dot(split.along, q->columns, j, j));

        choose_live(&s, &split, sizes);
        accurate = factor(&s);
        absorb(&split, &s);
        eig_dense c = next_block(&s);
        bool usable = s.rank > 0 && (accurate || count + 1 < MOST_SWEEPS);
        split.block = usable ? eig_combine_block(solver, &joined, c) : NULL;
        eig_tall_clear(&joined);
        free(c.data);
        free(s.gram.data);
    }
    return split;
}

weir_vectors *eig_split_block(eig_split *split)
{
    free(split->along.data);
    free(split->across.data);
    return split->block;
}

weir_vectors *eig_complete(eig_solver *solver, const eig_tall *q, weir_vectors *block,
                           int64_t width)
{
    eig_tall parts = {0};
    eig_tall_append(&parts, block);
    for (int tries = 0; parts.columns < width && solver->status == WEIR_OK; tries++) {
        if (tries == MOST_SWEEPS) {
            solver->status = weir_fail(WEIR_FAILED, "the eigensolver found no direction that is "
                                                    "orthogonal to its basis");
            break;
        }
        eig_tall taken = {0};
        eig_tall_share(&taken, q);
        eig_tall_share(&taken, &parts);
        weir_vectors *random = eig_random(solver, width - parts.columns);
        eig_split split = eig_orthonormalise(solver, &taken, 0, random);
        eig_tall_append(&parts, eig_split_block(&split));
        eig_tall_clear(&taken);
    }

    eig_dense identity = eig_dense_identity(width, width);
    block = parts.count == 1 ? weir_stream_retain(parts.blocks[0])
                             : eig_combine_block(solver, &parts, identity);
    free(identity.data);
    eig_tall_clear(&parts);
    return block;
}
