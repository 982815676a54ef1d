/* Lays out a filter's reference for a terminal, or as Markdown. */
#include "apps/filters/reference.h"

#include "apps/help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *key;
    const char *heading;
    const char *role;
} sections[] = {
    {"inputs", "Inputs", "input"},
    {"outputs", "Outputs", "output"},
    {"params", "Parameters", "parameter"},
};

enum {
    SECTIONS = sizeof sections / sizeof *sections
};

/* Empty for null. */
static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool flag_of(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* What a port or a parameter takes. */
static char *format_facts(const json_t *item)
{
    if (json_object_get(item, "takes")) {
        const char *preset = text_of(item, "default");
        const char *need = flag_of(item, "required") ? "required" : "optional";
        const char *takes = text_of(item, "takes");
        const char *quote = *preset && strcmp(takes, "text") == 0 ? "'" : "";
        return weir_format("%s; %s%s%s%s", takes, *preset ? "default " : need, quote, preset,
                           quote);
    }
    json_int_t cols = json_integer_value(json_object_get(item, "cols"));
    char *width = weir_format(", %" JSON_INTEGER_FORMAT " column%s", cols, cols == 1 ? "" : "s");
    const char *type = text_of(item, "type");
    const char *access = strcmp(text_of(item, "access"), "same") ? text_of(item, "access") : "";
    char *facts = weir_format("%s%s%s%s%s", strcmp(type, "any") ? type : "any type",
                              cols ? width : "", *access ? ", " : "", access,
                              flag_of(item, "repeats") ? ", any number of streams" : "");
    free(width);
    return facts;
}

static char *format_traits(const json_t *reference)
{
    if (flag_of(reference, "composite"))
        return weir_format("A composite of other filters");
    return weir_format("Runs on the CPU%s, routed by %s%s%s",
                       flag_of(reference, "cuda") ? " or a GPU" : "", text_of(reference, "routing"),
                       flag_of(reference, "divisible") ? "; divisible" : "",
                       flag_of(reference, "stateful") ? "; has state" : "");
}

/* With a full stop, which helps may have or not. */
static char *format_help(const json_t *reference)
{
    const char *help = text_of(reference, "help");
    return weir_format("%s%s", help, *help && help[strlen(help) - 1] != '.' ? "." : "");
}

void app_reference_print_summary(const json_t *reference)
{
    char *help = weir_format("%s", text_of(reference, "help"));
    char *stop = strstr(help, ". ");
    if (stop)
        *stop = '\0';
    app_help_entry(text_of(reference, "name"), help);
    free(help);
}

static void print_item(const json_t *item)
{
    const char *help = text_of(item, "help");
    char *facts = format_facts(item);
    char *text = *help ? weir_format("%s (%s)", help, facts) : weir_format("%s", facts);
    app_help_entry(text_of(item, "name"), text);
    free(text);
    free(facts);
}

void app_reference_print(const json_t *reference)
{
    char *help = format_help(reference);
    char *traits = format_traits(reference);
    printf("%s (%s)\n\n", text_of(reference, "name"), text_of(reference, "origin"));
    app_help_paragraph(help);
    printf("%s.\n", traits);
    free(traits);
    free(help);
    for (int section = 0; section < SECTIONS; section++) {
        const json_t *items = json_object_get(reference, sections[section].key);
        if (json_array_size(items) > 0)
            printf("\n%s:\n", sections[section].heading);
        for (size_t number = 0; number < json_array_size(items); number++)
            print_item(json_array_get(items, number));
    }
}

static void print_escaped(const char *text)
{
    for (; *text; text++) {
        if (strchr("\\|<*[&", *text))
            putchar('\\');
        putchar(*text == '\n' ? ' ' : *text);
    }
}

static void print_row(const char *role, const json_t *item)
{
    char *facts = format_facts(item);
    printf("| %s | `%s` | ", role, text_of(item, "name"));
    print_escaped(facts);
    printf(" | ");
    print_escaped(text_of(item, "help"));
    printf(" |\n");
    free(facts);
}

void app_reference_print_markdown(const json_t *reference)
{
    char *help = format_help(reference);
    char *traits = format_traits(reference);
    printf("## `%s`\n\n", text_of(reference, "name"));
    print_escaped(help);
    printf("\n%s.\n\n| | name | takes | meaning |\n|---|---|---|---|\n", traits);
    free(traits);
    free(help);
    for (int section = 0; section < SECTIONS; section++) {
        const json_t *items = json_object_get(reference, sections[section].key);
        for (size_t number = 0; number < json_array_size(items); number++)
            print_row(sections[section].role, json_array_get(items, number));
    }
}
