/* An array in a file, whatever its format, and the ways of reading one that is not a plain span. */
#ifndef WEIR_FILTERS_IO_ARRAY_SOURCE_H
#define WEIR_FILTERS_IO_ARRAY_SOURCE_H

#include "filters/io/array/grid.h"

typedef struct array_source {
    weir_session *session;
    weir_file *file;
    weir_encoding encoding;
    weir_grid grid;
    int64_t offset; /* where the samples lie end to end, or -1 */
    bool is_fortran;
    weir_dataset_reader *dataset; /* or NULL */
    int64_t charged;              /* to the budget, for HDF5's buffers */
} array_source;

static inline int64_t source_sample_bytes(const array_source *source)
{
    return weir_type_bytes(source->encoding.type);
}

/* Fills blocks on the workers, a box at a time. The samples stay in the source's encoding. */
typedef struct box_reader {
    weir_status (*read)(const array_source *source, box_data box, void *scratch);
    int64_t scratch_bytes;
    int64_t library_bytes;

    /* Blocks that split a box of this size read some bytes more than once. */
    weir_grid unit;
} box_reader;

weir_status chunk_reader_create(const array_source *source, box_reader *reader);
box_reader fortran_reader_create(const array_source *source);

#endif
