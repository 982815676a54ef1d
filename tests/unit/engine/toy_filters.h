/* Filters on 64-bit integers, one for each way of touching blocks. Their sums wrap, so any order of
 * adding gives the same bits, and any misplaced or stale sample changes the result. */
#ifndef WEIR_TESTS_TOY_FILTERS_H
#define WEIR_TESTS_TOY_FILTERS_H

#include "tests/unit/engine/harness.h"

/* All of them take these. */
struct toy {
    uint64_t seed;
    weir_layout *layout;   /* of the output, where the input does not give it */
    int64_t cols;          /* source */
    int64_t halo;          /* stencil */
    int64_t scratch_bytes; /* total: asked for, and scribbled on */
    int64_t input_rows;    /* routed filters */
    bool cached;           /* routed filters: give a route key */
    int64_t bad_row;       /* faulty */
    int64_t block_rows;    /* those that emit: the most in a block */
    int64_t partitions;    /* label, and its readers */
    int64_t copies, calls; /* tap: its copies, and about the most calls of each */
};

extern const weir_filter toy_source;   /* out[r][c] = source_value(seed, r, c) */
extern const weir_filter toy_map;      /* scramble(x + seed), in place if it can */
extern const weir_filter toy_host_map; /* the same, not divisible, and on the CPU alone */
extern const weir_filter toy_mix;      /* 3 x + y, and 5 x - y */
extern const weir_filter toy_stencil;  /* the sum of (d + halo + 1) x[r + d] for |d| <= halo */
extern const weir_filter toy_total;    /* one row: the sum of (r + 1) x[r] */
extern const weir_filter toy_offset;   /* x + the first row of a broadcast stream */
extern const weir_filter toy_scatter;  /* task i adds its rows, cyclically, to scatter_region */
extern const weir_filter toy_spread;   /* task i adds exchange rows to scatter_region, in slices */
extern const weir_filter toy_exchange; /* out[r] = x[exchange_row(r)], from all over x */
extern const weir_filter toy_select;   /* the rows whose first sample is odd */
extern const weir_filter toy_faulty;   /* copies, but fails at `bad_row` */

extern const weir_filter toy_tap;    /* a source of unknown length; see tap_rows */
extern const weir_filter toy_repeat; /* emits each row as often as its first sample modulo 3 */
extern const weir_filter toy_recut;  /* emits its input */
extern const weir_filter toy_carry;  /* state = scramble(state + x), from `seed`, for each sample */
extern const weir_filter toy_hoard; /* toy_total, kept in the state of each copy until its finish */
extern const weir_filter toy_label; /* labels each row with its first sample */
extern const weir_filter toy_digest;  /* a row for each partition: toy_carry down each column */
extern const weir_filter toy_collect; /* the rows, partition by partition */

enum {
    MOST_TOY_COLS = 4,
    EXCHANGE_RUN = 37,
    SPREAD_TASKS = 11,
};

static inline uint64_t source_value(uint64_t seed, int64_t row, int64_t col)
{
    return scramble(seed + (uint64_t)row * 64 + (uint64_t)col);
}

static inline int64_t tap_calls(const struct toy *toy, int64_t copy)
{
    return 1 + (int64_t)(scramble(toy->seed - (uint64_t)copy) % (uint64_t)toy->calls);
}

/* Task `turn` of a tap emits this many rows of source_value(seed + turn, ...). */
static inline int64_t tap_rows(const struct toy *toy, int64_t turn)
{
    return (int64_t)(scramble(toy->seed ^ (uint64_t)turn) % (uint64_t)(2 * toy->block_rows + 1));
}

/* Runs of EXCHANGE_RUN rows, each from a random place, wrapping at the end. */
static inline int64_t exchange_row(const struct toy *toy, int64_t row)
{
    uint64_t start = scramble(toy->seed + (uint64_t)(row / EXCHANGE_RUN)) >> 1;
    return (int64_t)((start + (uint64_t)(row % EXCHANGE_RUN)) % (uint64_t)toy->input_rows);
}

/* A random part, maybe empty, of a random block of the toy's layout. */
weir_region scatter_region(const struct toy *toy, int64_t task);

/* Records a toy with one output on up to two inputs, and releases the first of them. */
weir_stream *toy_chain(weir_graph *graph, const weir_filter *filter, struct toy toy,
                       weir_stream *first, weir_stream *second);

#endif
