/* How LAF cuts its vectors into panels and its matrix into blocks, for one budget.
 *
 * A matrix block holds tiles that add to one panel and read one run of columns. Task i of a sparse
 * product multiplies block i, and the blocks are numbered in the order of the sweep. */
#ifndef WEIR_LINALG_PARTITION_H
#define WEIR_LINALG_PARTITION_H

#include <weir/laf.h>

struct matrix_block {
    weir_region rows;    /* inside one panel, from the start of a group */
    weir_region columns; /* the rows of x that it reads */
    bool opens_panel;    /* it comes first in its panel, and its rows are the whole panel's */
};

struct partition {
    weir_layout *panels;      /* of every block of vectors */
    weir_layout *bytes;       /* of the matrix blocks */
    weir_layout *directories; /* their directories, in words */
    struct matrix_block *blocks;
    int64_t grain; /* rows that a worker multiplies at least */
    uint64_t hash;
};

/* The tiles of each block, as weir_matrix_group takes them. The caller frees both. */
struct tile_choice {
    int64_t *chosen, *first;
};

/* The budget must be at least weir_laf_least_memory. */
struct partition partition_create(weir_session *session, const weir_matrix *matrix,
                                  weir_laf_demand demand, struct tile_choice *choice);
void partition_destroy(struct partition *partition);

struct block_sizes {
    int64_t room;         /* what one task may use, on whichever device */
    int64_t panel_rows;   /* at most */
    int64_t run_rows;     /* the most of x that a block may gather from several bands */
    int64_t matrix_bytes; /* at most, though a block always takes one tile */
};

struct block_sizes choose_block_sizes(weir_session *session, const weir_matrix_facts *facts,
                                      weir_laf_demand demand);

/* The rows of a panel where there is no matrix. Refuses a budget that is too small. */
weir_status choose_lone_panels(weir_session *session, int64_t rows, weir_laf_demand demand,
                               int64_t *panel_rows);

/* The modelled time of one product on one core, with all data in memory. */
double product_core_seconds(const weir_matrix_facts *facts, int width);

#endif
