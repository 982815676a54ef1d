/* The driver of the sort. It walks the bins in order, joins neighbours into buckets, and spreads
 * those that no task can hold over finer bins, a memory's worth at a time. */
#include "filters/linalg/matrix/sort.h"

#include "filters/linalg/matrix/bucket.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct sorter {
    matrix_builder *builder;
    bool one_triangle;

    /* The buckets that wait for the next graph, all from one set of bins. */
    matrix_piece *pieces;
    matrix_span *spans;
    matrix_summary *summaries;
    int64_t count;

    /* A row that spans several buckets is judged once they are all in. */
    matrix_summary split_row;
} sorter;

static weir_status refuse(const sorter *sort, matrix_flaw flaw)
{
    const char *name = sort->builder->matrix->name;
    int64_t row = flaw.row + 1, col = flaw.col + 1;

    if (flaw.kind == MATRIX_OVERFLOW) {
        bool mirrored = isfinite(flaw.value);
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the values given for entry (%" PRId64 ", %" PRId64
                         ") do not have a finite sum; scale the matrix",
                         name, mirrored ? col : row, mirrored ? row : col);
    }
    if (flaw.kind == MATRIX_LISTED_TWICE)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: a \"symmetric\" file lists one triangle, but this one has both "
                         "(%" PRId64 ", %" PRId64 ") and (%" PRId64 ", %" PRId64
                         "); change the banner to \"general\", or remove one of each pair",
                         name, row, col, col, row);
    bool one_sided = flaw.value == 0 || flaw.mirror_value == 0;
    return weir_fail(
        WEIR_BAD_INPUT,
        "%s: the matrix is not symmetric: entry (%" PRId64 ", %" PRId64 ") is %.16g but (%" PRId64
        ", %" PRId64 ") is %.16g; Weir needs a symmetric one%s",
        name, row, col, flaw.value, col, row, flaw.mirror_value,
        one_sided ? " (a file that lists only one triangle must say \"symmetric\")" : "");
}

static weir_status judge(sorter *sort, const matrix_summary *summary, bool part_of_row)
{
    matrix_flaw flaw = summary->flaw;
    if (flaw.kind != MATRIX_SOUND && (!part_of_row || flaw.kind != MATRIX_UNSYMMETRIC))
        return refuse(sort, flaw);

    matrix_summary *row = &sort->split_row;
    row->largest = fmax(row->largest, summary->largest);
    if (fabs(flaw.value - flaw.mirror_value) > fabs(row->flaw.value - row->flaw.mirror_value))
        row->flaw = flaw;
    return WEIR_OK;
}

static weir_status pack_waiting(sorter *sort, const matrix_bins *bins)
{
    if (sort->count == 0)
        return WEIR_OK;
    const matrix_piece *last = &sort->pieces[sort->count - 1];
    int64_t done = sort->pieces->first_row;
    weir_progress_set(sort->builder->matrix->session,
                      (weir_phase){"packing", "rows", (double)done,
                                   (double)sort->builder->plan.rows,
                                   (double)(last->first_row + last->rows - done)});
    matrix_buckets buckets = {{sort->pieces, sort->count}, bins, sort->spans, sort->one_triangle};
    weir_status status = matrix_builder_run(sort->builder, &matrix_bucket_filter, &buckets.batch,
                                            bins->entries, sort->summaries);
    for (int64_t i = 0; i < sort->count && !status; i++)
        status = judge(sort, &sort->summaries[i], bins->shift < MATRIX_ROW_SHIFT);
    sort->count = 0;
    return status;
}

static matrix_piece piece_of(const matrix_bins *bins, matrix_span span)
{
    matrix_keys keys = matrix_bins_keys(bins, span);
    return (matrix_piece){keys.first >> MATRIX_ROW_SHIFT, matrix_keys_rows(keys),
                          matrix_bins_entries(bins, span)};
}

static bool fits(const matrix_bins *bins, matrix_span span)
{
    matrix_piece piece = piece_of(bins, span);
    return matrix_plan_fits(bins->plan, piece.entries, piece.rows);
}

/* Tiles are fewest and fullest when a cut falls between bands, or at least between groups. */
static int cut_quality(const matrix_bins *bins, int end)
{
    if (end == bins->count)
        return 2;
    int64_t row = piece_of(bins, (matrix_span){end, end + 1}).first_row;
    return (row % WEIR_BAND_COLS == 0) + (row % WEIR_GROUP_ROWS == 0);
}

