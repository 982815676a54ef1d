/* The datasets of an HDF5 file, for choosing one and for messages. */
#ifndef WEIR_DATASERVICE_DATASET_LIST_H
#define WEIR_DATASERVICE_DATASET_LIST_H

#include <weir/support.h>

#include <hdf5.h>

typedef struct dataset_list {
    int64_t count;
    char *first;     /* for the caller to free; NULL if there is none */
    char names[512]; /* as many as fit, or "no datasets" */
    bool is_damaged; /* the walk failed */
} dataset_list;

/* Soft and external links count only in a file that has no dataset of its own. */
dataset_list dataset_list_of(hid_t file);

/* The same, and shows each open dataset to `visitor`, with its name below the root. */
typedef void dataset_visitor(void *context, hid_t dataset, const char *name);
dataset_list dataset_list_visit(hid_t file, dataset_visitor *visitor, void *context);

#endif
