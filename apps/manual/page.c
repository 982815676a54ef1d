/* The man page, in roff. page_end.1 holds the sections that no table describes. */
#include "apps/manual/manual.h"

#include <stdio.h>

/* Keeps text from being read as markup. Lines that are indented keep their layout. */
static void print_text(const char *text)
{
    for (const char *letter = text; *letter; letter++) {
        bool starts_line = letter == text || letter[-1] == '\n';
        if (starts_line && (*letter == '.' || *letter == '\''))
            fputs("\\&", stdout);
        if (*letter == '\\')
            fputs("\\e", stdout);
        else if (*letter == '-')
            fputs("\\-", stdout);
        else
            putchar(*letter);
    }
}

static void print_in_font(char font, const char *text)
{
    printf("\\f%c", font);
    print_text(text);
    fputs("\\fR", stdout);
}

static void print_name_and_value(const app_option *option)
{
    print_in_font(app_option_is_operand(option) ? 'I' : 'B', option->name);
    if (option->value) {
        putchar(' ');
        print_in_font('I', option->value);
    }
}

static void print_options(const app_option *options)
{
    for (const app_option *option = options; option->name; option++) {
        puts(".TP");
        if (option->alias) {
            print_in_font('B', option->alias);
            fputs(", ", stdout);
        }
        print_name_and_value(option);
        putchar('\n');
        print_text(option->help);
        if (option->preset) {
            fputs(" (default: ", stdout);
            print_text(option->preset);
            putchar(')');
        }
        putchar('\n');
    }
}

static void print_details(const app_command *command)
{
    if (!command->details)
        return;
    puts(".PP\n.nf");
    print_text(command->details);
    puts("\n.fi");
}

static void print_synopsis(const app_command *command, const char *title)
{
    if (command->children)
        return;
    print_in_font('B', title);
    for (const app_option *option = command->options; option->name; option++) {
        if (!option->required && !app_option_is_operand(option))
            continue;
        fputs(option->required ? " " : " [", stdout);
        print_name_and_value(option);
        fputs(option->required ? "" : "]", stdout);
    }
    puts(" [\\fIOPTION\\fR...]\n.br");
}

static void print_command(const app_command *command, const char *title)
{
    if (command == &app_root)
        return;
    fputs(".SS ", stdout);
    print_text(title);
    putchar('\n');
    print_text(command->summary);
    puts(".");
    if (!command->children)
        print_options(command->options);
    print_details(command);
}

void manual_print_page(void)
{
    puts(".TH WEIR 1 \"\" \"Weir " WEIR_VERSION "\" \"User Commands\"\n.nh\n.ad l");
    fputs(".SH NAME\nweir \\- ", stdout);
    print_text(app_root.summary);
    puts("\n.SH SYNOPSIS");
    manual_visit(print_synopsis);
    puts(".SH OPTIONS\nEvery command takes these.");
    print_options(app_common_options);
    print_details(&app_root);
    puts(".SH COMMANDS");
    manual_visit(print_command);
}
