/* Reads a command line against the tables of commands and options. */
#ifndef APPS_PARSE_H
#define APPS_PARSE_H

#include "apps/command.h"

typedef struct app_request {
    const app_command *command; /* can be run, unless help or the version was asked for */
    char *title;                /* the words that name it: "weir gen laplace" */
    app_common common;
    void *arguments;
} app_request;

/* `words` ends with NULL and leaves out the program's name. The request borrows from it. Clear the
 * request afterwards, on failure too. */
weir_status app_request_parse(char *const *words, app_request *request);
void app_request_clear(app_request *request);

#endif
