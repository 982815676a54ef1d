/* Names what held a job back, and what to try. */
#ifndef WEIR_FILTERS_WATCH_VERDICT_H
#define WEIR_FILTERS_WATCH_VERDICT_H

#include "filters/io/watch/account.h"

/* What is known of a job once all its ranks are accounted for. */
typedef struct watch_job {
    const weir_resources *resources;
    const weir_recording *recording;
    const watch_accounts *accounts;
} watch_job;

/* Plain text. The caller frees the sentence and the advice. */
typedef struct watch_verdict {
    const char *kind; /* one word, for scripts */
    char *sentence;
    char *advice;
} watch_verdict;

watch_verdict watch_judge(const watch_job *job);

#endif
