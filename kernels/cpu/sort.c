/* Sorts rows in memory. A single column is sorted as it is. Wider rows are ranked by sorting words
 * that hold key bits above a row's number, and then each is moved once. */
#include "kernels/cpu/sort.h"

#include "kernels/sort/sizes.h"

enum {
    FEW_KEYS = 16,
    CROWDED_BIN = 32,
    MOST_SPLIT_BITS = 10,
    ENCODE_KEYS = 2048, /* are encoded and surveyed together, in L1 */
    COUNT_LANES = 8,
    GATHER_AHEAD = 16,
};

typedef struct sorter {
    key_coding coding;
    void *leaf_keys;
    uint16_t *leaf_counts;
    void *spare; /* as large as the column */
} sorter;

static sorter sorter_for(const weir_sort *sort)
{
    char *scratch = sort->scratch;
    return (sorter){
        .coding = key_coding_of(&sort->order),
        .leaf_keys = scratch,
        .leaf_counts = (uint16_t *)(scratch + sort_leaf_keys(sort->rows) * 8),
        .spare = scratch + sort_leaf_bytes(sort->rows),
    };
}

/* A run that would fit a leaf is split because its keys are crowded, and then finely. */
static int split_bits(int64_t count)
{
    int64_t bins = count > SORT_LEAF_KEYS ? count / (SORT_LEAF_KEYS / 6) : count / FEW_KEYS;
    int bits = bit_length((uint64_t)bins);
    return bits < 5 ? 5 : (int)smaller(bits, MOST_SPLIT_BITS);
}

typedef uint16_t count_vector __attribute__((vector_size(2 * COUNT_LANES), aligned(2), may_alias));

/* Replaces each count by the sum of those before it, and returns a number that is at least the
 * largest count and less than twice that. The counts are followed by a vector of zeros. */
static int counts_to_places(uint16_t *counts, int64_t bins)
{
    const count_vector zero = {0};
    count_vector before = zero;
    count_vector seen = zero;
    for (int64_t bin = 0; bin < bins; bin += COUNT_LANES) {
        count_vector own = *(count_vector *)(counts + bin);
        count_vector sums = own + __builtin_shufflevector(own, zero, 8, 0, 1, 2, 3, 4, 5, 6);
        sums += __builtin_shufflevector(sums, zero, 8, 8, 0, 1, 2, 3, 4, 5);
        sums += __builtin_shufflevector(sums, zero, 8, 8, 8, 8, 0, 1, 2, 3);
        *(count_vector *)(counts + bin) = before + sums - own;
        before += __builtin_shufflevector(sums, sums, 7, 7, 7, 7, 7, 7, 7, 7);
        seen |= own;
    }
    int most = 0;
    for (int lane = 0; lane < COUNT_LANES; lane++)
        most |= seen[lane];
    return most;
}

#define WORD uint8_t
#define SIGNED_WORD int8_t
#define NAMED(name) name##_8
#include "kernels/cpu/sort_column.inc"

#define WORD uint16_t
#define SIGNED_WORD int16_t
#define NAMED(name) name##_16
#include "kernels/cpu/sort_column.inc"

#define WORD uint32_t
#define SIGNED_WORD int32_t
#define NAMED(name) name##_32
#include "kernels/cpu/sort_column.inc"

#define WORD uint64_t
#define SIGNED_WORD int64_t
#define NAMED(name) name##_64
#include "kernels/cpu/sort_column.inc"

/* Sorts `words`, whose low `number_bits` number rows, by those rows' keys and then their numbers.
 * A word has room for only the top of a key, so words that tie there are ranked again. */
static void rank_rows(const weir_sort *sort, uint64_t *words, int64_t count, int number_bits)
{
    sorter with = sorter_for(sort);
    uint64_t *keys = with.spare;
    uint64_t number_mask = ((uint64_t)1 << number_bits) - 1;
    for (int64_t i = 0; i < count; i++)
        keys[i] =
            key_of_row(&sort->order, with.coding, sort->in, (int64_t)(words[i] & number_mask));
    range_64 range = {.low = UINT64_MAX, .ascends = true};
    survey_64(&range, keys, 0, count);
    if (range.ascends)
        return;

    int shift = shift_leaving(range.high - range.low, 64 - number_bits);
    for (int64_t i = 0; i < count; i++)
        words[i] = (keys[i] - range.low) >> shift << number_bits | (words[i] & number_mask);
    with.coding = (key_coding){0};
    sort_run_64(&with, (run_64){.keys = words, .spare = with.spare, .out = words, .count = count});

    for (int64_t first = 0, end = 1; shift > 0 && first < count; first = end++) {
        while (end < count && (words[end] ^ words[first]) <= number_mask)
            end++;
        if (end - first > 1)
            rank_rows(sort, words + first, end - first, number_bits);
    }
}

ALWAYS_INLINE void gather(const weir_sort *sort, const uint64_t *words, uint64_t number_mask,
                          size_t row_bytes)
{
    const char *in = sort->in;
    char *out = sort->out;
    int64_t rows = sort->rows;
    for (int64_t i = 0; i < rows; i++, out += row_bytes) {
        if (i + GATHER_AHEAD < rows)
            __builtin_prefetch(in + (words[i + GATHER_AHEAD] & number_mask) * row_bytes);
        memcpy(out, in + (words[i] & number_mask) * row_bytes, row_bytes);
    }
}

static void sort_rows(const weir_sort *sort)
{
    uint64_t *words = (uint64_t *)sorter_for(sort).spare + sort->rows;
    for (int64_t row = 0; row < sort->rows; row++)
        words[row] = (uint64_t)row;
    int number_bits = bit_length((uint64_t)sort->rows - 1);
    rank_rows(sort, words, sort->rows, number_bits);
    size_t row_bytes = (size_t)(sort->order.cols * sort->order.sample_bytes);
    WITH_ROW_BYTES(row_bytes, gather, sort, words, ((uint64_t)1 << number_bits) - 1);
}

bool WEIR_PER_ISA(weir_sort_rows)(const weir_sort *sort, void *stream)
{
    (void)stream;
    if (sort->order.cols > 1)
        sort_rows(sort);
    else if (sort->order.sample_bytes == 1)
        sort_column_8(sort);
    else if (sort->order.sample_bytes == 2)
        sort_column_16(sort);
    else if (sort->order.sample_bytes == 4)
        sort_column_32(sort);
    else
        sort_column_64(sort);
    return true;
}
