/* The periodic spin-1/2 Heisenberg ring, H = sum of S(i) . S(i + 1), with sites / 2 spins up.
 *
 * A state is a bit pattern, and its row is its rank among the patterns in ascending order. With
 * its set bits at p1 < p2 < ..., that rank is C(p1, 1) + C(p2, 2) + ..., so no table of states is
 * needed. */
#include "filters/linalg/matrix/generate.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_SITES = 33 /* C(34, 17) is past WEIR_MATRIX_MAX_ROWS */
};

typedef struct spin_ring {
    int sites;
    int64_t choose[MOST_SITES + 1][MOST_SITES + 1];
} spin_ring;

static uint64_t bit(int site)
{
    return (uint64_t)1 << site;
}

static int64_t rank_of(const spin_ring *ring, uint64_t state)
{
    int64_t rank = 0;
    for (int ones = 1; state; ones++) {
        rank += ring->choose[__builtin_ctzll(state)][ones];
        state &= state - 1;
    }
    return rank;
}

static uint64_t state_of(const spin_ring *ring, int64_t rank)
{
    uint64_t state = 0;
    int ones = ring->sites / 2;
    for (int site = ring->sites - 1; ones > 0; site--) {
        if (ring->choose[site][ones] <= rank) {
            rank -= ring->choose[site][ones--];
            state |= bit(site);
        }
    }
    return state;
}

/* The next larger pattern with as many bits set. */
static uint64_t next_state(uint64_t state)
{
    uint64_t carried = state + (state & -state);
    return carried | (state ^ carried) >> (__builtin_ctzll(state) + 2);
}

/* How far the rank moves when the spins at `site` and the next one, which differ, are swapped. */
static int64_t swap_distance(const spin_ring *ring, uint64_t state, int site)
{
    return ring->choose[site][__builtin_popcountll(state & (bit(site) - 1))];
}

/* Swapping a higher pair changes the pattern by more, and the pair that closes the ring by most,
 * so the columns come out in order. */
static weir_entry *fill_row(const spin_ring *ring, int64_t row, uint64_t state, weir_entry *out)
{
    int top = ring->sites - 1;
    uint64_t opposed = (state ^ state >> 1) & (bit(top) - 1);
    bool ends_opposed = (state ^ state >> top) & 1;
    double diagonal = 0.25 * ring->sites - 0.5 * (__builtin_popcountll(opposed) + ends_opposed);
    int64_t closing = ends_opposed ? rank_of(ring, state ^ bit(top) ^ 1) : row;

    /* Two sites are joined twice, and both bonds lead to the same state. */
    double closing_value = ring->sites == 2 ? 1 : 0.5;
    if (ring->sites == 2)
        opposed = 0;

    if (closing < row)
        *out++ = (weir_entry){(uint32_t)row, (uint32_t)closing, closing_value};
    for (uint64_t falls = opposed & ~state; falls;) {
        int site = 63 - __builtin_clzll(falls);
        int64_t col = row - swap_distance(ring, state, site);
        *out++ = (weir_entry){(uint32_t)row, (uint32_t)col, 0.5};
        falls ^= bit(site);
    }
    if (diagonal != 0)
        *out++ = (weir_entry){(uint32_t)row, (uint32_t)row, diagonal};
    for (uint64_t rises = opposed & state; rises; rises &= rises - 1) {
        int64_t col = row + swap_distance(ring, state, __builtin_ctzll(rises));
        *out++ = (weir_entry){(uint32_t)row, (uint32_t)col, 0.5};
    }
    if (closing > row)
        *out++ = (weir_entry){(uint32_t)row, (uint32_t)closing, closing_value};
    return out;
}

static int64_t heisenberg_fill(const void *model, weir_region rows, weir_entry *entries)
{
    weir_entry *out = entries;
    uint64_t state = state_of(model, rows.first_row);
    for (int64_t row = rows.first_row; row < rows.first_row + rows.rows; row++) {
        out = fill_row(model, row, state, out);
        state = next_state(state);
    }
    return out - entries;
}

weir_status weir_matrix_heisenberg(weir_session *session, int sites, weir_matrix **matrix)
{
    *matrix = NULL;
    if (sites < 2 || sites > MOST_SITES)
        return weir_fail(WEIR_BAD_INPUT,
                         "heisenberg %d: the ring must have 2 to %d sites; more would pass the "
                         "limit of %" PRId64 " rows",
                         sites, MOST_SITES, WEIR_MATRIX_MAX_ROWS);

    spin_ring ring = {.sites = sites};
    for (int n = 0; n <= sites; n++) {
        ring.choose[n][0] = 1;
        for (int k = 1; k <= n; k++)
            ring.choose[n][k] = ring.choose[n - 1][k - 1] + ring.choose[n - 1][k];
    }
    char *name = weir_format("heisenberg %d", sites);
    matrix_generator generator = {
        .name = name,
        .rows = ring.choose[sites][sites / 2],
        .row_entries = sites + 1,
        .model = &ring,
        .fill = heisenberg_fill,
    };
    weir_status status = matrix_generate(session, &generator, matrix);
    free(name);
    return status;
}
