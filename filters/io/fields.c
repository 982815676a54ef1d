/* The parts of splitting a line that headers and messages need. */
#include "filters/io/fields.h"

#include <stdio.h>
#include <string.h>

int field_split(const char *line, const char *end, field *fields, int room)
{
    int count = 0;
    const char *at = field_skip(line, end, FIELD_SEPARATOR);
    for (; field_at(at, end); count++) {
        field found = {at, field_skip(at, end, FIELD_TEXT)};
        if (count < room)
            fields[count] = found;
        at = field_skip(found.end, end, FIELD_SEPARATOR);
    }
    return count;
}

field_text field_show(field shown)
{
    field_text result = {{0}};
    size_t length = 0;
    const char *at = shown.start;
    for (; at < shown.end && length + sizeof "\\xFF..." <= sizeof result.text; at++) {
        unsigned char byte = (unsigned char)*at;
        length += (size_t)snprintf(result.text + length, sizeof result.text - length,
                                   byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    if (at < shown.end)
        memcpy(result.text + length, "...", sizeof "...");
    return result;
}
