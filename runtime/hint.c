/* Nearness of names by edit distance, where swapping two neighbours counts as one edit and
 * letter case as none. */
#include <weir/hint.h>

#include <weir/support.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool same_letter(const char *one, const char *other)
{
    return strncasecmp(one, other, 1) == 0;
}

static int edit_distance(const char *from, const char *to)
{
    int64_t rows = (int64_t)strlen(from) + 1;
    int64_t cols = (int64_t)strlen(to) + 1;
    int64_t *table = weir_allocate(rows * cols, sizeof *table);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t col = 0; col < cols; col++) {
            int64_t *cell = &table[row * cols + col];
            if (row == 0 || col == 0) {
                *cell = row + col;
                continue;
            }
            *cell = weir_min(weir_min(cell[-1], cell[-cols]) + 1,
                             cell[-cols - 1] + !same_letter(&from[row - 1], &to[col - 1]));
            if (row > 1 && col > 1 && same_letter(&from[row - 1], &to[col - 2]) &&
                same_letter(&from[row - 2], &to[col - 1]))
                *cell = weir_min(*cell, cell[-2 * cols - 2] + 1);
        }
    }
    int distance = (int)table[rows * cols - 1];
    free(table);
    return distance;
}

static void list_name(weir_hint *hint, const char *name)
{
    size_t used = strlen(hint->known);
    bool overflowed = hint->offered > 0 && used == 0;
    if (overflowed || used + strlen(", ") + strlen(name) >= sizeof hint->known)
        hint->known[0] = '\0';
    else
        stpcpy(stpcpy(hint->known + used, used ? ", " : ""), name);
    hint->offered++;
}

void weir_hint_offer(weir_hint *hint, const char *name)
{
    list_name(hint, name);
    if (strnlen(hint->typed, WEIR_HINT_BYTES) == WEIR_HINT_BYTES || strlen(name) >= WEIR_HINT_BYTES)
        return;

    const char *typed = hint->typed + strspn(hint->typed, "-");
    const char *known = name + strspn(name, "-");
    bool abbreviated = strlen(typed) >= 3 && strncasecmp(known, typed, strlen(typed)) == 0;
    int distance = edit_distance(typed, known);
    if (abbreviated && distance > 1)
        distance = 1;

    /* One slip in three letters: further off, a suggestion would mislead. */
    bool close = distance <= (int)strlen(known) / 3;
    if (close && (!hint->nearest[0] || distance < hint->distance)) {
        stpcpy(hint->nearest, name);
        hint->distance = distance;
    }
}

void weir_hint_offer_choices(weir_hint *hint, const char *choices)
{
    char *words = weir_format("%s", choices);
    char *rest = NULL;
    for (char *word = strtok_r(words, "|", &rest); word; word = strtok_r(NULL, "|", &rest))
        weir_hint_offer(hint, word);
    free(words);
}

weir_advice weir_hint_advice(const weir_hint *hint, const char *otherwise)
{
    weir_advice advice;
    if (hint->nearest[0])
        snprintf(advice.text, sizeof advice.text, "did you mean '%s'?", hint->nearest);
    else if (hint->known[0])
        snprintf(advice.text, sizeof advice.text, "use %s%s", hint->offered > 1 ? "one of " : "",
                 hint->known);
    else
        snprintf(advice.text, sizeof advice.text, "%s", otherwise);
    return advice;
}
