/* Splits a line of numbers into fields, however people and spreadsheets separate them. */
#ifndef WEIR_FILTERS_IO_FIELDS_H
#define WEIR_FILTERS_IO_FIELDS_H

#include <weir/support.h>

typedef enum field_class {
    FIELD_TEXT,
    FIELD_SEPARATOR,
    FIELD_STOP, /* a comment or the end of the line */
} field_class;

static inline field_class field_class_of(char c)
{
    static const uint8_t classes[256] = {
        [' '] = FIELD_SEPARATOR, ['\t'] = FIELD_SEPARATOR, [','] = FIELD_SEPARATOR,
        [';'] = FIELD_SEPARATOR, ['"'] = FIELD_SEPARATOR,  ['%'] = FIELD_STOP,
        ['#'] = FIELD_STOP,      ['\n'] = FIELD_STOP,      ['\r'] = FIELD_STOP,
    };
    return (field_class)classes[(unsigned char)c];
}

static inline const char *field_skip(const char *at, const char *end, field_class skipped)
{
    while (at < end && field_class_of(*at) == skipped)
        at++;
    return at;
}

static inline bool field_at(const char *at, const char *end)
{
    return at < end && field_class_of(*at) == FIELD_TEXT;
}

typedef struct field {
    const char *start, *end;
} field;

/* Stores the line's first `room` fields, and returns how many it has. */
int field_split(const char *line, const char *end, field *fields, int room);

/* A field made fit for a message: short, with odd bytes escaped. */
typedef struct field_text {
    char text[64];
} field_text;

field_text field_show(field shown);

#endif
