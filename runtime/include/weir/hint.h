/* Finds the known name that a mistyped one was probably meant to be. */
#ifndef WEIR_HINT_H
#define WEIR_HINT_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_HINT_BYTES = 256
};

/* Start with only `typed` set, and offer it each known name. */
typedef struct weir_hint {
    const char *typed;
    char nearest[WEIR_HINT_BYTES]; /* empty while no name has come close enough */
    int distance;
    char known[WEIR_HINT_BYTES]; /* the names, joined by commas, while they fit */
    int offered;
} weir_hint;

void weir_hint_offer(weir_hint *hint, const char *name);

/* Offers each of the words that are joined by '|'. */
void weir_hint_offer_choices(weir_hint *hint, const char *choices);

/* The end of a message: "did you mean 'x'?", or else "use one of a, b, c", or `otherwise` when the
 * names are none or too many. Use as `weir_hint_advice(&hint, "...").text`. */
typedef struct weir_advice {
    char text[WEIR_HINT_BYTES + 32];
} weir_advice;
weir_advice weir_hint_advice(const weir_hint *hint, const char *otherwise);

#ifdef __cplusplus
}
#endif

#endif
