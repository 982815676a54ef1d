/* Parses the lines of data in a Matrix Market file. The quick path only decides whether a line is
 * good; a bad one is then looked at again, to say why. */
#include "filters/io/fields.h"
#include "filters/io/market.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    INDEX_DIGITS = 10,
    FIXED_DECIMALS = 6, /* this many in every value is a format, and no coincidence */
};

_Static_assert((int)TEXT_OVERLAP <= (int)DECIMAL_MAX_INPUT, "a number may fill its line");

typedef struct parser {
    const market_header *header;
    const decimal_table *table;
} parser;

/* These return the start of the next field, or NULL if this one is not what they read. */

static inline const char *take_number(parser with, const char *at, const char *end, double *value)
{
    at = decimal_parse(with.table, at, end, value);
    return !at || field_at(at, end) || !isfinite(*value) ? NULL
                                                         : field_skip(at, end, FIELD_SEPARATOR);
}

/* Some programs write every column as a real: 1.2000000e+01. */
static const char *take_real_index(parser with, const char *at, const char *end, uint32_t *index)
{
    double value = 0;
    at = take_number(with, at, end, &value);
    if (!at || value < 1 || value > (double)with.header->rows || value != floor(value))
        return NULL;
    *index = (uint32_t)value - 1;
    return at;
}

static inline const char *take_index(parser with, const char *start, const char *end,
                                     uint32_t *index)
{
    uint64_t value = 0;
    const char *at = start;
    for (; at < end && decimal_is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    if (field_at(at, end) || at - start > INDEX_DIGITS || value - 1 >= (uint64_t)with.header->rows)
        return take_real_index(with, start, end, index);
    *index = (uint32_t)value - 1;
    return field_skip(at, end, FIELD_SEPARATOR);
}

static inline const char *take_entry(parser with, const char *at, const char *end,
                                     weir_entry *entry)
{
    *entry = (weir_entry){.value = 1};
    if (!with.header->array) {
        at = take_index(with, at, end, &entry->row);
        if (at)
            at = take_index(with, at, end, &entry->col);
    }
    if (at && !with.header->pattern)
        at = take_number(with, at, end, &entry->value);
    return at && !field_at(at, end) ? at : NULL;
}

static bool has_decimal_comma(const field *words, int expected)
{
    field last = words[expected - 1], extra = words[expected];
    return *last.end == ',' && extra.start == last.end + 1 && decimal_is_digit(*extra.start);
}

static void explain_count(const market_header *header, const field *words, int count)
{
    static const char *const wanted[] = {"one value", "a row and a column",
                                         "a row, a column and a value"};
    int expected = market_fields(header);
    if (count == expected + 1 && !header->pattern && has_decimal_comma(words, expected))
        weir_error_set("\"%s\" is two fields or has a decimal comma; write numbers with a point",
                       field_show((field){words[expected - 1].start, words[expected].end}).text);
    else
        weir_error_set("expected %s, but found %d field%s%s", wanted[expected - 1], count,
                       count == 1 ? "" : "s", count < expected ? "; is the file truncated?" : "");
}

static void explain_index(parser with, field word, const char *axis)
{
    double value = 0;
    int64_t rows = with.header->rows;
    if (!take_number(with, word.start, word.end, &value) || value != floor(value))
        weir_error_set("the %s \"%s\" is not a whole number", axis, field_show(word).text);
    else
        weir_error_set("%s %s is outside the %" PRId64 " x %" PRId64 " matrix%s", axis,
                       field_show(word).text, rows, rows,
                       value == 0 ? "; Matrix Market counts from 1" : "");
}

static void explain_value(parser with, field word)
{
    double value = 0;
    const char *name = word.start + (*word.start == '-' || *word.start == '+');
    bool named =
        word.end - name >= 3 && (!strncasecmp(name, "nan", 3) || !strncasecmp(name, "inf", 3));
    if (named || decimal_parse(with.table, word.start, word.end, &value) == word.end)
        weir_error_set("the value %s is not finite in double precision", field_show(word).text);
    else
        weir_error_set("the value \"%s\" is not a number", field_show(word).text);
}

static bool is_too_long(const char *line, const char *end)
{
    const char *at = line;
    while (at < end && field_class_of(*at) != FIELD_STOP)
        at++;
    return at - line > TEXT_MAX_LINE;
}

/* Sets this thread's message to what is wrong with the line. */
static void explain(parser with, const char *line, const char *end)
{
    field words[4];
    int count = field_split(line, end, words, 4);
    uint32_t index;
    if (is_too_long(line, end))
        weir_error_set("it is longer than %d characters; put one entry on a line", TEXT_MAX_LINE);
    else if (count > 0 && !with.header->array &&
             !take_index(with, words[0].start, words[0].end, &index))
        explain_index(with, words[0], "row");
    else if (count != market_fields(with.header))
        explain_count(with.header, words, count);
    else if (count > 1 && !take_index(with, words[1].start, words[1].end, &index))
        explain_index(with, words[1], "column");
    else if (count > 0)
        explain_value(with, words[count - 1]);
}

int64_t market_parse_chunk(const market_header *header, const decimal_table *table,
                           text_chunk chunk, weir_entry *entries, market_report *report)
{
    parser with = {header, table};
    int64_t count = 0, lines = 0;
    *report = (market_report){0};

    for (const char *line = chunk.first; line < chunk.owned_end;) {
        /* A line is judged on the same bytes wherever the chunks are cut. */
        const char *end = line + weir_min(chunk.end - line, TEXT_OVERLAP);
        const char *at = field_skip(line, end, FIELD_SEPARATOR);
        weir_entry entry;
        bool has_entry = field_at(at, end);
        lines++;
        if (has_entry)
            at = take_entry(with, at, end, &entry);
        if (!at || at - line > TEXT_MAX_LINE) {
            explain(with, line, end);
            snprintf(report->cause, sizeof report->cause, "%s", weir_error_message());
            break;
        }
        if (has_entry)
            entries[count++] = entry;
        line = text_next_line(at, chunk.end);
    }
    report->lines = lines;
    return count;
}

/* The characters after the point of a line's last field; 0 if it has none, -1 for no field. */
static int64_t decimals_of(const char *line, const char *end)
{
    field words[3];
    int count = field_split(line, end, words, 3);
    if (count < 1 || count > 3)
        return -1;
    field last = words[count - 1];
    const char *point = memchr(last.start, '.', (size_t)(last.end - last.start));
    return point ? last.end - point - 1 : 0;
}

bool market_looks_cut(const text_tail *tail)
{
    const char *end = tail->bytes + tail->length;
    if (field_class_of(end[-1]) != FIELD_TEXT)
        return false;

    int64_t usual = 0, witnesses = 0;
    for (const char *line = text_next_line(tail->bytes, end); line < end;) {
        int64_t decimals = decimals_of(line, end);
        line = text_next_line(line, end);
        if (decimals < 0)
            continue;
        if (line == end)
            return witnesses >= 2 && usual >= FIXED_DECIMALS && decimals < usual;
        if (witnesses++ > 0 && decimals != usual)
            return false;
        usual = decimals;
    }
    return false;
}
