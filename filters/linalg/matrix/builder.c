/* The packing step that the sort and the generators share, and the driver that collects tiles. */
#include "filters/linalg/matrix/builder.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTES,
    TILES,
    SUMMARY,
    OUTPUT_COUNT
};

enum {
    PIECES_PER_WORKER = 16 /* in one graph: enough to hide the wait at its end */
};

weir_status matrix_pack_describe(weir_setup *setup)
{
    const matrix_batch *batch = setup->params;
    setup->tasks = batch->bytes;
    setup->outputs[BYTES] = matrix_blocks(WEIR_U8, 1, batch->bytes);
    setup->outputs[TILES] = matrix_blocks(WEIR_I64, MATRIX_WORDS(weir_tile), batch->tiles);
    setup->outputs[SUMMARY] = matrix_reports(MATRIX_WORDS(matrix_summary));
    setup->scratch_bytes = batch->scratch_bytes;
    return WEIR_OK;
}

matrix_bench matrix_pack_bench(const weir_task *task)
{
    const matrix_batch *batch = weir_task_params(task);
    matrix_piece piece = batch->pieces[weir_task_index(task)];
    weir_entry *entries = weir_task_scratch(task);
    int64_t room = weir_round_up(piece.entries, MATRIX_PAGE / MATRIX_ENTRY_BYTES);
    return (matrix_bench){piece, entries, entries + room};
}

/* As ilogb, but inline, and with one answer for all subnormal numbers. */
static int64_t exponent_of(double size)
{
    int64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return (bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
}

static matrix_summary summarise(const weir_entry *entries, int64_t count)
{
    matrix_summary summary = {0};
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(entries[i].value);
        summary.largest = size > summary.largest ? size : summary.largest;
        summary.exponents += exponent_of(size);
        summary.diagonal_nonzeros += entries[i].row == entries[i].col;
    }
    return summary;
}

void matrix_pack(weir_task *task, int64_t count, matrix_flaw flaw)
{
    matrix_bench bench = matrix_pack_bench(task);
    char *packed = weir_task_output(task, BYTES).data;
    weir_tile *tiles = weir_task_output(task, TILES).data;
    matrix_summary *summary = weir_task_output(task, SUMMARY).data;

    *summary = summarise(bench.entries, count);
    summary->flaw = flaw;

    int64_t tile_count = weir_tiles_pack(bench.entries, count, bench.spare, packed, tiles);
    int64_t bytes = 0;
    for (int64_t i = 0; i < tile_count; i++) {
        tiles[i].checksum = weir_hash(packed + bytes, tiles[i].bytes, 0);
        bytes += tiles[i].bytes;
    }
    weir_task_shrink(task, BYTES, bytes);
    weir_task_shrink(task, TILES, tile_count);
}

weir_status matrix_builder_start(matrix_builder *builder, weir_session *session, const char *name,
                                 const char *format, matrix_size size)
{
    const weir_resources *resources = weir_session_resources(session);
    *builder = (matrix_builder){
        .matrix = matrix_create(session, name, format, size.rows),
        .batch_pieces = (int64_t)PIECES_PER_WORKER * resources->ranks * resources->threads,
    };
    builder->matrix->facts.least_memory = matrix_least_memory(size);
    return matrix_plan_make(session, name, size, &builder->plan);
}

/* Deals the pieces out in turn, so that short batches also load the ranks evenly. */
static void lay_out(matrix_builder *builder, matrix_batch *batch)
{
    int ranks = weir_session_resources(builder->matrix->session)->ranks;
    int64_t *bytes = weir_allocate(batch->count, sizeof *bytes);
    int64_t *tiles = weir_allocate(batch->count, sizeof *tiles);
    int *homes = weir_allocate(batch->count, sizeof *homes);
    int64_t most_entries = 0;

    for (int64_t i = 0; i < batch->count; i++) {
        matrix_piece piece = batch->pieces[i];
        weir_pack_limits limits = weir_tiles_limits(piece.entries, piece.rows, builder->plan.rows);
        bytes[i] = limits.bytes;
        tiles[i] = limits.tiles;
        homes[i] = (int)(builder->pieces++ % ranks);
        most_entries = weir_max(most_entries, piece.entries);
    }
    batch->bytes = weir_layout_create(batch->count, bytes, homes);
    batch->tiles = weir_layout_create(batch->count, tiles, homes);
    batch->scratch_bytes = matrix_plan_scratch(most_entries, builder->plan.rows);
    free(bytes);
    free(tiles);
    free(homes);
}

static weir_status collect(matrix_builder *builder, weir_stream *const *outputs,
                           matrix_summary *summaries)
{
    weir_matrix *matrix = builder->matrix;
    int64_t tile_count = weir_stream_description(outputs[TILES])->rows;
    weir_status status = matrix_reserve_tiles(matrix, tile_count);
    if (!status)
        status =
            matrix_read_all(matrix->session, outputs[TILES], matrix->tiles + matrix->tile_count);
    if (!status)
        status = matrix_read_all(matrix->session, outputs[SUMMARY], summaries);
    if (status)
        return status;

    matrix_count_tiles(matrix, tile_count);
    for (int64_t i = 0; i < weir_stream_description(outputs[SUMMARY])->rows; i++) {
        matrix->facts.largest = fmax(matrix->facts.largest, summaries[i].largest);
        matrix->diagonal_nonzeros += summaries[i].diagonal_nonzeros;
        builder->exponents += summaries[i].exponents;
    }
    double mean_exponent = (double)builder->exponents / (double)weir_max(matrix->facts.nonzeros, 1);
    matrix->facts.typical = fmin(exp2(mean_exponent), matrix->facts.largest);
    *WEIR_APPEND(builder->batches, builder->batch_count) = weir_stream_retain(outputs[BYTES]);
    return WEIR_OK;
}

weir_status matrix_builder_run(matrix_builder *builder, const weir_filter *filter,
                               matrix_batch *batch, weir_stream *input, matrix_summary *summaries)
{
    weir_stream *outputs[OUTPUT_COUNT] = {0};
    weir_graph *graph = weir_graph_create(builder->matrix->session);
    lay_out(builder, batch);
    weir_graph_add(graph, filter, batch, &input, input ? 1 : 0, outputs);
    weir_status status = weir_graph_run(graph);
    weir_graph_destroy(graph);
    if (!status)
        status = collect(builder, outputs, summaries);

    for (int i = 0; i < OUTPUT_COUNT; i++)
        weir_stream_release(outputs[i]);
    weir_layout_release(batch->bytes);
    weir_layout_release(batch->tiles);
    return status;
}

weir_status matrix_builder_finish(matrix_builder *builder, weir_status status, weir_matrix **matrix)
{
    *matrix = NULL;
    if (builder->matrix)
        weir_progress_set(builder->matrix->session, (weir_phase){0});
    if (status || !builder->matrix) {
        weir_matrix_destroy(builder->matrix);
    } else {
        *matrix = builder->matrix;
        (*matrix)->packed =
            weir_array_join((*matrix)->session, builder->batches, builder->batch_count);
    }
    for (int64_t i = 0; i < builder->batch_count; i++)
        weir_stream_release(builder->batches[i]);
    free(builder->batches);
    return status;
}
