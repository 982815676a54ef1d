/* A real symmetric sparse matrix, held as packed tiles in a store or in the engine's blocks.
 * The functions that return a status are collective. */
#ifndef WEIR_MATRIX_H
#define WEIR_MATRIX_H

#include <weir/engine.h>
#include <weir/tiles.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_MATRIX_MAX_ROWS ((int64_t)INT32_MAX)

typedef struct weir_matrix weir_matrix;

typedef struct weir_matrix_facts {
    const char *format; /* static text, such as "Matrix Market" */
    int64_t rows;
    int64_t nonzeros;     /* of both triangles; from a text file's header, an upper limit */
    int64_t stored_bytes; /* as tiles; 0 from a text file's header */
    double largest;       /* the largest magnitude of an entry; 0 from a text file's header */
    double typical;       /* about the geometric mean of the nonzeros' magnitudes; 0 likewise */
    int64_t least_memory; /* the usable budget that opening it needs */
} weir_matrix_facts;

/* Reads only the header of a store or a Matrix Market file, plain or gzip, whatever its name. */
weir_status weir_matrix_probe(weir_session *session, const char *path, weir_matrix_facts *facts);

/* Opens such a file. A store is read on demand. Text is parsed, checked and packed now. */
weir_status weir_matrix_open(weir_session *session, const char *path, weir_matrix **matrix);

/* The 7-point Laplacian on a grid with Dirichlet borders. */
weir_status weir_matrix_laplace(weir_session *session, const int64_t size[3], weir_matrix **matrix);

/* The periodic spin-1/2 Heisenberg ring, in the sector with sites / 2 spins up. */
weir_status weir_matrix_heisenberg(weir_session *session, int sites, weir_matrix **matrix);

/* Fill a fresh output, which the caller commits: as a store, or as Matrix Market text. */
weir_status weir_matrix_write_store(weir_matrix *matrix, weir_output *output);
weir_status weir_matrix_write_market(weir_matrix *matrix, weir_output *output);

void weir_matrix_destroy(weir_matrix *matrix); /* takes NULL */

const weir_matrix_facts *weir_matrix_describe(const weir_matrix *matrix);

/* Where it came from, for messages. */
const char *weir_matrix_name(const weir_matrix *matrix);

/* The tile table, in stored order; the same on all ranks. */
const weir_tile *weir_matrix_tiles(const weir_matrix *matrix, int64_t *count);

/* Groups tiles into a new array of bytes (WEIR_U8, one column) that outlives the matrix. Block i of
 * `layout` is the tiles numbered `chosen[first[i]]` up to `chosen[first[i + 1] - 1]`, end to end,
 * and may be empty. A store's blocks are read on demand; others are copied now. */
weir_status weir_matrix_group(weir_matrix *matrix, weir_layout *layout, const int64_t *chosen,
                              const int64_t *first, weir_stream **blocks);

#ifdef __cplusplus
}
#endif

#endif
