/* The "read_text" filter. A task on a plain file owns the lines that start in its stretch, finds
 * their ends for itself, and reads them straight into its block. Anything else is read in order. */
#include "filters/io/text.h"

#include <weir/io.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LEAST_LONGEST = 64 << 10,
    LEAST_STRETCH = 64,
    SEARCH_BYTES = 4096,
    MARK_BYTES = 3,
    LINE_END_BYTES = 2,
    STREAM_BUFFER = 128 << 10,
};

typedef struct text_reader {
    char *path;
    bool words;
    int64_t stretch, longest; /* a block holds both, and a line end */
    weir_file *file;          /* NULL if it is read in order */
    int64_t start;            /* after any byte-order mark */
    gzFile stream;            /* rank 0's, from the first task on */
} text_reader;

static text_reader *reader_of(const void *params)
{
    return *(text_reader *const *)params;
}

static int64_t block_bytes(const text_reader *reader)
{
    return reader->stretch + reader->longest + LINE_END_BYTES;
}

/* Whether a block may end between these two bytes. */
static bool is_boundary(const text_reader *reader, const char pair[static 2])
{
    if (reader->words)
        return pair[0] == ' ' || (pair[0] >= '\t' && pair[0] <= '\r');
    return pair[0] == '\n' || (pair[0] == '\r' && pair[1] != '\n');
}

static weir_status too_long(const text_reader *reader, int64_t position)
{
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: the %s at byte %" PRId64 " is longer than %" PRId64
                     " bytes; raise `longest`%s",
                     reader->path, reader->words ? "word" : "line", position, reader->longest,
                     reader->words ? "" : ", or set `words`");
}

/* Sets the length of the byte-order mark, which is not part of the text. */
static weir_status measure_mark(const text_reader *reader, const char *text, int64_t bytes,
                                int64_t *mark)
{
    *mark = bytes >= MARK_BYTES && memcmp(text, "\xef\xbb\xbf", MARK_BYTES) == 0 ? MARK_BYTES : 0;
    if (bytes >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
        return weir_fail(WEIR_BAD_INPUT, "%s: this is UTF-16 or UTF-32 text; save it as UTF-8",
                         reader->path);
    return WEIR_OK;
}

/* Moves `position` to the first boundary at or after it. */
static weir_status find_boundary(const text_reader *reader, int64_t *position)
{
    int64_t size = weir_file_size(reader->file);
    int64_t from = weir_min(*position, size);
    int64_t limit = weir_min(from + reader->longest + LINE_END_BYTES, size);
    *position = from;
    while (from > reader->start && *position < limit) {
        char text[SEARCH_BYTES + 1];
        int64_t count = weir_min(limit - *position, SEARCH_BYTES);
        weir_status status = weir_file_read(reader->file, *position - 1, text, count + 1);
        if (status)
            return status;
        for (int64_t i = 0; i < count; i++, ++*position)
            if (is_boundary(reader, text + i))
                return WEIR_OK;
    }
    return *position == from || *position == size ? WEIR_OK : too_long(reader, from);
}

static weir_status stretch_cpu(weir_task *task)
{
    const text_reader *reader = reader_of(weir_task_params(task));
    int64_t first = reader->start + weir_task_index(task) * reader->stretch;
    int64_t end = first + reader->stretch;
    weir_status status = find_boundary(reader, &first);
    if (status || first >= end)
        return status;
    status = find_boundary(reader, &end);
    int64_t bytes = end - first;
    if (status || bytes == 0)
        return status;
    char *text = weir_task_emit_groups(task, 0, 0, &bytes, 1);
    return text ? weir_file_read(reader->file, first, text, bytes) : WEIR_FAILED;
}

static weir_status stretch_describe(weir_setup *setup)
{
    const text_reader *reader = reader_of(setup->params);
    setup->task_count =
        weir_divide_up(weir_file_size(reader->file) - reader->start, reader->stretch);
    setup->outputs[0].rows = block_bytes(reader);
    return WEIR_OK;
}

static const weir_filter stretch_filter = {
    .name = "read_lines",
    .help = "Read the lines that start in a stretch of a file",
    .outputs = {{"text", WEIR_U8, WEIR_EMIT, .cols = 1}},
    .params_size = sizeof(text_reader *),
    .describe = stretch_describe,
    .cpu = stretch_cpu,
    .locates_bad_input = true,
};

/* What has been read in order and not yet emitted. */
typedef struct pending_text {
    int64_t position, bytes;
    char text[];
} pending_text;

static weir_status stream_start(weir_task *task)
{
    text_reader *reader = reader_of(weir_task_params(task));
    reader->stream = strcmp(reader->path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb")
                                                    : gzopen(reader->path, "rbe");
    if (!reader->stream)
        return weir_fail(WEIR_BAD_INPUT, "%s: %s", reader->path, strerror(errno));
    gzbuffer(reader->stream, STREAM_BUFFER);
    return WEIR_OK;
}

static weir_status stream_cpu(weir_task *task)
{
    const text_reader *reader = reader_of(weir_task_params(task));
    pending_text *pending = weir_task_state(task);
    int64_t room = block_bytes(reader) - pending->bytes;
    pending->bytes +=
        (int64_t)gzfread(pending->text + pending->bytes, 1, (size_t)room, reader->stream);
    int64_t mark = 0;
    weir_status status = text_stream_status(reader->stream, reader->path);
    if (!status && pending->position == 0)
        status = measure_mark(reader, pending->text, pending->bytes, &mark);
    if (status)
        return status;

    int64_t end = pending->bytes;
    if (end < block_bytes(reader))
        weir_task_end(task);
    else
        for (end--; end > 0 && !is_boundary(reader, pending->text + end - 1);)
            end--;
    if (end == 0 && pending->bytes > 0)
        return too_long(reader, pending->position);
    status = weir_task_emit(task, 0, pending->text + mark, end - mark);
    pending->position += end;
    pending->bytes -= end;
    memmove(pending->text, pending->text + end, (size_t)pending->bytes);
    return status;
}

static weir_status stream_describe(weir_setup *setup)
{
    setup->outputs[0].rows = block_bytes(reader_of(setup->params));
    setup->state_bytes = (int64_t)sizeof(pending_text) + setup->outputs[0].rows;
    setup->copies = 1;
    return WEIR_OK;
}

static const weir_filter stream_filter = {
    .name = "stream_lines",
    .help = "Read the next lines of a pipe or a gzip file",
    .outputs = {{"text", WEIR_U8, WEIR_EMIT, .cols = 1}},
    .params_size = sizeof(text_reader *),
    .state_size = sizeof(pending_text),
    .describe = stream_describe,
    .start = stream_start,
    .cpu = stream_cpu,
    .locates_bad_input = true,
};

/* Files of the kernel's own, as under /proc, say that they are empty. */
static bool has_no_size(const char *path)
{
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode) &&
                                      (!S_ISREG(facts.st_mode) || facts.st_size == 0));
}

