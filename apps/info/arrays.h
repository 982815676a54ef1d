/* What weir info says of a .npy file, or of an HDF5 file that is not a store. */
#ifndef APPS_INFO_ARRAYS_H
#define APPS_INFO_ARRAYS_H

#include "apps/command.h"

/* Collective. Adds "kind", "format" and the list "datasets" to the job's result. */
weir_status app_info_arrays(app_job *job, weir_file *file);

/* Prints a result that has that list. */
void app_info_print_arrays(json_t *result);

#endif
