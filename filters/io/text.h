/* A text file, plain or gzip, as a header that rank 0 reads line by line and a body that is cut
 * into chunks for tasks. A line ends with LF, CRLF or CR, and belongs to the chunk it starts in. */
#ifndef WEIR_FILTERS_IO_TEXT_H
#define WEIR_FILTERS_IO_TEXT_H

#include <weir/engine.h>

enum {
    TEXT_MAX_LINE = 1024,             /* a task sees this much of each line, and one byte more */
    TEXT_OVERLAP = TEXT_MAX_LINE + 1, /* what a task reads beyond the bytes it owns */
};

typedef struct text_source text_source;

/* Collective. Borrows the file. Close the source on failure too. */
weir_status text_open(weir_session *session, weir_file *file, text_source **text);
void text_close(text_source *text); /* takes NULL */

/* The failure, if any, of the reads so far from one of zlib's streams. */
struct gzFile_s;
weir_status text_stream_status(struct gzFile_s *stream, const char *path);

typedef struct text_line {
    char start[TEXT_MAX_LINE + 1]; /* cut short if need be, with a NUL */
    int64_t length;                /* -1 at the end of the file */
} text_line;

/* Rank 0 only. Reads a line of the header, giving up after `most` bytes. */
weir_status text_read_line(text_source *text, int64_t most, text_line *line);

/* Collective. Starts the body after the lines read so far. */
weir_status text_start_body(text_source *text);

bool text_is_compressed(const text_source *text);

/* The size of the body, or for gzip the most that it could be. */
int64_t text_body_limit(const text_source *text);

/* A stretch of the body. A filter reads `bytes` through a REGIONS port, one task for each block of
 * `chunks`, whose rows are the bytes that the task owns. */
typedef struct text_round {
    weir_stream *bytes;
    weir_layout *chunks; /* NULL after the last round */
    bool inflated;       /* then `bytes` is one block; otherwise it has a block for each chunk */
} text_round;

typedef struct text_sizes {
    int64_t chunk_bytes;
    int64_t round_bytes; /* for gzip, one task holds this and TEXT_OVERLAP */
} text_sizes;

/* Collective. Gives the next round. Run `graph` before the next call: it may have been given the
 * task that inflates the following round. */
weir_status text_next_round(text_source *text, weir_graph *graph, text_sizes sizes,
                            text_round *round);
void text_round_release(text_round *round);

weir_region text_chunk_region(const text_round *round, int64_t chunk);

/* The lines that start from `first` up to `owned_end` are the task's. It may read up to `end`. */
typedef struct text_chunk {
    const char *first, *owned_end, *end;
} text_chunk;

text_chunk text_chunk_open(const text_round *round, int64_t chunk, weir_view bytes);

static inline bool text_ends_line(char c)
{
    return c == '\n' || c == '\r';
}

/* The start of the line after the one that holds `at`, or `end`. */
static inline const char *text_next_line(const char *at, const char *end)
{
    while (at < end && !text_ends_line(*at))
        at++;
    if (end - at >= 2 && at[0] == '\r' && at[1] == '\n')
        at++;
    return at < end ? at + 1 : end;
}

typedef struct text_tail {
    char bytes[TEXT_OVERLAP];
    int64_t length;
} text_tail;

/* Collective, after the last round. The end of the body, with the byte before it if there is room.
 */
weir_status text_read_tail(text_source *text, text_tail *tail);

#endif
