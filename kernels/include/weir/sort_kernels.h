/* Sorting rows by a key, and cutting them into ranges of keys. Nothing here allocates, and
 * everything is safe on any thread. A call takes at most WEIR_SORT_MOST_ROWS rows.
 *
 * The order is NumPy's: the two zeros are equal, and all NaNs are equal and come last, also when
 * descending. Rows with equal keys keep their order, and every row keeps its bits. */
#ifndef WEIR_SORT_KERNELS_H
#define WEIR_SORT_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_SORT_MOST_ROWS = 1 << 30,
    WEIR_SORT_MOST_WAYS = 2048,
};

typedef enum weir_key_kind {
    WEIR_KEY_UNSIGNED,
    WEIR_KEY_SIGNED,
    WEIR_KEY_FLOAT,
} weir_key_kind;

/* Rows are adjacent and aligned to their samples, of which one is the key. */
typedef struct weir_sort_order {
    weir_key_kind kind;
    int sample_bytes; /* 1, 2, 4 or 8 */
    int64_t cols;
    int64_t key_col;
    bool descending;
} weir_sort_order;

/* A row's key as a number that ascends in the order. */
uint64_t weir_sort_key(const weir_sort_order *order, const void *row);

typedef struct weir_sort {
    weir_sort_order order;
    int64_t rows;
    const void *in;
    void *out;     /* may be `in` if there is one column */
    void *scratch; /* aligned to 8 bytes */
} weir_sort;

int64_t weir_kernel_sort_scratch(const weir_sort_order *order, int64_t rows);
int64_t weir_kernel_sort_gpu_scratch(int64_t rows);

/* With a NULL `stream` it runs on the calling thread. With a cudaStream_t it is launched there, on
 * device pointers, and returns false if CUB refuses. */
bool weir_kernel_sort(const weir_sort *sort, void *stream);

/* The first row of a range. Positions break ties, so a range may end among equal keys. */
typedef struct weir_splitter {
    uint64_t key;
    int64_t position;
} weir_splitter;

/* Rows, whose positions count from `first_position`, and the `ways` ranges to cut them into. */
typedef struct weir_split {
    weir_sort_order order;
    int64_t rows;
    int64_t first_position;
    const void *in;
    int64_t ways;                   /* at most WEIR_SORT_MOST_WAYS */
    const weir_splitter *splitters; /* ascending; of each range but the first */
    void *scratch;                  /* aligned to 8 bytes */
} weir_split;

int64_t weir_kernel_split_scratch(int64_t rows);

/* Finds each row's range, which it keeps in the scratch, and sets the rows of each range. */
void weir_kernel_classify(const weir_split *split, int64_t *counts);

/* Then copies the rows to `out`, range after range, keeping their order within each. */
void weir_kernel_scatter(const weir_split *split, const int64_t *counts, void *out);

#ifdef __cplusplus
}
#endif

#endif
