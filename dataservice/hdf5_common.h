/* What stores and datasets share of HDF5. While a graph runs, call it only under the lock. */
#ifndef WEIR_DATASERVICE_HDF5_COMMON_H
#define WEIR_DATASERVICE_HDF5_COMMON_H

#include <weir/store.h>

#include <hdf5.h>

#define KIND_ATTRIBUTE "weir_kind"
#define VERSION_ATTRIBUTE "weir_format_version"
#define CHECKSUM_ATTRIBUTE "xxh3"

/* Settings for opening or creating a store; the caller closes them. */
hid_t hdf5_file_access(void);

/* The same for a file of any origin, with small caches. */
hid_t hdf5_foreign_access(void);

/* HDF5's deepest reason for the failure of its latest call. */
typedef struct hdf5_reason {
    char text[160];
} hdf5_reason;
hdf5_reason hdf5_last_reason(void);

/* Fails if the file that HDF5 has just refused for this reason is open for writing elsewhere. */
weir_status hdf5_check_closed(const char *path, const char *reason);

hid_t hdf5_type(weir_type type);

bool hdf5_has_signature(weir_file *file, int64_t offset);

/* A dataset that has its space in the file, unwritten, and no name yet. */
hid_t hdf5_create_contiguous(hid_t file, weir_type type, int axes, const hsize_t *sizes);

/* Closes an identifier of any kind, unless it is the mark of a failure. */
void hdf5_close(hid_t identifier);

static inline int64_t dataset_bytes(const weir_dataset *dataset)
{
    return dataset->rows * weir_max(dataset->cols, 1) * weir_type_bytes(dataset->type);
}

#endif
