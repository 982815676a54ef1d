/* The filter's function that a thread is in, for the handler of a crash to name. */
#ifndef WEIR_RUNTIME_SUSPECT_H
#define WEIR_RUNTIME_SUSPECT_H

#include <weir/filter.h>

struct suspect {
    const weir_filter *filter; /* NULL outside filters */
    const char *name;          /* of its use, or NULL */
    const char *place;         /* "block", or the like */
    int64_t index;             /* of that, or -1 */
    int rank;
};

extern _Thread_local struct suspect suspect;

#endif
