/* Filters that bring arrays and text into a graph and take them out. Each is known to graph files
 * by the name in quotes. Every rank must see a path as the same file. */
#ifndef WEIR_IO_H
#define WEIR_IO_H

#include <weir/dataset.h>
#include <weir/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

/* "read": an HDF5 dataset or a .npy file, known by its contents, or a raw file if `type` is set.
 * A zero or NULL field takes its default. */
typedef struct weir_read_params {
    const char *path;
    const char *dataset; /* HDF5; by default the only one */
    int row_axes;        /* the leading axes that fold into the rows; by default 1 */

    weir_type type;
    const char *shape; /* such as "1000x3", or "-1x3" for as many rows as the file holds */
    int64_t offset;
    bool big_endian;
} weir_read_params;

extern const weir_filter weir_read_filter;

/* "write": HDF5 (.h5, .hdf5), .npy or raw (.raw, .bin), by the extension. The file appears once the
 * graph has run. Other datasets of an existing HDF5 file are kept. */
typedef struct weir_write_params {
    const char *path;
    const char *dataset; /* HDF5; by default "data" */
    const char *shape;   /* as for reading; by default the stream's */
} weir_write_params;

extern const weir_filter weir_write_filter;

/* Collective. Runs "read" alone and returns a new reference. Contiguous data in the machine's own
 * format stays in its file until it is needed; any other is decoded now, and may spill. */
weir_status weir_array_open(weir_session *session, const weir_read_params *params,
                            weir_stream **array);

/* Whether it is a .npy file, or an HDF5 file other than a store. */
bool weir_array_recognise(weir_file *file);

/* Collective. Visits each array of such a file, from its headers. That of .npy has no name. */
weir_status weir_array_survey(weir_session *session, weir_file *file, weir_dataset_visitor *visitor,
                              void *context);

/* Collective. Runs "write" alone. */
weir_status weir_array_save(weir_session *session, weir_stream *array,
                            const weir_write_params *params);

/* "read_text": bytes, in blocks of whole lines. A pipe, "-" for standard input, or a gzip file is
 * read in order on rank 0; any other file is read in parallel. */
typedef struct weir_read_text_params {
    const char *path;
    bool words;      /* a block may end at any white space, so lines may have any length */
    int64_t longest; /* the most bytes of a line or word; by default 64 KiB, or half a block */
} weir_read_text_params;

extern const weir_filter weir_read_text_filter;

/* "write_text": a stream of bytes as it is. */
typedef struct weir_write_text_params {
    const char *path;
} weir_write_text_params;

extern const weir_filter weir_write_text_filter;

/* "format": each row as a line of numbers that read back exactly. */
typedef struct weir_format_params {
    const char *separator; /* by default a comma */
} weir_format_params;

extern const weir_filter weir_format_filter;

/* A copy, to release with free(), in which each byte that is not valid UTF-8 is U+FFFD. Safe on
 * any thread. */
char *weir_valid_text(const char *text);

#ifdef __cplusplus
}
#endif

#endif
