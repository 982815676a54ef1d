/* Picks the size of a piece. Small pieces need little memory each but many rows in the driver's
 * tables, so the least budget is a minimum over the sizes. */
#include "filters/linalg/matrix/plan.h"

#include "filters/linalg/matrix/object.h"

#include <stdlib.h>

enum {
    LEAST_PIECE = 1 << 10,
    GOOD_PIECE = 1 << 15, /* below this, more tasks do not repay their half-empty tiles */
    LARGEST_PIECE = 1 << 19,
    LEAST_BINS = 16,
    MOST_BINS = 1024,
    BIN_ENTRIES = 512,       /* a run's share of a bin should be worth a read from disk */
    PIECE_TABLE_BYTES = 512, /* the layouts, regions and table rows that follow from one piece */
    PIECES_PER_FULL = 3,     /* pieces are cut early to fall between bins, groups and bands */
    TILE_ENTRIES = 4096,     /* the mean of the tiles that end for being full is above this */
};

/* Half of what weir_budget_charge grants for nothing. */
#define FREE_TABLE_BYTES (4 * WEIR_MIB)
#define LARGEST_STAGE (256 * WEIR_MIB)

static int64_t pages(int64_t bytes)
{
    return weir_round_up(weir_budget_buffer(bytes), MATRIX_PAGE);
}

static int64_t output_bytes(int64_t entries, int64_t rows, int64_t cols)
{
    weir_pack_limits limits = weir_tiles_limits(entries, rows, cols);
    return pages(limits.bytes) + pages(limits.tiles * (int64_t)sizeof(weir_tile)) + MATRIX_PAGE;
}

int64_t matrix_plan_scratch(int64_t entries, int64_t matrix_rows)
{
    int64_t buffer = pages(entries * MATRIX_ENTRY_BYTES);
    int64_t packing = weir_tiles_limits(entries, matrix_rows, matrix_rows).scratch_bytes;
    return buffer + weir_max(buffer, pages(packing));
}

static matrix_plan plan_for(int64_t rows, int64_t piece)
{
    matrix_plan plan = {
        .rows = rows,
        .piece_entries = piece,
        .output_bytes = output_bytes(piece, weir_min(rows, WEIR_BAND_COLS), rows),
        .bins = (int)weir_clamp(piece / BIN_ENTRIES, LEAST_BINS, MOST_BINS),
    };
    plan.task_bytes =
        pages(piece * MATRIX_ENTRY_BYTES) + matrix_plan_scratch(piece, rows) + plan.output_bytes;
    return plan;
}

int64_t matrix_table_memory(int64_t bytes)
{
    return weir_max(0, bytes - FREE_TABLE_BYTES);
}

/* A piece is also cut every WEIR_BAND_COLS rows, and each part ends a short tile in each band. */
static int64_t table_memory(const matrix_plan *plan, matrix_size size)
{
    int64_t full_pieces = size.entries / plan->piece_entries;
    int64_t bands = weir_divide_up(size.rows, WEIR_BAND_COLS);
    int64_t short_tiles = (PIECES_PER_FULL * full_pieces + bands) * weir_min(bands, size.bands);
    int64_t tiles = weir_min(size.entries, short_tiles + size.entries / TILE_ENTRIES);
    int64_t per_piece = PIECE_TABLE_BYTES + (plan->bins + 1) * (int64_t)sizeof(int64_t);
    return matrix_table_memory(full_pieces * per_piece + matrix_table_bytes(tiles));
}

int64_t matrix_least_memory(matrix_size size)
{
    int64_t least = INT64_MAX;
    for (int64_t piece = LEAST_PIECE; piece <= LARGEST_PIECE; piece *= 2) {
        matrix_plan plan = plan_for(size.rows, piece);
        least = weir_min(least, plan.task_bytes + table_memory(&plan, size));
    }
    return least;
}

/* The working set without the allowance for one short tile in every band of columns. That
 * allowance does not fall with the size of a piece, so it should cost workers rather than size. */
static int64_t proportional_bytes(int64_t piece)
{
    return plan_for(WEIR_BAND_COLS, piece).task_bytes;
}

/* Gives every worker a few pieces, and leaves room to read ahead while all of them work. */
static int64_t wanted_piece(const weir_resources *resources, int64_t usable, int64_t entries)
{
    int64_t workers = (int64_t)resources->ranks * resources->threads;
    int64_t most = weir_max(GOOD_PIECE, entries / (2 * workers));
    if (resources->block_bytes > 0)
        most = resources->block_bytes / MATRIX_ENTRY_BYTES;

    int64_t piece = LARGEST_PIECE;
    while (piece > LEAST_PIECE &&
           (piece > most || proportional_bytes(piece) * (resources->threads + 2) > usable))
        piece /= 2;
    return piece;
}

weir_status matrix_plan_make(weir_session *session, const char *name, matrix_size size,
                             matrix_plan *plan)
{
    char *what = weir_format("building %s", name);
    weir_status status = weir_budget_require(session, matrix_least_memory(size), what);
    free(what);
    if (status)
        return status;

    int64_t usable = weir_budget_usable(session);
    int64_t wanted = wanted_piece(weir_session_resources(session), usable, size.entries);
    *plan = (matrix_plan){0};
    for (int64_t piece = LEAST_PIECE; piece <= LARGEST_PIECE; piece *= 2) {
        matrix_plan candidate = plan_for(size.rows, piece);
        int64_t room = usable - table_memory(&candidate, size);
        if (candidate.task_bytes > room || (piece > wanted && plan->piece_entries > 0))
            continue;
        *plan = candidate;
        plan->task_bytes = weir_min(candidate.task_bytes, proportional_bytes(piece));
        plan->stage_bytes = weir_min(room / 4, LARGEST_STAGE);
    }
    return WEIR_OK;
}

bool matrix_plan_fits(const matrix_plan *plan, int64_t entries, int64_t rows)
{
    return entries <= plan->piece_entries &&
           output_bytes(entries, rows, plan->rows) <= plan->output_bytes;
}
