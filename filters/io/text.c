/* Cuts text into rounds of chunks. Each chunk comes with the byte before it, which tells whether it
 * starts a line, and with enough after it to finish its last line. Plain text is read where it is
 * parsed. A gzip stream can only be read in order, so rank 0 inflates it, one round ahead. */
#include "filters/io/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    INFLATE_BUFFER = 128 * 1024,
    DEFLATE_BEST_RATIO = 1032,
};

/* What rank 0 finds out, and tells the others. */
typedef struct text_body {
    int64_t start;
    bool compressed;
} text_body;

struct text_source {
    weir_session *session;
    weir_file *file;
    text_body body;
    int64_t taken;         /* plain: the bytes of the rounds so far */
    weir_stream *inflated; /* gzip: the next round */
    bool finished;

    /* Rank 0 only, and the inflating task's while a graph runs. */
    gzFile stream;
    text_tail carried; /* the end of one round is the start of the next */
};

weir_status text_open(weir_session *session, weir_file *file, text_source **text)
{
    *text = weir_allocate(1, sizeof **text);
    **text = (text_source){.session = session, .file = file, .carried = {"\n", 1}};

    weir_status status = WEIR_OK;
    if (weir_session_resources(session)->rank == 0) {
        (*text)->stream = gzopen(weir_file_path(file), "rbe");
        if ((*text)->stream)
            gzbuffer((*text)->stream, INFLATE_BUFFER);
        else
            status = weir_fail(WEIR_BAD_INPUT, "%s: %s", weir_file_path(file), strerror(errno));
    }
    return weir_agree(session, status);
}

void text_close(text_source *text)
{
    if (!text)
        return;
    if (text->stream)
        gzclose(text->stream);
    weir_stream_release(text->inflated);
    free(text);
}

weir_status text_stream_status(struct gzFile_s *stream, const char *path)
{
    int code = Z_OK;
    const char *message = gzerror(stream, &code);
    if (code == Z_OK)
        return WEIR_OK;
    if (code == Z_BUF_ERROR)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the gzip data ends early, so the file is truncated; copy it again",
                         path);
    /* zlib's messages start with the path. */
    if (code == Z_DATA_ERROR)
        return weir_fail(WEIR_BAD_INPUT, "%s: the gzip data is damaged; copy the file again",
                         message);
    return weir_fail(WEIR_FAILED, "%s", message);
}

weir_status text_read_line(text_source *text, int64_t most, text_line *line)
{
    *line = (text_line){0};
    int c = gzgetc(text->stream);
    for (; c >= 0 && !text_ends_line((char)c) && line->length < most; c = gzgetc(text->stream)) {
        if (line->length < TEXT_MAX_LINE)
            line->start[line->length] = (char)c;
        line->length++;
    }
    if (c == '\r') {
        int next = gzgetc(text->stream);
        if (next >= 0 && next != '\n')
            gzungetc(next, text->stream);
    }
    if (c < 0 && line->length == 0)
        line->length = -1;
    return text_stream_status(text->stream, weir_file_path(text->file));
}

weir_status text_start_body(text_source *text)
{
    if (text->stream)
        text->body = (text_body){gztell(text->stream), !gzdirect(text->stream)};
    return weir_broadcast(text->session, &text->body, sizeof text->body);
}

bool text_is_compressed(const text_source *text)
{
    return text->body.compressed;
}

int64_t text_body_limit(const text_source *text)
{
    int64_t size = weir_file_size(text->file);
    return size * (text->body.compressed ? DEFLATE_BEST_RATIO : 1) - text->body.start;
}

typedef struct inflation {
    text_source *text;
    weir_layout *round; /* one block */
} inflation;

static weir_status inflate_describe(weir_setup *setup)
{
    const inflation *params = setup->params;
    setup->tasks = params->round;
    setup->outputs[0].layout = params->round;
    return WEIR_OK;
}

static weir_status inflate_cpu(weir_task *task)
{
    text_source *text = ((const inflation *)weir_task_params(task))->text;
    text_tail *carried = &text->carried;
    weir_view round = weir_task_output(task, 0);

    char *fresh = mempcpy(round.data, carried->bytes, (size_t)carried->length);
    int64_t length = carried->length;
    length += (int64_t)gzfread(fresh, 1, (size_t)(round.rows - length), text->stream);

    carried->length = weir_min(length, TEXT_OVERLAP);
    memcpy(carried->bytes, weir_row(&round, length - carried->length), (size_t)carried->length);
    weir_task_shrink(task, 0, length);
    return text_stream_status(text->stream, weir_file_path(text->file));
}

