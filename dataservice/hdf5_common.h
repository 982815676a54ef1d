/* What reading and writing stores share of HDF5. Only rank 0's driver calls it. */
#ifndef WEIR_DATASERVICE_HDF5_COMMON_H
#define WEIR_DATASERVICE_HDF5_COMMON_H

#include <weir/store.h>

#include <hdf5.h>

#define KIND_ATTRIBUTE "weir_kind"
#define VERSION_ATTRIBUTE "weir_format_version"
#define CHECKSUM_ATTRIBUTE "xxh3"

/* Settings for opening or creating a store; the caller closes them. */
hid_t hdf5_file_access(void);

hid_t hdf5_type(weir_type type);

/* Closes an identifier of any kind, unless it is the mark of a failure. */
void hdf5_close(hid_t identifier);

static inline int64_t dataset_bytes(const weir_dataset *dataset)
{
    return dataset->rows * weir_max(dataset->cols, 1) * weir_type_bytes(dataset->type);
}

#endif
