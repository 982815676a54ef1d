/* Writes a matrix as a store, and opens one. Nothing in a store's tables is used before it has been
 * checked against the rest; the tiles are checked as they are read. See docs/formats.md. */
#include "filters/io/matrix_store.h"

#include "filters/io/write_bytes.h"
#include "filters/linalg/matrix/object.h"
#include "filters/linalg/matrix/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KIND "sparse matrix"
#define FORMAT "Weir store"
#define COPY_BLOCK_BYTES (8 * WEIR_MIB)

enum {
    VERSION = 1
};

enum {
    TILES,
    TILE_TABLE,
    COUNTS,
    MAGNITUDES,
    DATASET_COUNT
};

typedef struct stored_counts {
    int64_t rows;
    int64_t nonzeros;
    int64_t diagonal_nonzeros;
} stored_counts;

typedef struct store_contents {
    weir_dataset datasets[DATASET_COUNT];
    stored_counts counts;
} store_contents;

/* The datasets of a matrix with no tiles. */
static const store_contents blank = {{
    [TILES] = {"tiles", WEIR_U8},
    [TILE_TABLE] = {"tile_table", WEIR_I64, .cols = MATRIX_WORDS(weir_tile)},
    [COUNTS] = {"counts", WEIR_I64, .rows = MATRIX_WORDS(stored_counts)},
    [MAGNITUDES] = {"magnitudes", WEIR_F64, .rows = 2},
}};

/* Cuts a store's tiles, in order, into blocks that suit the budget. */
static weir_status stored_bytes(weir_matrix *matrix, weir_stream **bytes)
{
    weir_session *session = matrix->session;
    weir_status status = weir_budget_require(session, WEIR_TILE_MAX_BYTES, "copying a store");
    if (status)
        return status;
    int64_t workers = weir_session_resources(session)->threads;
    int64_t most = weir_min(weir_budget_usable(session) / (2 * workers), COPY_BLOCK_BYTES);

    int64_t *chosen = weir_allocate(matrix->tile_count, sizeof *chosen);
    int64_t *first = weir_allocate(matrix->tile_count + 1, sizeof *first);
    int64_t blocks = 0;
    for (int64_t i = 0; i < matrix->tile_count; i++) {
        int64_t end = matrix->offsets[i] + matrix->tiles[i].bytes;
        if (blocks == 0 || end - matrix->offsets[first[blocks - 1]] > most)
            first[blocks++] = i;
        chosen[i] = i;
    }
    first[blocks] = matrix->tile_count;
    status = matrix_deal_tiles(matrix, blocks, chosen, first, bytes);
    free(chosen);
    free(first);
    return status;
}

weir_status weir_matrix_write_store(weir_matrix *matrix, weir_output *output)
{
    static const weir_tile no_tiles = {0};
    store_contents store = blank;
    store.counts =
        (stored_counts){matrix->facts.rows, matrix->facts.nonzeros, matrix->diagonal_nonzeros};
    store.datasets[TILES].rows = matrix->facts.stored_bytes;
    store.datasets[TILE_TABLE].rows = matrix->tile_count;
    store.datasets[TILE_TABLE].table = matrix->tiles ? matrix->tiles : &no_tiles;
    store.datasets[COUNTS].table = &store.counts;
    double magnitudes[] = {matrix->facts.largest, matrix->facts.typical};
    store.datasets[MAGNITUDES].table = magnitudes;
    weir_status status = weir_store_lay_out(output, KIND, VERSION, store.datasets, DATASET_COUNT);
    if (status || !matrix->tiles || matrix->tile_count == 0)
        return status;

    weir_stream *bytes = weir_stream_retain(matrix->packed);
    if (matrix->store)
        status = stored_bytes(matrix, &bytes);
    double total = (double)matrix->facts.stored_bytes;
    weir_progress_set(matrix->session, (weir_phase){"writing", "bytes", 0, total, total});
    if (!status)
        status = write_bytes(matrix->session, bytes, output, store.datasets[TILES].offset);
    weir_progress_set(matrix->session, (weir_phase){0});
    weir_stream_release(bytes);
    return status;
}

static weir_status damaged(const weir_matrix *matrix, const char *how)
{
    return weir_fail(WEIR_BAD_INPUT, "%s: the store is damaged: %s; convert the matrix again",
                     matrix->name, how);
}

static weir_status check_kind(const weir_matrix *matrix)
{
    const char *kind = weir_store_kind(matrix->store);
    int version = weir_store_version(matrix->store);
    if (strcmp(kind, KIND) != 0)
        return weir_fail(WEIR_BAD_INPUT, "%s: this store's kind is \"%s\", not \"" KIND "\"",
                         matrix->name, kind);
    if (version != VERSION)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the store has format version %d, and this Weir reads version %d; "
                         "use a newer Weir, or convert the matrix again",
                         matrix->name, version, VERSION);
    return WEIR_OK;
}

