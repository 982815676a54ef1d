/* A matrix in Weir's store. */
#ifndef WEIR_FILTERS_IO_MATRIX_STORE_H
#define WEIR_FILTERS_IO_MATRIX_STORE_H

#include <weir/matrix.h>

/* Collective. Reads the facts, and the tile table too unless `matrix` is NULL. */
weir_status matrix_store_read(weir_session *session, const char *path, weir_matrix_facts *facts,
                              weir_matrix **matrix);

#endif
