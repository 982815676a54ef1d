/* Lays out a command's help in two columns. */
#include "apps/help.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT_COLUMN = 26,
    LINE_WIDTH = 80,
};

/* Goes on from `column`, and starts each line at `margin`. */
static void print_wrapped(const char *text, int column, int margin)
{
    bool fits = column == 0 || column + 2 <= margin;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (!fits || column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
            fits = true;
        }
        int gap = column <= margin ? margin - column : 1;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

void app_help_entry(const char *label, const char *text)
{
    print_wrapped(text, printf("  %s", label), TEXT_COLUMN);
}

void app_help_paragraph(const char *text)
{
    print_wrapped(text, 0, 0);
}

static void print_option(const app_option *option)
{
    char *label = weir_format("%s%s%s%s%s", option->name, option->alias ? ", " : "",
                              option->alias ? option->alias : "", option->value ? " " : "",
                              option->value ? option->value : "");
    char *text = option->preset ? weir_format("%s (default: %s)", option->help, option->preset)
                                : weir_format("%s", option->help);
    app_help_entry(label, text);
    free(label);
    free(text);
}

static void print_options(const char *heading, const app_option *options)
{
    printf("\n%s:\n", heading);
    for (const app_option *option = options; option->name; option++)
        print_option(option);
}

static void print_usage(const app_command *command, const char *title)
{
    printf("Usage: %s%s", title, command->children ? " COMMAND" : "");
    for (const app_option *option = command->options; option && option->name; option++) {
        if (app_option_is_operand(option))
            printf(option->required ? " %s" : " [%s]", option->name);
        else if (option->required)
            printf(" %s %s", option->name, option->value);
    }
    printf(" [OPTION...]\n");
}

void app_help_print(const app_command *command, const char *title)
{
    print_usage(command, title);
    printf("\n%s.\n", command->summary);
    if (command->children) {
        printf("\nCommands, each with its own --help:\n");
        for (const app_command *const *child = command->children; *child; child++)
            app_help_entry((*child)->name, (*child)->summary);
    } else {
        print_options("Arguments", command->options);
    }
    print_options("Options of every command", app_common_options);
    if (command->details)
        printf("\n%s\n", command->details);
}
