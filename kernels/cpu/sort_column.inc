/* Sorts one column of samples as wide as `WORD`. The includer defines that, and NAMED(name).
 *
 * It is a radix sort from the top, over the range that the keys at hand really span, so clusters
 * and gaps cost little. Runs are split until they fit the cache. A leaf then spreads its keys over
 * about as many bins as keys, which leaves each within a few places of its own. */

typedef struct NAMED(range) {
    WORD low, high;
    bool ascends;
} NAMED(range);

/* Keys on their way to `out`, which is either `keys` or `spare`. */
typedef struct NAMED(run) {
    WORD *keys, *spare, *out;
    int64_t count;
} NAMED(run);

static void NAMED(sort_run)(const sorter *with, NAMED(run) run);

static inline WORD NAMED(least)(WORD a, WORD b)
{
    return a < b ? a : b;
}

static inline WORD NAMED(most)(WORD a, WORD b)
{
    return a < b ? b : a;
}

/* Extends a range that ends with the key before `first`. */
static void NAMED(survey)(NAMED(range) * range, const WORD *keys, int64_t first, int64_t end)
{
    /* Vectors have only signed comparisons, and three at a time hide their latency. */
    enum {
        LANES = 96 / sizeof(WORD)
    };
    const WORD bias = (WORD)((WORD)1 << (8 * sizeof(WORD) - 1));
    SIGNED_WORD lows[LANES];
    SIGNED_WORD highs[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        lows[lane] = (SIGNED_WORD)(range->low ^ bias);
        highs[lane] = (SIGNED_WORD)(range->high ^ bias);
    }
    int64_t at = first;
    for (; at + LANES <= end; at += LANES) {
        prefetch_stream(keys + at, sizeof lows);
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            SIGNED_WORD key = (SIGNED_WORD)(keys[at + lane] ^ bias);
            lows[lane] = key < lows[lane] ? key : lows[lane];
            highs[lane] = key > highs[lane] ? key : highs[lane];
        }
    }
    WORD low = range->low;
    WORD high = range->high;
    for (int lane = 0; at > first && lane < LANES; lane++) {
        low = NAMED(least)(low, (WORD)lows[lane] ^ bias);
        high = NAMED(most)(high, (WORD)highs[lane] ^ bias);
    }
    for (; at < end; at++) {
        low = NAMED(least)(low, keys[at]);
        high = NAMED(most)(high, keys[at]);
    }
    bool ascends = range->ascends;
    for (int64_t i = first > 0 ? first : 1; ascends && low < high && i < end; i++)
        ascends = keys[i - 1] <= keys[i];
    *range = (NAMED(range)){low, high, ascends};
}

static void NAMED(decode)(key_coding coding, const WORD *keys, WORD *out, int64_t count)
{
    if (coding.infinity) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            out[i] = (WORD)float_of_key(coding, keys[i]);
    } else if (coding.flip || keys != out) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            out[i] = keys[i] ^ (WORD)coding.flip;
    }
}

