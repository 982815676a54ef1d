/* The steps of every command that writes a matrix, whatever the matrix comes from. */
#ifndef APPS_MATRIX_OUTPUT_H
#define APPS_MATRIX_OUTPUT_H

#include "apps/command.h"

#include <weir/matrix.h>

#define APP_MATRIX_OUTPUT_HELP "the file to write: a store (.h5) or Matrix Market text (.mtx)"

typedef weir_status app_matrix_source(const app_job *job, weir_matrix **matrix);

/* Collective. Writes the source's matrix in the format that the suffix of `path` names, and
 * describes it in the job's result. A bad path is refused before the source is called. */
weir_status app_matrix_output(app_job *job, app_matrix_source *source, const char *path);

#endif
