/* Cuts rows into the ranges between splitters. A table over the keys' top bits gives the first
 * range that a key may be in, and a short search without branches does the rest. */
#include "kernels/cpu/sort.h"

enum {
    BATCH_ROWS = 128,
    TALLIES = 4,
    MOST_CELL_BITS = 14,
};

/* Holds for the rows between two splitters' positions: a row is in the range whose number is
 * `skipped` plus that of the limits below its key. */
typedef struct classifier {
    uint64_t limits[2 * WEIR_SORT_MOST_WAYS]; /* ascending, then padded with the largest key */
    uint16_t cells[1 << MOST_CELL_BITS];      /* the limits below each cell's first key */
    uint64_t low, high;                       /* the keys that the cells cover */
    int shift;
    int first_stride; /* of a binary search among the limits in any one cell */
    int64_t skipped;
} classifier;

/* Returns the number of limits, and lowers `end` to the position at which they next change. */
static int64_t set_limits(classifier *table, const weir_split *split, int64_t position,
                          int64_t *end)
{
    int64_t count = 0;
    table->skipped = 0;
    for (int64_t i = 0; i < split->ways - 1; i++) {
        weir_splitter splitter = split->splitters[i];
        bool passed = splitter.position <= position; /* so an equal key is beyond it */
        if (!passed)
            *end = smaller(*end, splitter.position);
        if (passed && splitter.key == 0)
            table->skipped++;
        else
            table->limits[count++] = splitter.key - passed;
    }
    for (int64_t i = count; i <= 2 * count; i++)
        table->limits[i] = UINT64_MAX;
    return count;
}

static void set_cells(classifier *table, int64_t limits, int64_t rows)
{
    table->low = table->limits[0];
    table->high = table->limits[limits > 0 ? limits - 1 : 0];
    int bits = (int)smaller(bit_length((uint64_t)rows / 32 + 1), MOST_CELL_BITS);
    table->shift = shift_leaving(table->high - table->low, bits);
    uint64_t last_cell = (table->high - table->low) >> table->shift;
    int64_t below = 0;
    int64_t most = 0;
    for (uint64_t cell = 0; cell <= last_cell; cell++) {
        table->cells[cell] = (uint16_t)below;
        while (below < limits && (table->limits[below] - table->low) >> table->shift == cell)
            below++;
        most = below - table->cells[cell] > most ? below - table->cells[cell] : most;
    }
    table->first_stride = 1 << bit_length((uint64_t)most / 2);
}

ALWAYS_INLINE void read_keys_of(const weir_split *split, int64_t first, int64_t count,
                                uint64_t *restrict keys, int sample_bytes)
{
    weir_sort_order order = split->order;
    order.sample_bytes = sample_bytes;
    key_coding coding = key_coding_of(&order);
    const void *in = split->in;
    if (order.cols > 1) {
        for (int64_t i = 0; i < count; i++)
            keys[i] = key_of_row(&order, coding, in, first + i);
    } else {
        prefetch_stream((const char *)in + first * sample_bytes, count * sample_bytes);
        for (int64_t i = 0; i < count; i++)
            keys[i] = key_of_bits(coding, sample_bits(in, first + i, sample_bytes));
    }
}

static void read_keys(const weir_split *split, int64_t first, int64_t count, uint64_t *keys)
{
    if (split->order.sample_bytes == 1)
        read_keys_of(split, first, count, keys, 1);
    else if (split->order.sample_bytes == 2)
        read_keys_of(split, first, count, keys, 2);
    else if (split->order.sample_bytes == 4)
        read_keys_of(split, first, count, keys, 4);
    else
        read_keys_of(split, first, count, keys, 8);
}

/* Each stride is a loop over the batch, so that the searches overlap. */
static void label_keys(const classifier *table, const uint64_t *keys, int64_t count,
                       uint16_t *restrict labels)
{
    uint16_t found[BATCH_ROWS];
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = keys[i] < table->low ? table->low : keys[i];
        key = key > table->high ? table->high : key;
        found[i] = (uint16_t)((key - table->low) >> table->shift);
    }
    const uint16_t *cells = table->cells;
    bool searched = table->first_stride > 1;
    if (searched) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            found[i] = cells[found[i]];
    }
    for (int stride = table->first_stride; stride > 1; stride /= 2) {
        const uint64_t *limits = table->limits + stride - 1;
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            found[i] = (uint16_t)(found[i] + (-(limits[found[i]] < keys[i]) & stride));
    }
    int64_t skipped = table->skipped;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        int64_t below = searched ? found[i] : cells[found[i]];
        labels[i] = (uint16_t)(skipped + below + (table->limits[below] < keys[i]));
    }
}

/* Neighbours add to different tallies, so that equal labels do not wait for each other. */
static void count_labels(const uint16_t *labels, int64_t rows, int64_t ways, int64_t *counts)
{
    uint32_t tallies[WEIR_SORT_MOST_WAYS][TALLIES];
    memset(tallies, 0, (size_t)ways * sizeof *tallies);
    int64_t row = 0;
    for (; row + TALLIES <= rows; row += TALLIES)
        for (int tally = 0; tally < TALLIES; tally++)
            tallies[labels[row + tally]][tally]++;
    for (; row < rows; row++)
        tallies[labels[row]][0]++;
    for (int64_t way = 0; way < ways; way++) {
        counts[way] = 0;
        for (int tally = 0; tally < TALLIES; tally++)
            counts[way] += tallies[way][tally];
    }
}

void WEIR_PER_ISA(weir_classify)(const weir_split *split, int64_t *counts)
{
    classifier table;
    uint64_t keys[BATCH_ROWS];
    uint16_t *labels = split->scratch;
    for (int64_t row = 0; row < split->rows;) {
        int64_t end_position = split->first_position + split->rows;
        int64_t limits = set_limits(&table, split, split->first_position + row, &end_position);
        int64_t end = end_position - split->first_position;
        set_cells(&table, limits, end - row);
        while (row < end) {
            int64_t count = smaller(BATCH_ROWS, end - row);
            read_keys(split, row, count, keys);
            label_keys(&table, keys, count, labels + row);
            row += count;
        }
    }
    count_labels(labels, split->rows, split->ways, counts);
}

ALWAYS_INLINE void scatter(const weir_split *split, char **places, size_t row_bytes)
{
    const uint16_t *labels = split->scratch;
    const char *in = split->in;
    int64_t rows = split->rows;
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; row++, in += row_bytes) {
        char *to = places[labels[row]];
        places[labels[row]] = to + row_bytes;
        memcpy(to, in, row_bytes);
        prefetch_next_line(to + row_bytes);
    }
}

void WEIR_PER_ISA(weir_scatter)(const weir_split *split, const int64_t *counts, void *out)
{
    size_t row_bytes = (size_t)(split->order.cols * split->order.sample_bytes);
    char *places[WEIR_SORT_MOST_WAYS];
    char *next = out;
    for (int64_t way = 0; way < split->ways; way++) {
        places[way] = next;
        next += (size_t)counts[way] * row_bytes;
    }
    WITH_ROW_BYTES(row_bytes, scatter, split, places);
}
