/* The header of NumPy's .npy files, versions 1 to 3. */
#ifndef WEIR_FILTERS_IO_ARRAY_NPY_H
#define WEIR_FILTERS_IO_ARRAY_NPY_H

#include "filters/io/array/source.h"

#define NPY_MAGIC "\223NUMPY"

enum {
    NPY_HEADER_BYTES = 4096 /* as written: any shape fits, and the samples start on a page */
};

/* Sets the source's encoding, grid, offset and order from its file. */
weir_status npy_read_header(array_source *source);

weir_status npy_write_header(weir_output *output, weir_type type, const weir_grid *grid);

#endif
