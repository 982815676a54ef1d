/* The report's timeline: tracks summed into a fixed number of columns, so that its size does not
 * depend on the run's length. */
#ifndef WEIR_FILTERS_WATCH_TIMELINE_H
#define WEIR_FILTERS_WATCH_TIMELINE_H

#include "filters/io/watch/account.h"

#include <stdio.h>

enum {
    WATCH_COLOURS = 8 /* for filters; one more stands for the rest */
};

typedef struct watch_timeline watch_timeline;

watch_timeline *watch_timeline_create(const weir_resources *resources, double seconds);
void watch_timeline_destroy(watch_timeline *timeline); /* takes NULL */

/* Takes the rank that was just accounted for. Of many, it keeps the first few and the slowest. */
void watch_timeline_add(watch_timeline *timeline, watch_accounts *accounts,
                        const weir_record *record);

/* `colours` has one for each filter of the accounts. */
void watch_timeline_print(const watch_timeline *timeline, const watch_accounts *accounts,
                          const int *colours, FILE *stream);

#endif
