/* Reads Matrix Market in rounds. One graph parses a round and bins the entries of the round before,
 * which are still in memory. The sort then packs the bins. */
#include "filters/io/market.h"
#include "filters/linalg/matrix/sort.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ENTRIES,
    REPORTS,
    OUTPUT_COUNT
};

enum {
    /* An array can turn 2 bytes of text into an entry, and that is copied once. */
    MEMORY_PER_TEXT_BYTE = MATRIX_ENTRY_BYTES,
    LARGEST_CHUNK = 1 << 20,
    GOOD_CHUNK = 1 << 15,
    CHUNKS_PER_WORKER = 16, /* in a round, at most */

    /* This covers any matrix of up to 4 million rows. Allowing for the worst case beyond that would
     * refuse huge banded matrices, whose tables are a hundred times smaller. */
    EXPECTED_BANDS = 64,
};

typedef struct parsing {
    const market_header *header;
    const decimal_table *table;
    text_round round;
    weir_layout *entries;
} parsing;

static weir_status parse_describe(weir_setup *setup)
{
    const parsing *params = setup->params;
    setup->tasks = params->round.chunks;
    setup->outputs[ENTRIES] = matrix_blocks(WEIR_I64, MATRIX_WORDS(weir_entry), params->entries);
    setup->outputs[REPORTS] = matrix_reports(MATRIX_WORDS(market_report));
    return WEIR_OK;
}

static void parse_route(weir_route *route)
{
    const parsing *params = route->params;
    weir_route_add(route, text_chunk_region(&params->round, route->index));
}

static weir_status parse_cpu(weir_task *task)
{
    const parsing *params = weir_task_params(task);
    text_chunk chunk =
        text_chunk_open(&params->round, weir_task_index(task), weir_task_input(task, 0));
    int64_t count = market_parse_chunk(params->header, params->table, chunk,
                                       weir_task_output(task, ENTRIES).data,
                                       weir_task_output(task, REPORTS).data);
    weir_task_shrink(task, ENTRIES, count);
    return WEIR_OK;
}

static const weir_filter parse_filter = {
    .name = "parse_market",
    .help = "Parse the lines of a Matrix Market file",
    .inputs = {{"text", WEIR_U8, WEIR_REGIONS}},
    .outputs = {{"entries", WEIR_I64, WEIR_BLOCK, .shrinks = true},
                {"reports", WEIR_I64, WEIR_BLOCK}},
    .params_size = sizeof(parsing),
    .describe = parse_describe,
    .route = parse_route,
    .cpu = parse_cpu,
    .locates_bad_input = true,
};

typedef struct placing {
    const market_header *header;
    int64_t first; /* the number in the file of the stream's first value */
} placing;

/* How many values of an array come before a column. */
static int64_t column_start(const market_header *header, int64_t col)
{
    return col * header->rows - (header->symmetric ? col * (col - 1) / 2 : 0);
}

