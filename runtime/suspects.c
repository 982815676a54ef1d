/* Words the launches that may have faulted, grouped by filter. */
#include "runtime/suspects.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAMED = 8
};

struct group {
    const char *filter;
    int64_t first, last;
};

static char *append_group(char *text, struct group group)
{
    char *blocks = group.first == group.last
                       ? weir_format("block %" PRId64, group.first)
                       : weir_format("blocks %" PRId64 " to %" PRId64, group.first, group.last);
    char *longer = weir_format("%s%s '%s', %s", text ? text : "", text ? ", or" : "filter",
                               group.filter, blocks);
    free(blocks);
    free(text);
    return longer;
}

char *suspects_describe(const struct suspects *suspects)
{
    struct group *groups = NULL;
    int64_t count = 0;
    int64_t oldest = weir_max(suspects->cleared, suspects->launched - MOST_SUSPECTS);
    for (int64_t launch = oldest; launch < suspects->launched; launch++) {
        struct suspect suspect = suspects->ring[launch % MOST_SUSPECTS];
        int64_t g = 0;
        while (g < count && strcmp(groups[g].filter, suspect.filter) != 0)
            g++;
        if (g == count)
            *WEIR_APPEND(groups, count) =
                (struct group){suspect.filter, suspect.block, suspect.block};
        groups[g].first = weir_min(groups[g].first, suspect.block);
        groups[g].last = weir_max(groups[g].last, suspect.block);
    }
    char *text = NULL;
    for (int64_t g = 0; g < weir_min(count, MOST_NAMED); g++)
        text = append_group(text, groups[g]);
    free(groups);
    if (count <= MOST_NAMED)
        return text;
    char *longer = weir_format("%s, or %" PRId64 " more", text, count - MOST_NAMED);
    free(text);
    return longer;
}