/* Adds a key to `count` sorted ones. */
static inline void NAMED(insert)(WORD *sorted, int64_t count, WORD key)
{
    for (; count > 0 && sorted[count - 1] > key; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = key;
}

static inline void NAMED(order_pair)(WORD *low, WORD *high)
{
    WORD least = NAMED(least)(*low, *high);
    *high = NAMED(most)(*low, *high);
    *low = least;
}

/* An insertion sort that holds the three largest keys so far in registers, so that it branches
 * only for a key that is further from its place. `out` may be `keys`. */
static void NAMED(settle)(const WORD *keys, WORD *out, int64_t count)
{
    if (count < 4) {
        for (int64_t i = 0; i < count; i++)
            NAMED(insert)(out, i, keys[i]);
        return;
    }
    WORD third = keys[0];
    WORD second = keys[1];
    WORD top = keys[2];
    NAMED(order_pair)(&third, &second);
    NAMED(order_pair)(&second, &top);
    NAMED(order_pair)(&third, &second);
    WORD written = 0;
    for (int64_t i = 3; i < count; i++) {
        WORD key = keys[i];
        NAMED(order_pair)(&key, &top);
        NAMED(order_pair)(&key, &second);
        NAMED(order_pair)(&key, &third);
        if (__builtin_expect(key < written, 0)) {
            NAMED(insert)(out, i - 3, key);
        } else {
            out[i - 3] = key;
            written = key;
        }
    }
    out[count - 3] = third;
    out[count - 2] = second;
    out[count - 1] = top;
}

/* Sorts the run's keys, unless they crowd into a few bins. */
static bool NAMED(sort_leaf)(const sorter *with, NAMED(run) run, NAMED(range) range)
{
    WORD span = range.high - range.low;
    int shift = shift_leaving(span, bit_length((uint64_t)run.count));
    int64_t bins = (int64_t)(span >> shift) + 1;
    uint16_t *places = with->leaf_counts;
    memset(places, 0, (size_t)(bins + COUNT_LANES) * sizeof *places);
#pragma GCC unroll 4
    for (int64_t i = 0; i < run.count; i++)
        places[(WORD)(run.keys[i] - range.low) >> shift]++;
    if (counts_to_places(places, bins) > CROWDED_BIN && shift > 0)
        return false;

    WORD *spread = with->leaf_keys;
#pragma GCC unroll 4
    for (int64_t i = 0; i < run.count; i++) {
        WORD key = run.keys[i];
        spread[places[(WORD)(key - range.low) >> shift]++] = key;
    }
    NAMED(settle)(spread, run.out, run.count);
    return true;
}

static void NAMED(split_run)(const sorter *with, NAMED(run) run, NAMED(range) range)
{
    WORD span = range.high - range.low;
    int shift = shift_leaving(span, split_bits(run.count));
    int64_t bins = (int64_t)(span >> shift) + 1;
    uint32_t places[1 << MOST_SPLIT_BITS];
    memset(places, 0, (size_t)bins * sizeof *places);
#pragma GCC unroll 4
    for (int64_t i = 0; i < run.count; i++)
        places[(WORD)(run.keys[i] - range.low) >> shift]++;
    uint32_t total = 0;
    for (int64_t bin = 0; bin < bins; bin++) {
        total += places[bin];
        places[bin] = total - places[bin];
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < run.count; i++) {
        WORD key = run.keys[i];
        WORD *to = &run.spare[places[(WORD)(key - range.low) >> shift]++];
        *to = key;
        prefetch_next_line(to);
    }
    for (int64_t bin = 0, first = 0; bin < bins; first = places[bin++]) {
        NAMED(run)
        part = {run.spare + first, run.keys + first, run.out + first, places[bin] - first};
        if (part.count > 0)
            NAMED(sort_run)(with, part);
    }
}

static void NAMED(sort_range)(const sorter *with, NAMED(run) run, NAMED(range) range)
{
    if (range.ascends)
        NAMED(decode)(with->coding, run.keys, run.out, run.count);
    else if (run.count <= SORT_LEAF_KEYS && NAMED(sort_leaf)(with, run, range))
        NAMED(decode)(with->coding, run.out, run.out, run.count);
    else
        NAMED(split_run)(with, run, range);
}

static void NAMED(sort_run)(const sorter *with, NAMED(run) run)
{
    if (run.count <= FEW_KEYS) {
        NAMED(settle)(run.keys, run.out, run.count);
        NAMED(decode)(with->coding, run.out, run.out, run.count);
        return;
    }
    NAMED(range) range = {.low = (WORD)-1, .ascends = true};
    NAMED(survey)(&range, run.keys, 0, run.count);
    NAMED(sort_range)(with, run, range);
}

/* Whether a float is a zero or a NaN. Those are equal to others with different bits. */
static inline bool NAMED(is_ambiguous)(key_coding coding, WORD bits)
{
    return (WORD)((bits & (coding.sign - 1)) - 1) >= (WORD)coding.infinity;
}

/* Writes the samples' keys and returns their number. Ambiguous floats are instead stacked, as they
 * are, below `*aside`. `keys` may be at or before `samples`. */
static int64_t NAMED(encode)(key_coding coding, const WORD *samples, int64_t count, WORD *keys,
                             WORD **aside)
{
    if (!coding.infinity) {
        NAMED(decode)(coding, samples, keys, count); /* a flip is its own inverse */
        return count;
    }
    WORD ambiguous = 0;
    for (int64_t i = 0; i < count; i++)
        ambiguous |= NAMED(is_ambiguous)(coding, samples[i]);
    if (!ambiguous) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            keys[i] = (WORD)key_of_float(coding, samples[i]);
        return count;
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        if (NAMED(is_ambiguous)(coding, samples[i]))
            *--*aside = samples[i];
        else
            keys[kept++] = (WORD)key_of_float(coding, samples[i]);
    }
    return kept;
}

/* Returns the stacked zeros and NaNs, in the order in which they came, to the `kept` sorted floats.
 */
static void NAMED(put_back)(key_coding coding, WORD *out, int64_t kept, const WORD *aside,
                            int64_t count)
{
    int64_t zeros = 0;
    for (int64_t i = 0; i < count; i++)
        zeros += (aside[i] & (coding.sign - 1)) == 0;
    int64_t next_zero = 0;
    while (next_zero < kept && ((out[next_zero] ^ coding.flip) & coding.sign))
        next_zero++;
    memmove(out + next_zero + zeros, out + next_zero, (size_t)(kept - next_zero) * sizeof *out);
    int64_t next_nan = kept + zeros;
    for (int64_t i = count - 1; i >= 0; i--)
        out[aside[i] & (coding.sign - 1) ? next_nan++ : next_zero++] = aside[i];
}

static void NAMED(sort_column)(const weir_sort *sort)
{
    sorter with = sorter_for(sort);
    const WORD *in = sort->in;
    NAMED(run) run = {.keys = sort->out, .spare = with.spare, .out = sort->out};
    NAMED(range) range = {.low = (WORD)-1, .ascends = true};
    WORD *aside = run.spare + sort->rows;
    for (int64_t first = 0; first < sort->rows; first += ENCODE_KEYS) {
        int64_t count = smaller(ENCODE_KEYS, sort->rows - first);
        int64_t kept = NAMED(encode)(with.coding, in + first, count, run.keys + run.count, &aside);
        NAMED(survey)(&range, run.keys, run.count, run.count + kept);
        run.count += kept;
    }
    NAMED(sort_range)(&with, run, range);
    if (run.count < sort->rows)
        NAMED(put_back)(with.coding, run.out, run.count, aside, sort->rows - run.count);
}

#undef WORD
#undef SIGNED_WORD
#undef NAMED
