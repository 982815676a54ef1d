/* Sorts a bucket in memory, sums its duplicates and compares its two triangles.
 * Every sort here is stable, which makes the sums of an entry and its mirror image equal. */
#include "filters/linalg/matrix/bucket.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    ROW_DIGIT_BITS = 11,
    COL_DIGIT_BITS = 8, /* rows are short, so their counters should be few */
    SHORT_ROW = 48,     /* insertion wins up to here */
};

#define ROUNDING (100 * DBL_EPSILON)

/* Bits [shift, shift + bits) of an entry's key, counted from `first_key`. */
typedef struct digit {
    int64_t first_key;
    int shift, bits;
} digit;

static inline int64_t digit_of(digit place, weir_entry entry)
{
    int64_t key = matrix_key(entry.row, matrix_col(entry)) - place.first_key;
    return (key >> place.shift) & ((1 << place.bits) - 1);
}

static void sort_by_digit(const weir_entry *from, weir_entry *to, int64_t count, digit place,
                          uint32_t *cursors)
{
    memset(cursors, 0, sizeof *cursors << place.bits);
    for (int64_t i = 0; i < count; i++)
        cursors[digit_of(place, from[i])]++;

    uint32_t total = 0;
    for (int value = 0; value < 1 << place.bits; value++) {
        uint32_t size = cursors[value];
        cursors[value] = total;
        total += size;
    }
    for (int64_t i = 0; i < count; i++)
        to[cursors[digit_of(place, from[i])]++] = from[i];
}

/* The bits needed to tell that many values apart; at least one. */
static int bits_for(int64_t values)
{
    return 64 - __builtin_clzll((uint64_t)(values - 1) | 1);
}

static void sort_by_row(const weir_entry *input, const matrix_bench *bench)
{
    int bits = bits_for(bench->piece.rows);
    digit place = {matrix_key(bench->piece.first_row, 0), MATRIX_ROW_SHIFT, bits};
    if (bench->piece.rows <= bench->piece.entries) {
        /* The spare buffer can hold a cursor for every row, so one pass does it. */
        sort_by_digit(input, bench->entries, bench->piece.entries, place, (void *)bench->spare);
        return;
    }

    uint32_t cursors[1 << ROW_DIGIT_BITS];
    int passes = (int)weir_divide_up(bits, ROW_DIGIT_BITS);
    place.bits = (int)weir_divide_up(bits, passes);
    for (int left = passes; left > 0; left--) {
        weir_entry *to = left % 2 ? bench->entries : bench->spare;
        sort_by_digit(input, to, bench->piece.entries, place, cursors);
        input = to;
        place.shift += place.bits;
    }
}

static void sort_short_row(weir_entry *row, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        weir_entry entry = row[i];
        int64_t at = i;
        for (; at > 0 && matrix_col(row[at - 1]) > matrix_col(entry); at--)
            row[at] = row[at - 1];
        row[at] = entry;
    }
}

static void sort_long_row(weir_entry *row, int64_t count, weir_entry *spare, int64_t cols)
{
    uint32_t cursors[1 << COL_DIGIT_BITS];
    int bits = bits_for(cols);
    int passes = 2 * (int)weir_divide_up(bits, 2 * COL_DIGIT_BITS);
    digit place = {0, 0, (int)weir_divide_up(bits, passes)};
    for (int pass = 0; pass < passes; pass++) {
        sort_by_digit(pass % 2 ? spare : row, pass % 2 ? row : spare, count, place, cursors);
        place.shift += place.bits;
    }
}

/* Sorts the row that starts at `row`, among `left` entries, and returns its length. */
static int64_t sort_row(weir_entry *row, int64_t left, weir_entry *spare, int64_t cols)
{
    int64_t count = 1;
    bool sorted = true;
    for (; count < left && row[count].row == row->row; count++)
        sorted &= matrix_col(row[count - 1]) <= matrix_col(row[count]);
    if (!sorted && count <= SHORT_ROW)
        sort_short_row(row, count);
    else if (!sorted)
        sort_long_row(row, count, spare, cols);
    return count;
}

bool matrix_flaw_is_rounding(matrix_flaw flaw, double largest)
{
    return flaw.kind == MATRIX_UNSYMMETRIC &&
           fabs(flaw.value - flaw.mirror_value) <= ROUNDING * largest;
}

/* What the input gives for one position, and for its mirror image. */
typedef struct cell {
    uint32_t row, col;
    double value, mirror_value;
    bool given, mirror_given;
} cell;

