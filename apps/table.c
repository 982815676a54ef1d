/* Prints a result for people: a line for each plain value, lists side by side as columns, and the
 * main statistics. It knows no command, only the endings of keys. */
#include "apps/result.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LABEL_WIDTH = 18,
    COLUMN_WIDTH = 22,
};

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

static char *format_real(const char *key, double value)
{
    if (ends_with(key, "seconds"))
        return weir_format("%.3f s", value);
    if (ends_with(key, "residuals"))
        return weir_format("%.2e", value);
    return weir_format("%.14g", value);
}

static char *format_value(const char *key, const json_t *value)
{
    if (json_is_string(value))
        return weir_format("%s", json_string_value(value));
    if (json_is_boolean(value))
        return weir_format("%s", json_is_true(value) ? "yes" : "no");
    if (json_is_real(value))
        return format_real(key, json_real_value(value));
    if (!json_is_integer(value))
        return weir_format("none");
    if (ends_with(key, "_bytes"))
        return weir_format("%s", weir_size(json_integer_value(value)).text);
    return weir_format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
}

/* The key as words, without the unit that its value shows. */
static char *format_label(const char *key)
{
    char *label = weir_format("%s", key);
    if (ends_with(label, "_bytes") || ends_with(label, "_seconds"))
        *strrchr(label, '_') = '\0';
    for (char *mark = strchr(label, '_'); mark; mark = strchr(mark, '_'))
        *mark = ' ';
    return label;
}

/* Takes over `text`. A negative width aligns it to the left. */
static void print_cell(int width, char *text)
{
    printf("%*s", width, text);
    free(text);
}

static void print_line(const char *label, const char *key, const json_t *value)
{
    print_cell(-LABEL_WIDTH, format_label(label));
    putchar(' ');
    print_cell(0, format_value(key, value));
    putchar('\n');
}

static bool is_list(void *entry)
{
    return entry && json_is_array(json_object_iter_value(entry));
}

/* Prints the lists from `first` on, and returns the entry after them. */
static void *print_columns(json_t *result, void *first)
{
    void *end = first;
    printf("%4s", "#");
    for (; is_list(end); end = json_object_iter_next(result, end))
        print_cell(COLUMN_WIDTH, format_label(json_object_iter_key(end)));
    putchar('\n');

    for (size_t row = 0; row < json_array_size(json_object_iter_value(first)); row++) {
        printf("%4zu", row + 1);
        for (void *entry = first; entry != end; entry = json_object_iter_next(result, entry)) {
            const json_t *value = json_array_get(json_object_iter_value(entry), row);
            print_cell(COLUMN_WIDTH, format_value(json_object_iter_key(entry), value));
        }
        putchar('\n');
    }
    return end;
}

void app_result_print_stats(const json_t *result)
{
    static const struct {
        const char *key;
        const char *label;
    } shown[] = {
        {"seconds", "total time"},          {"peak_rss_bytes", "peak memory"},
        {"peak_gpu_bytes", "peak on GPU"},  {"disk_read_bytes", "read"},
        {"disk_write_bytes", "written"},    {"spill_bytes", "of which spilled"},
        {"network_bytes", "between ranks"},
    };
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++) {
        const json_t *value = json_object_get(json_object_get(result, "stats"), shown[i].key);
        if (json_number_value(value) > 0)
            print_line(shown[i].label, shown[i].key, value);
    }
}

void app_result_print_table(json_t *result)
{
    bool after_lines = false;
    void *entry = json_object_iter(result);
    while (entry) {
        const char *key = json_object_iter_key(entry);
        const json_t *value = json_object_iter_value(entry);
        bool is_line = !json_is_array(value) && !json_is_object(value);
        if (entry != json_object_iter(result) && !(is_line && after_lines))
            putchar('\n');
        after_lines = is_line;

        if (is_line)
            print_line(key, key, value);
        else if (json_is_object(value))
            app_result_print_stats(result);
        entry = json_is_array(value) ? print_columns(result, entry)
                                     : json_object_iter_next(result, entry);
    }
}
