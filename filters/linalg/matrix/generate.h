/* Builds a matrix whose rows can be computed, each range of them by itself. */
#ifndef WEIR_FILTERS_MATRIX_GENERATE_H
#define WEIR_FILTERS_MATRIX_GENERATE_H

#include <weir/matrix.h>

typedef struct matrix_generator {
    const char *name;
    int64_t rows;
    int64_t row_entries; /* the most in one row; at most 1024 */
    const void *model;

    /* Writes the nonzeros of those rows, sorted, and returns their number. Runs on any worker. */
    int64_t (*fill)(const void *model, weir_region rows, weir_entry *entries);
} matrix_generator;

/* Collective. */
weir_status matrix_generate(weir_session *session, const matrix_generator *generator,
                            weir_matrix **matrix);

#endif
