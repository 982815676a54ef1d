/* Nearness of names by edit distance, where swapping two neighbours counts as one edit. */
#include "apps/hint.h"

#include <weir/support.h>

#include <stdlib.h>
#include <string.h>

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
                             cell[-cols - 1] + (from[row - 1] != to[col - 1]));
            if (row > 1 && col > 1 && from[row - 1] == to[col - 2] && from[row - 2] == to[col - 1])
                *cell = weir_min(*cell, cell[-2 * cols - 2] + 1);
        }
    }
    int distance = (int)table[rows * cols - 1];
    free(table);
    return distance;
}

void app_hint_offer(app_hint *hint, const char *name)
{
    const char *typed = hint->typed + strspn(hint->typed, "-");
    const char *known = name + strspn(name, "-");
    bool abbreviated = strlen(typed) >= 3 && strncmp(known, typed, strlen(typed)) == 0;
    int distance = abbreviated ? 1 : edit_distance(typed, known);

    /* One slip in three letters: further off, a suggestion would mislead. */
    bool close = distance <= (int)strlen(known) / 3;
    if (close && (!hint->nearest || distance < hint->distance)) {
        hint->nearest = name;
        hint->distance = distance;
    }
}
