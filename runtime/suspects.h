/* A GPU reports a faulty kernel only at some later call. These are the launches that can be to
 * blame: those since the last point of the queue that is known to have been reached. */
#ifndef WEIR_RUNTIME_SUSPECTS_H
#define WEIR_RUNTIME_SUSPECTS_H

#include <weir/support.h>

enum {
    MOST_SUSPECTS = 2048 /* more than a queue holds */
};

struct suspects {
    struct suspect {
        const char *filter;
        int64_t block;
    } ring[MOST_SUSPECTS];
    int64_t launched; /* so far */
    int64_t cleared;  /* this many of the first have ended well */
};

static inline void suspects_add(struct suspects *suspects, const char *filter, int64_t block)
{
    suspects->ring[suspects->launched++ % MOST_SUSPECTS] = (struct suspect){filter, block};
}

static inline void suspects_clear(struct suspects *suspects, int64_t launched)
{
    suspects->cleared = weir_max(suspects->cleared, launched);
}

/* "filter 'a', block 3" or "filter 'a', blocks 3 to 7, or 'b', block 4", for the caller to free.
 * NULL if there are none. */
char *suspects_describe(const struct suspects *suspects);

#endif
