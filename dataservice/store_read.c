/* Opens a store and finds its datasets. Rank 0 asks HDF5 and tells the others. */
#include "dataservice/hdf5_common.h"

#include <weir/collective.h>

#include <stdlib.h>

struct identity {
    char kind[64];
    int version;
};

struct weir_store {
    weir_session *session;
    weir_file *file;
    hid_t hdf5; /* rank 0 */
    struct identity identity;
};

bool weir_store_recognise(weir_file *file)
{
    return hdf5_has_signature(file, 0);
}

static bool is_first_rank(const weir_store *store)
{
    return weir_session_resources(store->session)->rank == 0;
}

static weir_status damaged(const weir_store *store, const char *part, const char *problem)
{
    return weir_fail(WEIR_BAD_INPUT, "%s: the file is damaged: %s %s", weir_file_path(store->file),
                     part, problem);
}

static bool get_attribute(const weir_store *store, const char *owner, const char *name, hid_t type,
                          void *value)
{
    hid_t attribute = H5Aopen_by_name(store->hdf5, owner, name, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool read = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
    hdf5_close(space);
    hdf5_close(attribute);
    return read;
}

static weir_status identify(weir_store *store)
{
    const char *path = weir_file_path(store->file);
    if (!weir_store_recognise(store->file))
        return weir_fail(WEIR_BAD_INPUT, "%s: not an HDF5 file", path);
    hid_t access = hdf5_file_access();
    store->hdf5 = H5Fopen(path, H5F_ACC_RDONLY, access);
    hdf5_reason reason = hdf5_last_reason();
    hdf5_close(access);
    if (store->hdf5 < 0 && hdf5_check_closed(path, reason.text))
        return WEIR_BAD_INPUT;
    if (store->hdf5 < 0)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the file is truncated or damaged: HDF5 cannot open it", path);
    if (H5Aexists(store->hdf5, KIND_ATTRIBUTE) == 0)
        return weir_fail(WEIR_BAD_INPUT, "%s: this HDF5 file is not a Weir store", path);

    struct identity *identity = &store->identity;
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, sizeof identity->kind);
    bool read = get_attribute(store, "/", KIND_ATTRIBUTE, text, identity->kind) &&
                get_attribute(store, "/", VERSION_ATTRIBUTE, H5T_NATIVE_INT, &identity->version);
    hdf5_close(text);
    return read ? WEIR_OK : damaged(store, "its kind or version", "cannot be read");
}

weir_status weir_store_open(weir_session *session, const char *path, weir_store **opened)
{
    weir_store *store = weir_allocate(1, sizeof *store);
    store->session = session;
    store->hdf5 = H5I_INVALID_HID;
    weir_status status = weir_file_open(session, path, WEIR_READ_OFTEN, &store->file);
    if (status == WEIR_OK)
        status = weir_agree(session, is_first_rank(store) ? identify(store) : WEIR_OK);
    if (status == WEIR_OK)
        status = weir_broadcast(session, &store->identity, sizeof store->identity);
    if (status != WEIR_OK)
        weir_store_close(store);
    *opened = status == WEIR_OK ? store : NULL;
    return status;
}

void weir_store_close(weir_store *store)
{
    if (!store)
        return;
    hdf5_close(store->hdf5);
    weir_file_release(store->file);
    free(store);
}

const char *weir_store_kind(const weir_store *store)
{
    return store->identity.kind;
}

int weir_store_version(const weir_store *store)
{
    return store->identity.version;
}

weir_file *weir_store_file(const weir_store *store)
{
    return store->file;
}

struct place {
    int64_t rows, cols, offset;
};

static bool fits_in_file(const weir_store *store, weir_type type, const hsize_t *shape,
                         haddr_t offset)
{
    hsize_t size = (hsize_t)weir_file_size(store->file);
    hsize_t cols = shape[1] > 0 ? shape[1] : 1;
    return shape[0] == 0 ||
           (offset <= size && shape[0] <= (size - offset) / (hsize_t)weir_type_bytes(type) / cols);
}

static weir_status locate(const weir_store *store, const weir_dataset *wanted, struct place *place)
{
    hid_t dataset = H5Dopen2(store->hdf5, wanted->name, H5P_DEFAULT);
    if (dataset < 0)
        return damaged(store, wanted->name, "is missing or cannot be read");
    hid_t type = H5Dget_type(dataset);
    hid_t space = H5Dget_space(dataset);
    int dimensions = H5Sget_simple_extent_ndims(space);
    hsize_t shape[2] = {0, 0};
    haddr_t offset = H5Dget_offset(dataset);
    weir_status status = WEIR_OK;

    if (H5Tequal(type, hdf5_type(wanted->type)) <= 0 || dimensions < 1 || dimensions > 2 ||
        H5Sget_simple_extent_dims(space, shape, NULL) < 0)
        status = damaged(store, wanted->name, "has the wrong type or shape");
    else if (!fits_in_file(store, wanted->type, shape, offset))
        status = damaged(store, wanted->name, "is cut short, or was chunked or compressed");
    *place = (struct place){(int64_t)shape[0], (int64_t)shape[1], shape[0] ? (int64_t)offset : 0};
    hdf5_close(space);
    hdf5_close(type);
    hdf5_close(dataset);
    return status;
}

weir_status weir_store_find(weir_store *store, weir_dataset *dataset)
{
    struct place place = {0};
    weir_status status =
        weir_agree(store->session, is_first_rank(store) ? locate(store, dataset, &place) : WEIR_OK);
    if (status == WEIR_OK)
        status = weir_broadcast(store->session, &place, sizeof place);
    dataset->rows = place.rows;
    dataset->cols = place.cols;
    dataset->offset = place.offset;
    return status;
}

static weir_status read_table(const weir_store *store, const weir_dataset *dataset, void *data)
{
    int64_t bytes = dataset_bytes(dataset);
    uint64_t checksum = 0;
    if (!get_attribute(store, dataset->name, CHECKSUM_ATTRIBUTE, H5T_NATIVE_UINT64, &checksum))
        return damaged(store, dataset->name, "has no checksum");
    weir_status status = weir_file_read(store->file, dataset->offset, data, bytes);
    if (status == WEIR_OK && weir_hash(data, bytes, 0) != checksum)
        status = damaged(store, dataset->name, "fails its checksum");
    return status;
}

weir_status weir_store_read(weir_store *store, const weir_dataset *dataset, void *data)
{
    weir_status status = is_first_rank(store) ? read_table(store, dataset, data) : WEIR_OK;
    status = weir_agree(store->session, status);
    if (status == WEIR_OK)
        status = weir_broadcast(store->session, data, dataset_bytes(dataset));
    return status;
}
