/* Names the filter that crashes, or that ends the process. */
#ifndef WEIR_SCHEDULER_CRASH_H
#define WEIR_SCHEDULER_CRASH_H

#include <stdint.h>

/* The call that a thread is in. */
struct suspect {
    const char *filter; /* NULL outside filters */
    const char *name;   /* of its node */
    const char *unit;   /* "block", or what else `index` counts */
    int64_t index;
    int rank;
    void (*crashed)(void);
};

extern _Thread_local struct suspect crash_suspect;

/* Every thread that calls filters brackets its work with these; they nest. Outside the brackets of
 * all threads, the process has its own signal handlers back. */
void crash_watch(void);
void crash_unwatch(void);

#endif