static const weir_filter inflate_filter = {
    .name = "inflate",
    .help = "Decompress the next stretch of a gzip file",
    .outputs = {{"text", WEIR_U8, WEIR_BLOCK, .shrinks = true}},
    .params_size = sizeof(inflation),
    .describe = inflate_describe,
    .cpu = inflate_cpu,
    .locates_bad_input = true,
};

static void record_inflation(text_source *text, weir_graph *graph, text_sizes sizes)
{
    int64_t bytes = sizes.round_bytes + TEXT_OVERLAP;
    inflation params = {text, weir_layout_even(bytes, bytes, 1)};
    weir_graph_add(graph, &inflate_filter, &params, NULL, 0, &text->inflated);
    weir_layout_release(params.round);
}

static weir_layout *cut_chunks(const text_source *text, int64_t bytes, text_sizes sizes)
{
    return weir_layout_even(bytes, sizes.chunk_bytes, weir_session_resources(text->session)->ranks);
}

static weir_status next_inflated(text_source *text, weir_graph *graph, text_sizes sizes,
                                 text_round *round)
{
    if (!text->inflated) {
        record_inflation(text, graph, sizes);
        weir_status status = weir_graph_run(graph);
        if (status)
            return status;
    }
    round->bytes = text->inflated;
    round->inflated = true;
    text->inflated = NULL;

    int64_t length = weir_stream_description(round->bytes)->rows;
    text->finished = length < sizes.round_bytes + TEXT_OVERLAP;
    if (!text->finished)
        record_inflation(text, graph, sizes);
    if (length > 1)
        round->chunks = cut_chunks(text, text->finished ? length - 1 : sizes.round_bytes, sizes);
    return WEIR_OK;
}

static void next_plain(text_source *text, text_sizes sizes, text_round *round)
{
    int64_t bytes = weir_min(sizes.round_bytes, text_body_limit(text) - text->taken);
    if (bytes <= 0)
        return;
    round->chunks = cut_chunks(text, bytes, sizes);

    int64_t count = weir_layout_blocks(round->chunks);
    weir_extent *extents = weir_allocate(count, sizeof *extents);
    int64_t *first = weir_allocate(count + 1, sizeof *first);
    int64_t *lengths = weir_allocate(count, sizeof *lengths);
    int *homes = weir_allocate(count, sizeof *homes);
    for (int64_t i = 0; i < count; i++) {
        weir_region owned = weir_layout_block(round->chunks, i);
        int64_t offset = text->body.start + text->taken + owned.first_row - 1;
        lengths[i] = weir_min(owned.rows + TEXT_OVERLAP, weir_file_size(text->file) - offset);
        extents[i] = (weir_extent){offset, lengths[i]};
        first[i + 1] = i + 1;
        homes[i] = weir_layout_home(round->chunks, i);
    }
    weir_layout *blocks = weir_layout_create(count, lengths, homes);
    weir_description description = {WEIR_U8, weir_layout_rows(blocks), 1, blocks};
    round->bytes = weir_array_from_file(text->file, description, extents, first);
    text->taken += bytes;

    weir_layout_release(blocks);
    free(extents);
    free(first);
    free(lengths);
    free(homes);
}

weir_status text_next_round(text_source *text, weir_graph *graph, text_sizes sizes,
                            text_round *round)
{
    *round = (text_round){0};
    if (text->finished)
        return WEIR_OK;
    if (text->body.compressed)
        return next_inflated(text, graph, sizes, round);
    next_plain(text, sizes, round);
    return WEIR_OK;
}

void text_round_release(text_round *round)
{
    weir_stream_release(round->bytes);
    weir_layout_release(round->chunks);
    *round = (text_round){0};
}

weir_region text_chunk_region(const text_round *round, int64_t chunk)
{
    const weir_description *bytes = weir_stream_description(round->bytes);
    if (!round->inflated)
        return weir_layout_block(bytes->layout, chunk);
    weir_region owned = weir_layout_block(round->chunks, chunk);
    return (weir_region){owned.first_row,
                         weir_min(owned.rows + TEXT_OVERLAP, bytes->rows - owned.first_row)};
}

text_chunk text_chunk_open(const text_round *round, int64_t chunk, weir_view bytes)
{
    const char *before = bytes.data;
    const char *end = before + bytes.rows;
    return (text_chunk){text_next_line(before, end),
                        before + 1 + weir_layout_block(round->chunks, chunk).rows, end};
}

weir_status text_read_tail(text_source *text, text_tail *tail)
{
    if (text->body.compressed) {
        *tail = text->carried;
        return weir_broadcast(text->session, tail, sizeof *tail);
    }
    tail->length = weir_min(text->taken + 1, TEXT_OVERLAP);
    int64_t offset = weir_file_size(text->file) - tail->length;
    return weir_agree(text->session, weir_file_read(text->file, offset, tail->bytes, tail->length));
}
