/* One step of the distribution sort. Entries are cut into runs, and each run is ordered by bin,
 * a bin being a range of keys. Entries with one key keep their order, so duplicates are always
 * summed as the input lists them, and alike in both triangles. */
#ifndef WEIR_FILTERS_MATRIX_BINS_H
#define WEIR_FILTERS_MATRIX_BINS_H

#include "filters/linalg/matrix/object.h"
#include "filters/linalg/matrix/plan.h"

/* Set in the column of an entry that is the mirror image of one in the input. */
#define MATRIX_MIRRORED ((uint32_t)1 << 31)

enum {
    MATRIX_ROW_SHIFT = 32
};

static inline uint32_t matrix_col(weir_entry entry)
{
    return entry.col & ~MATRIX_MIRRORED;
}

static inline int64_t matrix_key(int64_t row, int64_t col)
{
    return row << MATRIX_ROW_SHIFT | col;
}

/* Keys from `first` to `last`, both included: whole rows, or a part of one row. */
typedef struct matrix_keys {
    int64_t first, last;
} matrix_keys;

static inline int64_t matrix_keys_rows(matrix_keys keys)
{
    return (keys.last >> MATRIX_ROW_SHIFT) - (keys.first >> MATRIX_ROW_SHIFT) + 1;
}

/* Bins `first` up to `end`. */
typedef struct matrix_span {
    int first, end;
} matrix_span;

typedef struct matrix_bins {
    weir_session *session;
    const matrix_plan *plan;
    matrix_keys keys;
    int shift; /* a bin spans 2^shift keys */
    int count;
    int64_t *before; /* the entries in all bins before each one, and the total */

    weir_stream *entries; /* the runs end to end, once sealed */
    int64_t **starts; /* for each run, the row of `entries` where each bin starts, and its end */
    int64_t run_count;

    weir_stream **parts; /* the runs of each graph so far */
    int64_t part_count;
    struct matrix_binning *recorded;
} matrix_bins;

matrix_bins *matrix_bins_create(weir_session *session, const matrix_plan *plan, matrix_keys keys);
void matrix_bins_destroy(matrix_bins *bins); /* takes NULL */

/* Records the binning of an input: rows of weir_entry as WEIR_I64. Zeros are dropped, and entries
 * off the diagonal gain their mirror images. Run the graph, then call matrix_bins_collect. */
void matrix_bins_record(matrix_bins *bins, weir_graph *graph, weir_stream *input);

/* Collective. Takes in what was recorded, if anything was. */
weir_status matrix_bins_collect(matrix_bins *bins);

/* Ends the input, and sets `entries`. */
void matrix_bins_seal(matrix_bins *bins);

/* Collective. Spreads a span of sealed bins over finer ones, also sealed. A single key cannot be
 * spread, so its duplicates are summed within each run. */
weir_status matrix_bins_refine(const matrix_bins *bins, matrix_span span, matrix_bins **finer);

matrix_keys matrix_bins_keys(const matrix_bins *bins, matrix_span span);

static inline int64_t matrix_bins_entries(const matrix_bins *bins, matrix_span span)
{
    return bins->before[span.end] - bins->before[span.first];
}

/* Where one run has its share of the span. */
static inline weir_region matrix_bins_region(const matrix_bins *bins, int64_t run, matrix_span span)
{
    const int64_t *starts = bins->starts[run];
    return (weir_region){starts[span.first], starts[span.end] - starts[span.first]};
}

#endif
