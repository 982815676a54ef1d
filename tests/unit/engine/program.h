/* A random program of toy filters, and what a sequential interpreter makes of it. */
#ifndef WEIR_TESTS_PROGRAM_H
#define WEIR_TESTS_PROGRAM_H

#include "tests/unit/engine/toy_filters.h"

/* A whole stream in plain memory. */
struct table {
    int64_t rows, cols;
    uint64_t *values;
};

/* Computes the outputs of a toy with plain loops. `cut` is the layout of the first input. */
void interpret(const weir_filter *filter, const struct toy *toy, const struct table *inputs,
               const weir_layout *cut, struct table *outputs);

/* Generates the program of a seed and runs it on the session and on the interpreter, comparing
 * every stream that it keeps. The same seed gives the same program for one rank count. Returns the
 * engine's failure, if it had one. */
weir_status run_program(weir_session *session, uint64_t seed);

#endif
