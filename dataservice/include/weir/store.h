/* Weir's store: an ordinary HDF5 file of contiguous datasets, with a kind and a format version.
 * Rank 0 alone calls HDF5, to lay datasets out and to find them. Bulk data moves by positioned
 * reads and writes on all ranks. */
#ifndef WEIR_STORE_H
#define WEIR_STORE_H

#include <weir/file.h>
#include <weir/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_dataset {
    const char *name;
    weir_type type;
    int64_t rows;
    int64_t cols; /* 0 for a dataset of one dimension */

    /* A table: written from rank 0's copy, with a checksum. NULL for bulk data. */
    const void *table;

    /* Set for bulk data: where its rows start in the file, a multiple of 4096. */
    int64_t offset;
} weir_dataset;

/* Collective. Makes a fresh output a store that holds these datasets. The caller then fills the
 * bulk ones with weir_output_write and commits. */
weir_status weir_store_lay_out(weir_output *output, const char *kind, int version,
                               weir_dataset *datasets, int count);

typedef struct weir_store weir_store;

/* Whether the file starts as HDF5 does. */
bool weir_store_recognise(weir_file *file);

/* Collective. Opens a store. Its kind and version are for the caller to judge. */
weir_status weir_store_open(weir_session *session, const char *path, weir_store **opened);
void weir_store_close(weir_store *store); /* takes NULL */

const char *weir_store_kind(const weir_store *store);
int weir_store_version(const weir_store *store);

/* The store's file, open as WEIR_READ_OFTEN; borrowed. */
weir_file *weir_store_file(const weir_store *store);

/* Collective. Given a dataset's name and type, sets its rows, cols and offset. */
weir_status weir_store_find(weir_store *store, weir_dataset *dataset);

/* Collective. Reads a table that was found into `data` on every rank, and tests its checksum. */
weir_status weir_store_read(weir_store *store, const weir_dataset *dataset, void *data);

#ifdef __cplusplus
}
#endif

#endif