static weir_status find_datasets(const weir_matrix *matrix, weir_dataset *found)
{
    for (int i = 0; i < DATASET_COUNT; i++) {
        const weir_dataset *expected = &blank.datasets[i];
        weir_status status = weir_store_find(matrix->store, &found[i]);
        if (status)
            return status;
        if (found[i].cols != expected->cols || (expected->rows && found[i].rows != expected->rows))
            return damaged(matrix, "a dataset has the wrong shape");
    }
    int64_t bytes = found[TILES].rows;
    int64_t file_bytes = weir_file_size(weir_store_file(matrix->store));
    if (bytes > 0 && (found[TILES].offset < 0 || bytes > file_bytes - found[TILES].offset))
        return damaged(matrix, "the file is truncated");
    if (found[TILE_TABLE].rows > bytes / WEIR_TILE_ALIGN)
        return damaged(matrix, "it lists more tiles than it holds");
    return WEIR_OK;
}

static weir_status read_facts(weir_matrix *matrix, store_contents *store, weir_matrix_facts *facts)
{
    double magnitudes[2] = {0};
    weir_status status = find_datasets(matrix, store->datasets);
    if (!status)
        status = weir_store_read(matrix->store, &store->datasets[COUNTS], &store->counts);
    if (!status)
        status = weir_store_read(matrix->store, &store->datasets[MAGNITUDES], magnitudes);
    if (status)
        return status;

    stored_counts counts = store->counts;
    int64_t bytes = store->datasets[TILES].rows;
    if (counts.rows < 1 || counts.rows > WEIR_MATRIX_MAX_ROWS || counts.nonzeros > bytes ||
        counts.diagonal_nonzeros < 0 ||
        counts.diagonal_nonzeros > weir_min(counts.rows, counts.nonzeros) ||
        (counts.nonzeros - counts.diagonal_nonzeros) % 2 != 0)
        return damaged(matrix, "its counts are impossible");
    double largest = magnitudes[0];
    double typical = magnitudes[1];
    if (!(isfinite(largest) && typical >= 0 && typical <= largest) ||
        (typical == 0) != (counts.nonzeros == 0))
        return damaged(matrix, "its magnitudes are impossible");

    int64_t table_bytes = matrix_table_bytes(store->datasets[TILE_TABLE].rows);
    *facts = (weir_matrix_facts){FORMAT,
                                 counts.rows,
                                 counts.nonzeros,
                                 bytes,
                                 largest,
                                 typical,
                                 matrix_table_memory(table_bytes)};
    return WEIR_OK;
}

static bool is_range(int64_t first, int64_t end, int64_t size)
{
    return first >= 0 && first < end && end <= size;
}

static bool is_sound(const weir_tile *tile, int64_t rows)
{
    return tile->bytes > 0 && tile->bytes <= WEIR_TILE_MAX_BYTES &&
           tile->bytes % WEIR_TILE_ALIGN == 0 && tile->segments > 0 &&
           tile->segments <= tile->entries && tile->entries <= tile->bytes &&
           is_range(tile->first_row, tile->end_row, rows) &&
           is_range(tile->first_col, tile->end_col, rows) &&
           tile->first_col / WEIR_BAND_COLS == (tile->end_col - 1) / WEIR_BAND_COLS;
}

static weir_status read_tile_table(weir_matrix *matrix, const store_contents *store,
                                   const weir_matrix_facts *facts)
{
    int64_t count = store->datasets[TILE_TABLE].rows;
    weir_status status = matrix_reserve_tiles(matrix, count);
    if (!status && count > 0)
        status = weir_store_read(matrix->store, &store->datasets[TILE_TABLE], matrix->tiles);
    if (status)
        return status;

    for (int64_t i = 0; i < count; i++)
        if (!is_sound(&matrix->tiles[i], facts->rows))
            return damaged(matrix, "its tile table has an impossible row");
    matrix_count_tiles(matrix, count);
    if (matrix->facts.stored_bytes != facts->stored_bytes ||
        matrix->facts.nonzeros != facts->nonzeros)
        return damaged(matrix, "its tiles do not add up to its counts");

    matrix->facts = *facts;
    matrix->diagonal_nonzeros = store->counts.diagonal_nonzeros;
    matrix->store_offset = store->datasets[TILES].offset;
    return WEIR_OK;
}

weir_status matrix_store_read(weir_session *session, const char *path, weir_matrix_facts *facts,
                              weir_matrix **matrix)
{
    weir_matrix *opened = matrix_create(session, path, FORMAT, 0);
    store_contents store = blank;
    weir_status status = weir_store_open(session, path, &opened->store);
    if (!status)
        status = check_kind(opened);
    if (!status)
        status = read_facts(opened, &store, facts);
    if (!status && matrix)
        status = read_tile_table(opened, &store, facts);
    if (!status && matrix)
        *matrix = opened;
    else
        weir_matrix_destroy(opened);
    return status;
}
