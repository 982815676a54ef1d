/* Writes the lower triangle as Matrix Market text. A round formats some tiles; the lengths that it
 * leaves in the layout then place each block of text in the file. */
#include "filters/io/decimal.h"
#include "filters/io/write_bytes.h"
#include "filters/linalg/matrix/object.h"
#include "filters/linalg/matrix/plan.h"

#include <weir/unpack.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_BYTES = 2 * sizeof "2147483647" + DECIMAL_MAX_OUTPUT + 1,
    MEMORY_PER_ENTRY = LINE_BYTES + MATRIX_ENTRY_BYTES,
    LEAST_SHARE = 256,
    LARGEST_SHARE = 1 << 14,
    SHARES_PER_WORKER = 32, /* in a round, at most */
};

/* Task i formats up to `share` entries of tile `tiles[i]`, from number `skipped[i]`. */
typedef struct writer {
    weir_matrix *matrix;
    decimal_table *table;
    int64_t share;
    int64_t unpack_bytes;
    int64_t round_tasks;

    int64_t *tiles, *skipped;
    int64_t count;
} writer;

static weir_status format_describe(weir_setup *setup)
{
    const writer *out = setup->params;
    setup->outputs[0].rows = out->share * LINE_BYTES;
    setup->scratch_bytes = out->share * MATRIX_ENTRY_BYTES + out->unpack_bytes;
    return WEIR_OK;
}

static char *format_entry(const decimal_table *table, weir_entry entry, char *at)
{
    at = decimal_format_integer(entry.row + 1, at);
    *at++ = ' ';
    at = decimal_format_integer(entry.col + 1, at);
    *at++ = ' ';
    at = decimal_format(table, entry.value, at);
    *at++ = '\n';
    return at;
}

static weir_status format_cpu(weir_task *task)
{
    const writer *out = weir_task_params(task);
    int64_t number = out->tiles[weir_task_index(task)];
    int64_t skipped = out->skipped[weir_task_index(task)];
    const weir_tile *tile = &out->matrix->tiles[number];
    int64_t count = weir_min(out->share, tile->entries - skipped);

    weir_entry *entries = weir_task_scratch(task);
    if (!weir_unpack(tile, weir_task_input(task, 0).data, skipped, count, entries + out->share,
                     entries))
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: tile %" PRId64 " is damaged; convert the matrix again",
                         out->matrix->name, number);

    char *text = weir_task_output(task, 0).data;
    char *at = text;
    for (int64_t i = 0; i < count; i++)
        if (entries[i].row >= entries[i].col)
            at = format_entry(out->table, entries[i], at);
    weir_task_shrink(task, 0, at - text);
    return WEIR_OK;
}

static const weir_filter format_filter = {
    .name = "format_market",
    .help = "Turn the lower triangle of a matrix into lines of Matrix Market text",
    .inputs = {{"tiles", WEIR_U8, WEIR_BLOCK}},
    .outputs = {{"text", WEIR_U8, WEIR_BLOCK, .shrinks = true}},
    .params_size = sizeof(writer),
    .describe = format_describe,
    .cpu = format_cpu,
};

static weir_status choose_sizes(writer *out)
{
    const weir_matrix *matrix = out->matrix;
    int64_t tile_bytes = 0;
    for (int64_t i = 0; i < matrix->tile_count; i++) {
        tile_bytes = weir_max(tile_bytes, matrix->tiles[i].bytes);
        out->unpack_bytes =
            weir_max(out->unpack_bytes, weir_unpack_scratch_bytes(&matrix->tiles[i]));
    }
    int64_t fixed = tile_bytes + out->unpack_bytes + 2 * MATRIX_PAGE;
    int64_t least = weir_max(2 * tile_bytes, fixed + LEAST_SHARE * MEMORY_PER_ENTRY);
    weir_status status = weir_budget_require(matrix->session, least, "writing Matrix Market text");

    const weir_resources *resources = weir_session_resources(matrix->session);
    int64_t usable = weir_budget_usable(matrix->session);
    out->share = weir_clamp((usable / (resources->threads + 1) - fixed) / MEMORY_PER_ENTRY,
                            LEAST_SHARE, LARGEST_SHARE);
    int64_t resident = usable / 2 / (tile_bytes + out->share * LINE_BYTES);
    out->round_tasks =
        resources->ranks * weir_clamp(resident, 1, (int64_t)SHARES_PER_WORKER * resources->threads);
    return status;
}

static weir_status write_round(writer *out, weir_output *output, int64_t *offset)
{
    weir_session *session = out->matrix->session;
    int64_t *first = weir_allocate(out->count + 1, sizeof *first);
    for (int64_t i = 0; i <= out->count; i++)
        first[i] = i;
    weir_stream *tiles = NULL, *text = NULL;
    weir_status status = matrix_deal_tiles(out->matrix, out->count, out->tiles, first, &tiles);
    free(first);
    if (status)
        return status;

    weir_graph *graph = weir_graph_create(session);
    weir_graph_add(graph, &format_filter, out, &tiles, 1, &text);
    weir_stream_release(tiles);
    status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    if (!status) {
        status = write_bytes(session, text, output, *offset);
        *offset += weir_stream_description(text)->rows;
    }
    weir_stream_release(text);
    out->count = 0;
    return status;
}

static weir_status write_body(writer *out, weir_output *output, int64_t offset)
{
    weir_status status = WEIR_OK;
    for (int64_t number = 0; number < out->matrix->tile_count && !status; number++) {
        const weir_tile *tile = &out->matrix->tiles[number];
        if (tile->first_col >= tile->end_row)
            continue;
        for (int64_t skipped = 0; skipped < tile->entries && !status; skipped += out->share) {
            out->tiles[out->count] = number;
            out->skipped[out->count++] = skipped;
            weir_progress_set(out->matrix->session, (weir_phase){"writing", NULL, (double)number,
                                                                 (double)out->matrix->tile_count});
            if (out->count == out->round_tasks)
                status = write_round(out, output, &offset);
        }
    }
    return status || out->count == 0 ? status : write_round(out, output, &offset);
}

static weir_status write_header(const weir_matrix *matrix, weir_output *output, int64_t *bytes)
{
    int64_t rows = matrix->facts.rows;
    char *header =
        weir_format("%%%%MatrixMarket matrix coordinate real symmetric\n"
                    "%" PRId64 " %" PRId64 " %" PRId64 "\n",
                    rows, rows, (matrix->facts.nonzeros + matrix->diagonal_nonzeros) / 2);
    *bytes = (int64_t)strlen(header);
    weir_status status = WEIR_OK;
    if (weir_session_resources(matrix->session)->rank == 0)
        status = weir_output_write(output, 0, header, *bytes);
    free(header);
    return weir_agree(matrix->session, status);
}

weir_status weir_matrix_write_market(weir_matrix *matrix, weir_output *output)
{
    writer out = {.matrix = matrix};
    int64_t offset = 0;
    weir_status status = choose_sizes(&out);
    if (!status)
        status = write_header(matrix, output, &offset);
    if (status)
        return status;

    out.table = decimal_table_create();
    out.tiles = weir_allocate(out.round_tasks, sizeof *out.tiles);
    out.skipped = weir_allocate(out.round_tasks, sizeof *out.skipped);
    status = write_body(&out, output, offset);
    weir_progress_set(matrix->session, (weir_phase){0});
    decimal_table_destroy(out.table);
    free(out.tiles);
    free(out.skipped);
    return status;
}
