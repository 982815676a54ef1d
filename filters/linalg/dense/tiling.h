/* How a dense product c = a b is cut into tasks, for one budget. */
#ifndef WEIR_LINALG_DENSE_TILING_H
#define WEIR_LINALG_DENSE_TILING_H

#include <weir/engine.h>

/* After any transposition, a is rows by inner and b is inner by cols. */
struct product_shape {
    int64_t rows, cols, inner;
    int64_t sample_bytes;
    bool transpose_a, transpose_b;
};

enum product_method {
    PRODUCT_BY_ROWS,  /* b is small: each block of a gives a block of c */
    PRODUCT_BY_SUM,   /* c is small, a is transposed: each pair of blocks adds to all of c */
    PRODUCT_BY_SWEEP, /* a round holds some blocks of c, with their rows of a, and passes b by them
                       */
};

struct tiling {
    struct product_shape shape;
    enum product_method method;
    int64_t block_rows; /* of c in a sweep; otherwise of the tasks, or 0 to follow a's blocks */
    int64_t grain;

    /* A sweep's: the blocks of a round, on all ranks together, and the part of b in one step. */
    int64_t round_blocks;
    int64_t inner_step, col_step;
};

/* `a_block_rows` is the most in one block of a. Refuses a budget that is too small. */
weir_status tiling_choose(weir_session *session, struct product_shape shape, int64_t a_block_rows,
                          struct tiling *tiling);

/* The part of the product that one task of a sweep adds. */
struct tile {
    int64_t block; /* of c */
    weir_region rows, cols, inner;
};

/* What every rank needs to list one task of a sweep. */
enum {
    SWEEP_TASK_BYTES = 24
};

int64_t sweep_tasks(const struct tiling *tiling);
struct tile sweep_tile(const struct tiling *tiling, int64_t task);

#endif