/* Sums the entries that share the first one's column, and returns the entry after them. */
static inline const weir_entry *sum_cell(const weir_entry *entry, const weir_entry *end, cell *sum)
{
    *sum = (cell){.row = entry->row, .col = matrix_col(*entry)};
    do {
        if (entry->col & MATRIX_MIRRORED) {
            sum->mirror_value += entry->value;
            sum->mirror_given = true;
        } else {
            sum->value += entry->value;
            sum->given = true;
        }
        entry++;
    } while (entry < end && matrix_col(*entry) == sum->col);
    return entry;
}

static matrix_flaw flaw_at(matrix_flaw_kind kind, cell sum)
{
    return (matrix_flaw){kind, sum.row, sum.col, sum.value, sum.mirror_value};
}

/* The value to store, or 0 after a flaw that no tolerance can excuse. Keeps the row's worst. */
static inline double settle(cell sum, bool one_triangle, matrix_flaw *worst)
{
    if (!isfinite(sum.value) || !isfinite(sum.mirror_value)) {
        *worst = flaw_at(MATRIX_OVERFLOW, sum);
        return 0;
    }
    if (one_triangle && sum.given && sum.mirror_given) {
        *worst = flaw_at(MATRIX_LISTED_TWICE, sum);
        return 0;
    }
    if (one_triangle || sum.row == sum.col)
        return sum.value + sum.mirror_value;
    if (sum.value == sum.mirror_value)
        return sum.value;

    double difference = fabs(sum.value - sum.mirror_value);
    if (worst->kind == MATRIX_SOUND || (worst->kind == MATRIX_UNSYMMETRIC &&
                                        difference > fabs(worst->value - worst->mirror_value)))
        *worst = flaw_at(MATRIX_UNSYMMETRIC, sum);
    /* Ordered, so that both triangles round alike. */
    return fmin(sum.value, sum.mirror_value) / 2 + fmax(sum.value, sum.mirror_value) / 2;
}

/* Writes a sorted row's nonzero sums to `out`, which may trail it, and returns their end. */
static weir_entry *sum_row(const weir_entry *row, int64_t count, bool one_triangle, weir_entry *out,
                           matrix_flaw *first_flaw)
{
    matrix_flaw worst = {MATRIX_SOUND};
    double largest = 0;
    for (const weir_entry *end = row + count; row < end;) {
        cell sum;
        row = sum_cell(row, end, &sum);
        double value = settle(sum, one_triangle, &worst);
        largest = fabs(value) > largest ? fabs(value) : largest;
        if (value != 0)
            *out++ = (weir_entry){sum.row, sum.col, value};
    }
    if (worst.kind != MATRIX_SOUND && first_flaw->kind == MATRIX_SOUND &&
        !matrix_flaw_is_rounding(worst, largest))
        *first_flaw = worst;
    return out;
}

static weir_status bucket_cpu(weir_task *task)
{
    const matrix_buckets *buckets = weir_task_params(task);
    matrix_bench bench = matrix_pack_bench(task);
    sort_by_row(weir_task_input(task, 0).data, &bench);

    matrix_flaw flaw = {MATRIX_SOUND};
    weir_entry *out = bench.entries;
    for (int64_t done = 0; done < bench.piece.entries;) {
        weir_entry *row = bench.entries + done;
        int64_t count =
            sort_row(row, bench.piece.entries - done, bench.spare, buckets->bins->plan->rows);
        out = sum_row(row, count, buckets->one_triangle, out, &flaw);
        done += count;
    }
    matrix_pack(task, out - bench.entries, flaw);
    return WEIR_OK;
}

static void bucket_route(weir_route *route)
{
    const matrix_buckets *buckets = route->params;
    for (int64_t run = 0; run < buckets->bins->run_count; run++)
        weir_route_add(route, matrix_bins_region(buckets->bins, run, buckets->spans[route->index]));
}

const weir_filter matrix_bucket_filter = {
    .name = "pack_entries",
    .help = "Sort, sum, check and pack the entries of a range of rows",
    .inputs = {{"runs", WEIR_I64, WEIR_REGIONS}},
    .outputs = MATRIX_PACK_OUTPUTS,
    .params_size = sizeof(matrix_buckets),
    .describe = matrix_pack_describe,
    .route = bucket_route,
    .cpu = bucket_cpu,
    .locates_bad_input = true,
};
