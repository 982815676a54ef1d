/* A .npy header is a Python dictionary with three keys, in any order. */
#include "filters/io/array/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAGIC_BYTES = sizeof NPY_MAGIC - 1,
    SHORT_PREFIX = MAGIC_BYTES + 4, /* with the version and a length of 16 bits */
    LONG_PREFIX = MAGIC_BYTES + 6,
    LONGEST_HEADER = 1 << 16, /* only that of a structured type is longer */
};

/* NumPy's codes are the first letter of Weir's names and the size in bytes. */
static void type_code(weir_type type, char code[static 3])
{
    code[0] = weir_type_name(type)[0];
    code[1] = (char)('0' + weir_type_bytes(type));
    code[2] = '\0';
}

static bool take(const char **at, const char *word)
{
    while (isspace((unsigned char)**at))
        ++*at;
    bool found = strncmp(*at, word, strlen(word)) == 0;
    if (found)
        *at += strlen(word);
    return found;
}

typedef struct short_text {
    char text[24];
} short_text;

static bool take_string(const char **at, short_text *string)
{
    if (!take(at, "'") && !take(at, "\""))
        return false;
    char quote = (*at)[-1];
    size_t length = 0;
    while (isgraph((unsigned char)**at) && **at != quote && length + 1 < sizeof string->text)
        string->text[length++] = *(*at)++;
    string->text[length] = '\0';
    return **at == quote && ++*at;
}

static bool take_shape(const char **at, weir_grid *grid)
{
    *grid = (weir_grid){0};
    if (!take(at, "("))
        return false;
    while (!take(at, ")")) {
        if (!isdigit((unsigned char)**at) || grid->axes == WEIR_MAX_FILE_AXES)
            return false;
        char *end = NULL;
        grid->sizes[grid->axes++] = strtoll(*at, &end, 10);
        *at = end + (*end == 'L'); /* as Python 2 wrote it */
        if (!take(at, ",") && **at != ')')
            return false;
    }
    if (grid->axes == 0)
        *grid = (weir_grid){1, {1}};
    return true;
}

/* Stops at a structured type, whose code is given as NumPy's for plain bytes. */
static bool take_dictionary(const char *at, array_source *source, short_text *code)
{
    bool has_order = false;
    bool is_sound = take(&at, "{");
    while (is_sound && !take(&at, "}")) {
        short_text key;
        if (!take_string(&at, &key) || !take(&at, ":"))
            return false;
        if (strcmp(key.text, "descr") == 0 && (take(&at, "[") || take(&at, "("))) {
            *code = (short_text){"V"};
            return true;
        }
        if (strcmp(key.text, "descr") == 0) {
            is_sound = take_string(&at, code);
        } else if (strcmp(key.text, "fortran_order") == 0) {
            source->is_fortran = take(&at, "True");
            is_sound = has_order = source->is_fortran || take(&at, "False");
        } else {
            is_sound = strcmp(key.text, "shape") == 0 && take_shape(&at, &source->grid);
        }
        is_sound = is_sound && (take(&at, ",") || *at == '}');
    }
    return is_sound && has_order && code->text[0] && source->grid.axes > 0;
}

static const char *kind_name(char kind)
{
    switch (kind) {
    case 'c':
        return "complex numbers";
    case 'V':
        return "structured records";
    case 'S':
    case 'U':
        return "strings";
    case 'O':
        return "Python objects";
    case 'M':
    case 'm':
        return "dates or durations";
    case 'f':
        return "floats wider than f64";
    default:
        return "samples of an unknown type";
    }
}

static weir_status find_encoding(array_source *source, const char *description)
{
    weir_encoding *encoding = &source->encoding;
    const char *code = description + strspn(description, "<>|=");
    encoding->is_half = strcmp(code, "f2") == 0;
    const char *stored = encoding->is_half ? "u2" : strcmp(code, "b1") == 0 ? "u1" : code;
    for (weir_type type = WEIR_ANY + 1; type < WEIR_TYPES; type++) {
        char candidate[3];
        type_code(type, candidate);
        if (strcmp(stored, candidate) == 0) {
            encoding->type = type;
            encoding->is_swapped = description[0] == '>' && weir_type_bytes(type) > 1;
            return WEIR_OK;
        }
    }
    return weir_fail(WEIR_BAD_INPUT, "%s: it holds %s; save it as integers or floats",
                     weir_file_path(source->file), kind_name(code[0]));
}

static weir_status parse_header(array_source *source, int64_t start, int64_t length)
{
    length = weir_min(length, LONGEST_HEADER);
    char *text = weir_allocate(length + 1, 1);
    short_text code = {""};
    weir_status status = weir_file_read(source->file, start, text, length);
    if (!status && !take_dictionary(text, source, &code))
        status = weir_fail(WEIR_BAD_INPUT, "%s: its .npy header is damaged; save the array again",
                           weir_file_path(source->file));
    free(text);
    return status ? status : find_encoding(source, code.text);
}

weir_status npy_read_header(array_source *source)
{
    uint8_t prefix[LONG_PREFIX];
    weir_status status = weir_file_read(source->file, 0, prefix, sizeof prefix);
    if (status)
        return status;
    int version = prefix[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return weir_fail(WEIR_BAD_INPUT, "%s: it has version %d of the .npy format, not 1, 2 or 3",
                         weir_file_path(source->file), version);
    int64_t start = version == 1 ? SHORT_PREFIX : LONG_PREFIX;
    int64_t length = 0;
    for (int64_t at = start - 1; at >= MAGIC_BYTES + 2; at--)
        length = length << 8 | prefix[at];
    source->offset = start + length;
    return parse_header(source, start, length);
}

weir_status npy_write_header(weir_output *output, weir_type type, const weir_grid *grid)
{
    char header[NPY_HEADER_BYTES] = NPY_MAGIC "\1";
    header[SHORT_PREFIX - 2] = (char)(uint8_t)(NPY_HEADER_BYTES - SHORT_PREFIX);
    header[SHORT_PREFIX - 1] = (NPY_HEADER_BYTES - SHORT_PREFIX) >> 8;
    char code[3];
    type_code(type, code);
    char *at = header + SHORT_PREFIX, *end = header + sizeof header;
    at += snprintf(at, (size_t)(end - at), "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                   weir_type_bytes(type) > 1 ? '<' : '|', code);
    for (int axis = 0; axis < grid->axes; axis++)
        at += snprintf(at, (size_t)(end - at), "%" PRId64 ", ", grid->sizes[axis]);
    at = stpcpy(at, "), }");
    memset(at, ' ', (size_t)(end - at));
    end[-1] = '\n';
    return weir_output_write(output, 0, header, sizeof header);
}
