/* Foretells when a count will reach its total, from its rate over the latter part of its life. */
#ifndef WEIR_SCHEDULER_PACE_H
#define WEIR_SCHEDULER_PACE_H

struct milestone {
    double time, done;
};

struct pace {
    struct milestone first, last;
    struct milestone base, next_base; /* the rate is taken from `base` to `last` */
    double longest_gap;               /* between two rises of the count */
};

struct pace pace_start(struct milestone first);

/* A count that has not risen is ignored. */
void pace_note(struct pace *pace, struct milestone now);

/* A count that has stood still for longer than ever before is taken to have slowed down. */
double pace_rate(const struct pace *pace, double now);

/* The time at which it reaches `total`, or a negative one if there is no telling. */
double pace_finish(const struct pace *pace, double total, double now);

#endif