/* Leaves the reader without a file if the text must be read in order. */
static weir_status open_plain(weir_session *session, text_reader *reader)
{
    bool in_order = has_no_size(reader->path);
    const char *path = strcmp(reader->path, "-") == 0 ? "/dev/stdin" : reader->path;
    weir_status status = weir_agree(session, weir_file_declare(path));
    if (!status)
        status = weir_broadcast(session, &in_order, sizeof in_order);
    if (!status && !in_order)
        status = weir_file_open(session, reader->path, WEIR_READ_ONCE, &reader->file);
    if (!reader->file)
        return status;
    char start[MARK_BYTES] = "";
    int64_t bytes = weir_min(weir_file_size(reader->file), sizeof start);
    status = weir_agree(session, weir_file_read(reader->file, 0, start, bytes));
    if (memcmp(start, "\x1f\x8b", 2) == 0) {
        weir_file_release(reader->file);
        reader->file = NULL;
    }
    return status ? status : measure_mark(reader, start, bytes, &reader->start);
}

static weir_status close_reader(void *context, weir_status outcome)
{
    text_reader *reader = context;
    if (reader->stream)
        gzclose(reader->stream);
    weir_file_release(reader->file);
    free(reader->path);
    free(reader);
    return outcome;
}

static weir_status read_text_build(weir_build *build)
{
    const weir_read_text_params *params = build->params;
    text_reader *reader = weir_allocate(1, sizeof *reader);
    *reader = (text_reader){weir_format("%s", params->path), params->words};
    weir_status status = open_plain(build->session, reader);
    if (status)
        return close_reader(reader, status);

    weir_description bytes = {WEIR_U8, WEIR_UNKNOWN, 1};
    reader->stretch = weir_max(weir_session_block_rows(build->session, bytes) / 2, LEAST_STRETCH);
    reader->longest = params->longest ? params->longest : weir_max(reader->stretch, LEAST_LONGEST);
    weir_placement first_rank = {.ranks = &(int){0}, .rank_count = 1};
    if (reader->file)
        weir_graph_add(build->graph, &stretch_filter, &reader, NULL, 0, build->outputs);
    else
        weir_graph_add_placed(build->graph, &stream_filter, &reader, NULL, 0, build->outputs,
                              &first_rank);
    weir_graph_defer(build->graph, close_reader, reader);
    return WEIR_OK;
}

const weir_filter weir_read_text_filter = {
    .name = "read_text",
    .help = "Read text as blocks of whole lines",
    .outputs = {{"text", WEIR_U8, .help = "one byte in each row"}},
    .params =
        {
            WEIR_REQUIRED(weir_read_text_params, path,
                          "a file, plain or gzip; a pipe; or - for standard input"),
            WEIR_PARAM(weir_read_text_params, words, false,
                       "end blocks at any white space, so that lines may have any length"),
            WEIR_PARAM(weir_read_text_params, longest, 0,
                       "the most bytes of a line or word; 0 is 64 KiB or half a block", .least = 0,
                       .most = 0x1p40),
        },
    .build = read_text_build,
    .only_records = true,
    .locates_bad_input = true,
};
