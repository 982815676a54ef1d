/* The base moves up whenever the count's age has doubled, so the rate forgets a slow or fast start
 * and still averages over at least half of the time so far. */
#include "scheduler/pace.h"

#include <math.h>

struct pace pace_start(struct milestone first)
{
    return (struct pace){first, first, first, first, 0};
}

void pace_note(struct pace *pace, struct milestone now)
{
    if (!(now.done > pace->last.done))
        return;
    pace->longest_gap = fmax(pace->longest_gap, now.time - pace->last.time);
    pace->last = now;
    if (now.time - pace->first.time >= 2 * (pace->next_base.time - pace->first.time)) {
        pace->base = pace->next_base;
        pace->next_base = now;
    }
}

static double reckoned_time(const struct pace *pace, double now)
{
    return fmax(pace->last.time, now - pace->longest_gap);
}

double pace_rate(const struct pace *pace, double now)
{
    double seconds = reckoned_time(pace, now) - pace->base.time;
    return seconds > 0 ? (pace->last.done - pace->base.done) / seconds : 0;
}

double pace_finish(const struct pace *pace, double total, double now)
{
    double rate = pace_rate(pace, now);
    if (!(rate > 0) || total < pace->last.done)
        return -1;
    return reckoned_time(pace, now) + (total - pace->last.done) / rate;
}
