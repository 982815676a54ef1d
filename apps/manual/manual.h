/* Reference files made from the tables that the parser reads. Both print to standard output. */
#ifndef APPS_MANUAL_MANUAL_H
#define APPS_MANUAL_MANUAL_H

#include "apps/command.h"

/* `title` is the words that name the command. */
typedef void manual_visitor(const app_command *command, const char *title);

/* Visits `weir` and every command under it, each before its children. */
void manual_visit(manual_visitor *visitor);

void manual_print_page(void);
void manual_print_completion(void);

#endif
