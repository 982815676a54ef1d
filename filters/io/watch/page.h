/* A file that rank 0 prints from start to end, and that appears whole or not at all. */
#ifndef WEIR_FILTERS_WATCH_PAGE_H
#define WEIR_FILTERS_WATCH_PAGE_H

#include <weir/file.h>

#include <stdio.h>

typedef struct watch_page {
    FILE *stream; /* print to it with no checks: watch_page_commit reports any failure */
    weir_output *output;
    int64_t bytes;
    char *failure;
} watch_page;

/* Both are collective. */
weir_status watch_page_create(weir_session *session, const char *path, const char *role,
                              watch_page **made);
weir_status watch_page_commit(watch_page *page);

void watch_page_destroy(watch_page *page); /* takes NULL */

/* Prints anybody's text into HTML, where it is safe as content and as a quoted attribute. */
void watch_print_escaped(FILE *stream, const char *text);

#endif