/* The bucket that starts at a bin which fits. It gives up half its entries for a better cut. */
static matrix_span choose_bucket(const matrix_bins *bins, int first)
{
    matrix_span longest = {first, first + 1};
    while (longest.end < bins->count && fits(bins, (matrix_span){first, longest.end + 1}))
        longest.end++;

    matrix_span best = longest;
    for (matrix_span span = longest; span.end > first; span.end--) {
        if (2 * matrix_bins_entries(bins, span) < matrix_bins_entries(bins, longest))
            break;
        if (cut_quality(bins, span.end) > cut_quality(bins, best.end))
            best = span;
    }
    return best;
}

/* The bins to refine together, from one that does not fit to the last such within a memory's
 * worth. A single row or key goes alone, because it is then cut in another way. */
static matrix_span choose_refinement(const matrix_bins *bins, int first)
{
    matrix_span best = {first, first + 1};
    if (bins->shift == MATRIX_ROW_SHIFT || bins->shift == 0)
        return best;

    int64_t most_entries =
        bins->plan->stage_bytes * weir_session_resources(bins->session)->ranks / MATRIX_ENTRY_BYTES;
    int64_t last_end = weir_min(bins->count, first + bins->plan->bins / 8);
    for (matrix_span span = best; span.end <= last_end; span.end++) {
        if (matrix_bins_entries(bins, span) > most_entries)
            break;
        if (!fits(bins, (matrix_span){span.end - 1, span.end}))
            best = span;
    }
    return best;
}

static weir_status pack_bins(sorter *sort, const matrix_bins *bins);

static weir_status pack_refined(sorter *sort, const matrix_bins *bins, matrix_span span)
{
    bool splits_row = bins->shift >= MATRIX_ROW_SHIFT && piece_of(bins, span).rows == 1;
    if (splits_row)
        sort->split_row = (matrix_summary){0};

    matrix_bins *finer = NULL;
    weir_status status = matrix_bins_refine(bins, span, &finer);
    if (!status)
        status = pack_bins(sort, finer);
    matrix_bins_destroy(finer);

    matrix_summary row = sort->split_row;
    if (!status && splits_row && row.flaw.kind != MATRIX_SOUND &&
        !matrix_flaw_is_rounding(row.flaw, row.largest))
        return refuse(sort, row.flaw);
    return status;
}

static weir_status pack_bins(sorter *sort, const matrix_bins *bins)
{
    weir_status status = WEIR_OK;
    for (matrix_span span = {0, 0}; span.end < bins->count && !status;) {
        span = (matrix_span){span.end, span.end + 1};
        if (matrix_bins_entries(bins, span) == 0)
            continue;
        if (fits(bins, span)) {
            span = choose_bucket(bins, span.first);
            sort->spans[sort->count] = span;
            sort->pieces[sort->count++] = piece_of(bins, span);
            if (sort->count == sort->builder->batch_pieces)
                status = pack_waiting(sort, bins);
        } else {
            span = choose_refinement(bins, span.first);
            status = pack_waiting(sort, bins);
            if (!status)
                status = pack_refined(sort, bins, span);
        }
    }
    return status ? status : pack_waiting(sort, bins);
}

matrix_bins *matrix_sort_begin(const matrix_builder *builder)
{
    int64_t last = builder->plan.rows - 1;
    return matrix_bins_create(builder->matrix->session, &builder->plan,
                              (matrix_keys){0, matrix_key(last, last)});
}

weir_status matrix_sort(matrix_builder *builder, matrix_bins *bins, bool one_triangle)
{
    sorter sort = {
        .builder = builder,
        .one_triangle = one_triangle,
        .pieces = weir_allocate(builder->batch_pieces, sizeof(matrix_piece)),
        .spans = weir_allocate(builder->batch_pieces, sizeof(matrix_span)),
        .summaries = weir_allocate(builder->batch_pieces, sizeof(matrix_summary)),
    };
    matrix_bins_seal(bins);
    weir_status status = pack_bins(&sort, bins);
    free(sort.pieces);
    free(sort.spans);
    free(sort.summaries);
    return status;
}
