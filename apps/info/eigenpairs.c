/* Reads the tables of a store of eigenpairs, each of which has one row for each vector. */
#include "apps/info/eigenpairs.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    KNOWN_VERSION = 1
};

static const char *store_path(const weir_store *store)
{
    return weir_file_path(weir_store_file(store));
}

/* The caller frees `*data`, on failure too. */
static weir_status read_table(weir_store *store, weir_dataset table, int64_t pairs, void **data)
{
    weir_status status = weir_store_find(store, &table);
    if (status)
        return status;
    if (table.rows != pairs || table.cols != 0)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the store is damaged: /%s does not match its %" PRId64 " vectors",
                         store_path(store), table.name, pairs);
    *data = weir_allocate(pairs, (size_t)weir_type_bytes(table.type));
    return weir_store_read(store, &table, *data);
}

static weir_status add_reals(weir_store *store, const char *name, int64_t pairs, json_t *result)
{
    void *values = NULL;
    weir_status status = read_table(store, (weir_dataset){name, WEIR_F64}, pairs, &values);
    if (!status)
        app_result_reals(result, name, values, pairs);
    free(values);
    return status;
}

static weir_status add_marks(weir_store *store, int64_t pairs, json_t *result)
{
    void *marks = NULL;
    weir_status status = read_table(store, (weir_dataset){"converged", WEIR_U8}, pairs, &marks);
    if (!status) {
        bool *flags = weir_allocate(pairs, sizeof *flags);
        for (int64_t i = 0; i < pairs; i++)
            flags[i] = ((const uint8_t *)marks)[i] != 0;
        app_result_flags(result, "pair_converged", flags, pairs);
        free(flags);
    }
    free(marks);
    return status;
}

weir_status app_info_eigenpairs(weir_store *store, json_t *result)
{
    if (weir_store_version(store) != KNOWN_VERSION)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: eigenpairs of format version %d; this Weir reads version %d",
                         store_path(store), weir_store_version(store), KNOWN_VERSION);
    weir_dataset vectors = {"eigenvectors", WEIR_F64};
    weir_status status = weir_store_find(store, &vectors);
    if (status)
        return status;

    app_result_text(result, "kind", weir_store_kind(store));
    app_result_integer(result, "rows", vectors.rows);
    app_result_integer(result, "pairs", vectors.cols);
    status = add_reals(store, "eigenvalues", vectors.cols, result);
    if (!status)
        status = add_reals(store, "residuals", vectors.cols, result);
    if (!status)
        status = add_marks(store, vectors.cols, result);
    return status;
}
