/* Finds the known name that a mistyped one was probably meant to be. */
#ifndef APPS_HINT_H
#define APPS_HINT_H

/* Start with only `typed` set. */
typedef struct app_hint {
    const char *typed;
    const char *nearest; /* NULL while no name has come close enough */
    int distance;
} app_hint;

/* The hint borrows `name` if it is the nearest so far. */
void app_hint_offer(app_hint *hint, const char *name);

#endif
