/* Help text, made from the tables that the parser reads. */
#ifndef APPS_HELP_H
#define APPS_HELP_H

#include "apps/command.h"

/* Prints to standard output. `title` is the words that name the command. */
void app_help_print(const app_command *command, const char *title);

/* A line of a list in two columns, and a paragraph. Both wrap their text. */
void app_help_entry(const char *label, const char *text);
void app_help_paragraph(const char *text);

#endif
