/* Tells a matrix file's format from its first bytes, and hands it to that format's reader. */
#include "filters/io/market.h"
#include "filters/io/matrix_store.h"

static weir_status read_matrix(weir_session *session, const char *path, weir_matrix_facts *facts,
                               weir_matrix **matrix)
{
    weir_file *file = NULL;
    weir_status status = weir_file_open(session, path, WEIR_READ_ONCE, &file);
    if (status)
        return status;
    if (weir_store_recognise(file))
        status = matrix_store_read(session, path, facts, matrix);
    else
        status = market_read(session, file, facts, matrix);
    weir_file_release(file);
    return status;
}

weir_status weir_matrix_probe(weir_session *session, const char *path, weir_matrix_facts *facts)
{
    return read_matrix(session, path, facts, NULL);
}

weir_status weir_matrix_open(weir_session *session, const char *path, weir_matrix **matrix)
{
    weir_matrix_facts facts;
    *matrix = NULL;
    return read_matrix(session, path, &facts, matrix);
}
