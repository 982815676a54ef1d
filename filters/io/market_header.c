/* Reads the banner and the size line of a Matrix Market file. */
#include "filters/io/fields.h"
#include "filters/io/market.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    TITLE_BYTES = 4096, /* what may come before the banner */
    BANNER_WORDS = 4,
};

#define BANNER "%MatrixMarket"

/* Far more than any file holds, and exact as a double. */
#define MOST_ENTRIES ((int64_t)1 << 53)

static bool is_word(field word, const char *expected)
{
    size_t length = strlen(expected);
    return (size_t)(word.end - word.start) == length && !strncasecmp(word.start, expected, length);
}

static weir_status refuse_word(field word, const char *expected)
{
    return weir_fail(WEIR_BAD_INPUT, "the banner says \"%s\" where Weir reads %s",
                     field_show(word).text, expected);
}

static weir_status parse_banner(const char *rest, market_header *header)
{
    field words[BANNER_WORDS];
    field all = {rest + strspn(rest, " \t"), rest + strlen(rest)};
    if (field_split(all.start, all.end, words, BANNER_WORDS) != BANNER_WORDS)
        return weir_fail(WEIR_BAD_INPUT,
                         "the banner needs four words with plain spaces between them, such as "
                         "\"matrix coordinate real symmetric\", but has \"%s\"",
                         field_show(all).text);
    field object = words[0], format = words[1], type = words[2], symmetry = words[3];
    header->array = is_word(format, "array");
    header->pattern = is_word(type, "pattern");
    header->symmetric = is_word(symmetry, "symmetric");

    if (!is_word(object, "matrix"))
        return refuse_word(object, "only \"matrix\"");
    if (!header->array && !is_word(format, "coordinate"))
        return refuse_word(format, "\"coordinate\" or \"array\"");
    if (is_word(type, "complex") || is_word(symmetry, "hermitian") ||
        is_word(symmetry, "skew-symmetric"))
        return weir_fail(WEIR_BAD_INPUT, "the matrix is %s %s; Weir reads real symmetric matrices",
                         field_show(type).text, field_show(symmetry).text);
    if (!header->pattern && !is_word(type, "real") && !is_word(type, "double") &&
        !is_word(type, "integer"))
        return refuse_word(type, "\"real\", \"double\", \"integer\" or \"pattern\"");
    if (!header->symmetric && !is_word(symmetry, "general"))
        return refuse_word(symmetry, "\"symmetric\" or \"general\"");
    if (header->array && header->pattern)
        return weir_fail(WEIR_BAD_INPUT, "an array cannot be a pattern; use \"coordinate\"");
    return WEIR_OK;
}

static weir_status parse_count(const decimal_table *table, field word, int64_t *count)
{
    double value = 0;
    if (decimal_parse(table, word.start, word.end, &value) != word.end || value < 0 ||
        value != floor(value))
        return weir_fail(WEIR_BAD_INPUT, "the size line has \"%s\" where a count should be",
                         field_show(word).text);
    *count = (int64_t)fmin(value, (double)MOST_ENTRIES);
    return WEIR_OK;
}

static weir_status parse_sizes(const field *words, int count, market_header *header)
{
    if (count != (header->array ? 2 : 3))
        return weir_fail(WEIR_BAD_INPUT, "the size line should give %s, but has %d field%s",
                         header->array ? "rows and columns" : "rows, columns and entries", count,
                         count == 1 ? "" : "s");
    int64_t sizes[3] = {0};
    decimal_table *table = decimal_table_create();
    weir_status status = WEIR_OK;
    for (int i = 0; i < count && !status; i++)
        status = parse_count(table, words[i], &sizes[i]);
    decimal_table_destroy(table);
    if (status)
        return status;

    int64_t rows = sizes[0];
    if (rows != sizes[1])
        return weir_fail(WEIR_BAD_INPUT, "the matrix is %s x %s, not square",
                         field_show(words[0]).text, field_show(words[1]).text);
    if (rows < 1 || rows > WEIR_MATRIX_MAX_ROWS)
        return weir_fail(WEIR_BAD_INPUT, "the matrix has %s rows; Weir takes 1 to %" PRId64,
                         field_show(words[0]).text, WEIR_MATRIX_MAX_ROWS);
    header->rows = rows;
    header->entries = sizes[2];
    if (header->array)
        header->entries = header->symmetric ? rows * (rows + 1) / 2 : rows * rows;
    return WEIR_OK;
}

/* Puts the file and the line in front of a failure's message. */
static weir_status locate(weir_status status, const char *path, int64_t line)
{
    if (status)
        weir_error_set("%s: line %" PRId64 ": %s", path, line, weir_error_message());
    return status;
}

static weir_status read_banner(const char *path, text_source *text, market_header *header)
{
    text_line line = {0};
    for (int64_t seen = 0; seen < TITLE_BYTES && line.length >= 0; seen += line.length + 1) {
        weir_status status = text_read_line(text, TITLE_BYTES, &line);
        if (status)
            return status;
        header->size_line++;
        const char *banner = strcasestr(line.start, BANNER);
        if (banner)
            return locate(parse_banner(banner + strlen(BANNER), header), path, header->size_line);
    }
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: neither a Weir store nor Matrix Market, which starts with \"%%%s\"; "
                     "Weir reads ASCII or UTF-8 text, plain or gzip, but no archives",
                     path, BANNER);
}

static weir_status read_sizes(const char *path, text_source *text, market_header *header)
{
    field words[3];
    text_line line;
    for (;;) {
        weir_status status = text_read_line(text, INT64_MAX, &line);
        if (status)
            return status;
        if (line.length < 0)
            return weir_fail(WEIR_BAD_INPUT,
                             "%s: the file ends before its size line, so it is truncated", path);
        header->size_line++;
        const char *end = line.start + weir_min(line.length, TEXT_MAX_LINE);
        int count = field_split(line.start, end, words, 3);
        if (count > 0)
            return locate(parse_sizes(words, count, header), path, header->size_line);
    }
}

weir_status market_read_header(weir_session *session, const char *path, text_source *text,
                               market_header *header)
{
    *header = (market_header){0};
    weir_status status = WEIR_OK;
    if (weir_session_resources(session)->rank == 0) {
        status = read_banner(path, text, header);
        if (!status)
            status = read_sizes(path, text, header);
    }
    status = weir_agree(session, status);
    if (!status)
        status = weir_broadcast(session, header, sizeof *header);
    if (!status)
        status = text_start_body(text);
    if (!status && header->entries > market_most_entries(header, text_body_limit(text)))
        status = weir_fail(WEIR_BAD_INPUT,
                           "%s: line %" PRId64 " announces %" PRId64 " entries, more than a file "
                           "of this size can hold; it is truncated, or that line is wrong",
                           path, header->size_line, header->entries);
    return status;
}