static int64_t column_of(const market_header *header, int64_t number)
{
    int64_t low = 0, high = header->rows;
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (column_start(header, middle) <= number)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static weir_status place_cpu(weir_task *task)
{
    const placing *params = weir_task_params(task);
    const market_header *header = params->header;
    weir_view values = weir_task_input(task, 0);
    const weir_entry *from = values.data;
    weir_entry *to = weir_task_output(task, 0).data;

    int64_t number = params->first + values.first_row;
    int64_t col = column_of(header, number);
    int64_t row = header->rows - (column_start(header, col + 1) - number);
    for (int64_t i = 0; i < values.rows; i++) {
        to[i] = (weir_entry){(uint32_t)row, (uint32_t)col, from[i].value};
        if (++row == header->rows) {
            col++;
            row = header->symmetric ? col : 0;
        }
    }
    return WEIR_OK;
}

static const weir_filter place_filter = {
    .name = "place_values",
    .help = "Give the values of a Matrix Market array their rows and columns",
    .inputs = {{"values", WEIR_I64, WEIR_SAME}},
    .outputs = {{"entries", WEIR_I64, WEIR_SAME, .overwrites = "values"}},
    .params_size = sizeof(placing),
    .cpu = place_cpu,
};

typedef struct reader {
    weir_session *session;
    const char *path;
    text_source *text;
    market_header header;
    decimal_table *table;
    text_sizes sizes;
    weir_graph *graph;
    matrix_bins *bins;

    weir_stream *parsed; /* the last round's entries, not yet binned */
    int64_t entries;     /* so far, with those */
    int64_t lines;
    int64_t bytes; /* of the rounds so far */
} reader;

static text_sizes choose_sizes(const reader *in, const matrix_plan *plan)
{
    const weir_resources *resources = weir_session_resources(in->session);
    int64_t workers = (int64_t)resources->ranks * resources->threads;
    int64_t room = plan->task_bytes - 2 * MATRIX_PAGE;

    int64_t round = weir_min(plan->stage_bytes * resources->ranks, text_body_limit(in->text));
    if (text_is_compressed(in->text))
        round = weir_min(round, room / 2);
    int64_t chunk = weir_clamp(round / (4 * workers), GOOD_CHUNK, LARGEST_CHUNK);
    chunk = weir_min(chunk, room / MEMORY_PER_TEXT_BYTE);
    return (text_sizes){chunk, weir_clamp(round, chunk, chunk * CHUNKS_PER_WORKER * workers)};
}

static void record_parsing(reader *in, const text_round *round, weir_stream **outputs)
{
    int64_t count = weir_layout_blocks(round->chunks);
    int64_t most = market_most_entries(&in->header, in->sizes.chunk_bytes);
    int ranks = weir_session_resources(in->session)->ranks;
    parsing params = {&in->header, in->table, *round, weir_layout_even(count * most, most, ranks)};
    weir_graph_add(in->graph, &parse_filter, &params, &round->bytes, 1, outputs);
    weir_layout_release(params.entries);
}

static void record_binning(reader *in)
{
    if (!in->parsed)
        return;
    weir_stream *entries = in->parsed;
    if (in->header.array) {
        placing params = {&in->header, in->entries - weir_stream_description(in->parsed)->rows};
        weir_graph_add(in->graph, &place_filter, &params, &in->parsed, 1, &entries);
        weir_stream_release(in->parsed);
    }
    matrix_bins_record(in->bins, in->graph, entries);
    weir_stream_release(entries);
    in->parsed = NULL;
}

/* Counts a round's lines and entries, and reports the first thing wrong with them. */
static weir_status take_parsed(reader *in, weir_stream *const *outputs)
{
    const weir_layout *chunks = weir_stream_description(outputs[ENTRIES])->layout;
    market_report *reports = weir_allocate(weir_layout_blocks(chunks), sizeof *reports);
    weir_status status = matrix_read_all(in->session, outputs[REPORTS], reports);

    for (int64_t i = 0; i < weir_layout_blocks(chunks) && !status; i++) {
        in->lines += reports[i].lines;
        in->entries += weir_layout_block(chunks, i).rows;
        if (in->entries > in->header.entries)
            status = weir_fail(WEIR_BAD_INPUT,
                               "%s: line %" PRId64 " announces %" PRId64 " entries, but the file "
                               "has more; correct that line or remove the rest",
                               in->path, in->header.size_line, in->header.entries);
        else if (reports[i].cause[0])
            status = weir_fail(WEIR_BAD_INPUT, "%s: line %" PRId64 ": %s", in->path, in->lines,
                               reports[i].cause);
    }
    free(reports);
    in->parsed = weir_stream_retain(outputs[ENTRIES]);
    return status;
}

/* The round's entries are guessed from the bytes that those before them took. */
static void show_progress(reader *in, const text_round *round)
{
    int64_t bytes = round->chunks ? weir_layout_rows(round->chunks) : 0;
    double density =
        in->bytes > 0 ? (double)in->entries / (double)in->bytes
                      : (double)in->header.entries / (double)weir_max(text_body_limit(in->text), 1);
    weir_progress_set(in->session,
                      (weir_phase){"reading", "entries", (double)in->entries,
                                   (double)in->header.entries, density * (double)bytes});
    in->bytes += bytes;
}

static weir_status run_round(reader *in, bool *more)
{
    text_round round;
    weir_stream *outputs[OUTPUT_COUNT] = {0};
    weir_status status = text_next_round(in->text, in->graph, in->sizes, &round);
    *more = round.chunks != NULL;
    if (!status) {
        show_progress(in, &round);
        record_binning(in);
        if (*more)
            record_parsing(in, &round, outputs);
        status = weir_graph_run(in->graph);
    }
    text_round_release(&round);

    if (!status)
        status = matrix_bins_collect(in->bins);
    if (!status && *more)
        status = take_parsed(in, outputs);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        weir_stream_release(outputs[i]);
    return status;
}

static weir_status check_end(reader *in)
{
    if (in->entries < in->header.entries)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: line %" PRId64 ": the file ends after %" PRId64 " of its %" PRId64
                         " entries; it is truncated, or the count on line %" PRId64 " is wrong",
                         in->path, in->lines, in->entries, in->header.entries,
                         in->header.size_line);
    text_tail tail;
    weir_status status = text_read_tail(in->text, &tail);
    if (!status && market_looks_cut(&tail))
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: line %" PRId64 ": the last value is shorter than those before it, so "
                         "the file looks truncated; if it is whole, end it with a line break",
                         in->path, in->lines);
    return status;
}

static weir_status read_body(reader *in, matrix_builder *builder)
{
    in->table = decimal_table_create();
    in->sizes = choose_sizes(in, &builder->plan);
    in->graph = weir_graph_create(in->session);
    in->bins = matrix_sort_begin(builder);
    in->lines = in->header.size_line;

    weir_status status = WEIR_OK;
    for (bool more = true; more && !status;)
        status = run_round(in, &more);
    if (!status)
        status = check_end(in);
    if (!status)
        status = matrix_sort(builder, in->bins, in->header.symmetric);

    weir_graph_destroy(in->graph);
    weir_stream_release(in->parsed);
    matrix_bins_destroy(in->bins);
    decimal_table_destroy(in->table);
    return status;
}

/* Every entry of the file is sorted together with its mirror image. */
static matrix_size size_of(const market_header *header)
{
    return (matrix_size){header->rows, 2 * header->entries, EXPECTED_BANDS};
}

static weir_matrix_facts facts_of(const market_header *header)
{
    int64_t listed = header->entries * (header->symmetric ? 2 : 1);
    return (weir_matrix_facts){
        .format = "Matrix Market",
        .rows = header->rows,
        .nonzeros = weir_min(listed, header->rows * header->rows),
        .least_memory = matrix_least_memory(size_of(header)),
    };
}

weir_status market_read(weir_session *session, weir_file *file, weir_matrix_facts *facts,
                        weir_matrix **matrix)
{
    reader in = {.session = session, .path = weir_file_path(file)};
    weir_status status = text_open(session, file, &in.text);
    if (!status)
        status = market_read_header(session, in.path, in.text, &in.header);
    if (!status)
        *facts = facts_of(&in.header);
    if (!status && matrix) {
        matrix_builder builder;
        status =
            matrix_builder_start(&builder, session, in.path, facts->format, size_of(&in.header));
        if (!status)
            status = read_body(&in, &builder);
        status = matrix_builder_finish(&builder, status, matrix);
    }
    text_close(in.text);
    return status;
}
