/* weir filters: the list of filters, or the reference of one. */
#include "apps/command.h"
#include "apps/filters/reference.h"

#include <weir/hint.h>

#include <stdio.h>
#include <string.h>

enum {
    FORMAT_TEXT,
    FORMAT_NAMES,
    FORMAT_MARKDOWN,
};

typedef struct filters_arguments {
    const char *name;
    int format;
} filters_arguments;

static const app_option options[] = {
    {"NAME", NULL, APP_TEXT, offsetof(filters_arguments, name),
     "the filter to describe; without it, all are listed"},
    {"--format", "text|names|markdown", APP_CHOICE, offsetof(filters_arguments, format),
     "names prints one a line, and markdown the whole reference", .preset = "text"},
    {NULL},
};

static weir_status run(app_job *job)
{
    const filters_arguments *arguments = job->arguments;
    json_t *filters = json_array();
    json_object_set_new(job->result, "filters", filters);

    weir_hint hint = {.typed = arguments->name};
    for (int number = 0; number < weir_registry_count(job->registry); number++) {
        const weir_filter *filter = weir_registry_filter(job->registry, number);
        if (!hint.typed || strcmp(filter->name, hint.typed) == 0)
            json_array_append_new(
                filters, app_reference_create(filter, weir_registry_origin(job->registry, number)));
        else
            weir_hint_offer(&hint, filter->name);
    }
    if (!hint.typed || json_array_size(filters) > 0)
        return WEIR_OK;
    hint.known[0] = '\0'; /* a plugin that is not loaded is the likelier cause */
    return weir_fail(WEIR_BAD_INPUT, "unknown filter '%s'; %s", hint.typed,
                     weir_hint_advice(&hint, "see 'weir filters', or load its plugin").text);
}

static const char *origin_of(const json_t *filters, size_t number)
{
    return json_string_value(json_object_get(json_array_get(filters, number), "origin"));
}

/* The filters from `first` on that have its origin, unless an earlier one has had it. */
static void print_group(const json_t *filters, size_t first)
{
    const char *origin = origin_of(filters, first);
    for (size_t number = 0; number < first; number++) {
        if (strcmp(origin_of(filters, number), origin) == 0)
            return;
    }
    printf("%s:\n", origin);
    for (size_t number = first; number < json_array_size(filters); number++) {
        if (strcmp(origin_of(filters, number), origin) == 0)
            app_reference_print_summary(json_array_get(filters, number));
    }
    putchar('\n');
}

static void print(const app_job *job)
{
    const filters_arguments *arguments = job->arguments;
    const json_t *filters = json_object_get(job->result, "filters");
    if (arguments->format == FORMAT_MARKDOWN)
        puts("# Filter reference\n\n"
             "`weir filters --format markdown` prints this page from the filters' descriptors.");
    for (size_t number = 0; number < json_array_size(filters); number++) {
        const json_t *reference = json_array_get(filters, number);
        if (arguments->format == FORMAT_NAMES) {
            puts(json_string_value(json_object_get(reference, "name")));
        } else if (arguments->format == FORMAT_MARKDOWN) {
            putchar('\n');
            app_reference_print_markdown(reference);
        } else if (arguments->name) {
            app_reference_print(reference);
        } else {
            print_group(filters, number);
        }
    }
    if (arguments->format == FORMAT_TEXT && !arguments->name)
        puts("'weir filters NAME' shows a filter's ports and parameters.");
}

const app_command app_filters = {
    .name = "filters",
    .summary = "List the filters that a graph can use, or describe one",
    .options = options,
    .arguments_size = sizeof(filters_arguments),
    .run = run,
    .names_filters = true,
    .print = print,
};
