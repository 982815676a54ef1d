/* Keeps the plans that ran lately. Every rank keeps the same ones, because planning is collective.
 */
#include "scheduler/plan.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PLANS = 512
};

static struct plan *remove_plan(struct plan_cache *cache, int64_t place)
{
    struct plan *plan = cache->plans[place];
    cache->count--;
    cache->bytes -= plan->bytes;
    memmove(&cache->plans[place], &cache->plans[place + 1],
            (size_t)(cache->count - place) * sizeof(void *));
    return plan;
}

struct plan *plan_cache_take(struct plan_cache *cache, uint64_t hash)
{
    for (int64_t place = cache->count - 1; place >= 0; place--)
        if (cache->plans[place]->hash == hash)
            return remove_plan(cache, place);
    return NULL;
}

void plan_cache_put(struct plan_cache *cache, struct plan *plan)
{
    if (plan->bytes > PLAN_CACHE_BYTES) {
        plan_destroy(plan);
        return;
    }
    if (!cache->plans)
        cache->plans = weir_allocate(MOST_PLANS, sizeof(void *));
    while (cache->count == MOST_PLANS || cache->bytes + plan->bytes > PLAN_CACHE_BYTES)
        plan_destroy(remove_plan(cache, 0));
    cache->plans[cache->count++] = plan;
    cache->bytes += plan->bytes;
}

void plan_cache_destroy(struct plan_cache *cache)
{
    for (int64_t place = 0; place < cache->count; place++)
        plan_destroy(cache->plans[place]);
    free(cache->plans);
}
