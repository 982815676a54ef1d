/* Writes a matrix in the format that a suffix names. The file gets its name only once it is whole,
 * so it may replace the one that the matrix is read from. */
#include "apps/matrix_output.h"

#include "apps/path.h"

typedef weir_status matrix_writer(weir_matrix *matrix, weir_output *output);

static matrix_writer *find_writer(const char *path)
{
    if (app_path_has_suffix(path, ".h5"))
        return weir_matrix_write_store;
    if (app_path_has_suffix(path, ".mtx"))
        return weir_matrix_write_market;
    return NULL;
}

weir_status app_matrix_output(app_job *job, app_matrix_source *source, const char *path)
{
    matrix_writer *write_matrix = find_writer(path);
    if (!write_matrix)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the suffix names no format that Weir writes; use .h5 for a store or "
                         ".mtx for Matrix Market",
                         path);

    weir_output *output = NULL;
    weir_matrix *matrix = NULL;
    weir_status status = weir_output_create(job->session, path, &output);
    if (!status)
        status = source(job, &matrix);
    if (!status)
        status = write_matrix(matrix, output);
    if (!status)
        status = weir_output_commit(output);
    if (!status) {
        const weir_matrix_facts *facts = weir_matrix_describe(matrix);
        app_result_text(job->result, "output", path);
        app_result_integer(job->result, "rows", facts->rows);
        app_result_integer(job->result, "nonzeros", facts->nonzeros);
        app_result_integer(job->result, "stored_bytes", facts->stored_bytes);
    }
    weir_matrix_destroy(matrix);
    weir_output_destroy(output);
    return status;
}
