/* The packing filter and the driver that all generators share. */
#include "filters/linalg/matrix/generate.h"

#include "filters/linalg/matrix/builder.h"

#include <stdlib.h>

typedef struct generation {
    matrix_batch batch;
    const matrix_generator *generator;
} generation;

static weir_status generate_cpu(weir_task *task)
{
    const matrix_generator *generator = ((const generation *)weir_task_params(task))->generator;
    matrix_bench bench = matrix_pack_bench(task);
    weir_region rows = {bench.piece.first_row, bench.piece.rows};
    int64_t count = generator->fill(generator->model, rows, bench.entries);
    matrix_pack(task, count, (matrix_flaw){MATRIX_SOUND});
    return WEIR_OK;
}

static const weir_filter generate_filter = {
    .name = "generate_matrix",
    .help = "Compute and pack a range of a matrix's rows",
    .outputs = MATRIX_PACK_OUTPUTS,
    .params_size = sizeof(generation),
    .describe = matrix_pack_describe,
    .cpu = generate_cpu,
};

static weir_status generate_pieces(matrix_builder *builder, const matrix_generator *generator)
{
    /* A power of two, so that the cuts fall between groups and bands. */
    int64_t piece_rows = WEIR_BAND_COLS;
    while (piece_rows * generator->row_entries > builder->plan.piece_entries)
        piece_rows /= 2;

    matrix_piece *pieces = weir_allocate(builder->batch_pieces, sizeof *pieces);
    matrix_summary *summaries = weir_allocate(builder->batch_pieces, sizeof *summaries);
    weir_status status = WEIR_OK;
    for (int64_t row = 0; row < generator->rows && !status;) {
        generation params = {{pieces}, generator};
        int64_t first_row = row;
        while (row < generator->rows && params.batch.count < builder->batch_pieces) {
            int64_t rows = weir_min(piece_rows, generator->rows - row);
            pieces[params.batch.count++] = (matrix_piece){row, rows, rows * generator->row_entries};
            row += rows;
        }
        weir_progress_set(builder->matrix->session,
                          (weir_phase){"generating", "rows", (double)first_row,
                                       (double)generator->rows, (double)(row - first_row)});
        status = matrix_builder_run(builder, &generate_filter, &params.batch, NULL, summaries);
    }
    free(pieces);
    free(summaries);
    return status;
}

weir_status matrix_generate(weir_session *session, const matrix_generator *generator,
                            weir_matrix **matrix)
{
    /* Neighbouring rows are alike, so a piece touches about as many bands as a row has entries. */
    matrix_size size = {generator->rows, generator->rows * generator->row_entries,
                        generator->row_entries};
    matrix_builder builder;
    weir_status status =
        matrix_builder_start(&builder, session, generator->name, "generated", size);
    if (!status)
        status = generate_pieces(&builder, generator);
    return matrix_builder_finish(&builder, status, matrix);
}
