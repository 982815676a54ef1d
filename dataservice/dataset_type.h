/* HDF5's datatypes as Weir's sample types. */
#ifndef WEIR_DATASERVICE_DATASET_TYPE_H
#define WEIR_DATASERVICE_DATASET_TYPE_H

#include <weir/dataset.h>

#include <hdf5.h>

typedef struct dataset_type {
    weir_encoding encoding;
    bool is_plain;       /* the stored bytes are in that encoding; otherwise HDF5 must convert */
    const char *refusal; /* what the samples are, if no type holds them */
} dataset_type;

dataset_type dataset_type_of(hid_t type);

#endif
