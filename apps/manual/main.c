/* The build's tool that writes the man page and the bash completion. It is not installed. */
#include "apps/manual/manual.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void visit_from(const app_command *command, const char *title, manual_visitor *visitor)
{
    visitor(command, title);
    for (const app_command *const *child = command->children; child && *child; child++) {
        char *longer = weir_format("%s %s", title, (*child)->name);
        visit_from(*child, longer, visitor);
        free(longer);
    }
}

void manual_visit(manual_visitor *visitor)
{
    visit_from(&app_root, app_root.name, visitor);
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "page") == 0) {
        manual_print_page();
    } else if (count == 2 && strcmp(words[1], "completion") == 0) {
        manual_print_completion();
    } else {
        fputs("Usage: weir_manual page|completion\n", stderr);
        return WEIR_BAD_INPUT;
    }
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
