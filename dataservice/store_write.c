/* Lays out a store. HDF5 writes only its metadata, and is closed before any data moves. */
#include "dataservice/hdf5_common.h"
#include "dataservice/output.h"

#include <weir/collective.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool put_attribute(hid_t owner, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = attribute >= 0 && H5Awrite(attribute, type, value) >= 0;
    hdf5_close(attribute);
    hdf5_close(space);
    return written;
}

static bool put_identity(hid_t file, const char *kind, int version)
{
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, strlen(kind) + 1);
    bool written = put_attribute(file, KIND_ATTRIBUTE, text, kind) &&
                   put_attribute(file, VERSION_ATTRIBUTE, H5T_NATIVE_INT, &version);
    hdf5_close(text);
    return written;
}

static bool put_dataset(hid_t file, const weir_dataset *dataset, int64_t *offset)
{
    hsize_t shape[] = {(hsize_t)dataset->rows, (hsize_t)dataset->cols};
    hid_t made = hdf5_create_contiguous(file, dataset->type, dataset->cols > 0 ? 2 : 1, shape);
    bool written = made >= 0 && H5Olink(made, file, dataset->name, H5P_DEFAULT, H5P_DEFAULT) >= 0;
    if (written && dataset_bytes(dataset) > 0)
        *offset = (int64_t)H5Dget_offset(made);
    if (written && dataset->table) {
        uint64_t checksum = weir_hash(dataset->table, dataset_bytes(dataset), 0);
        written = put_attribute(made, CHECKSUM_ATTRIBUTE, H5T_NATIVE_UINT64, &checksum);
    }
    hdf5_close(made);
    return written;
}

struct contents {
    const char *kind;
    int version;
    const weir_dataset *datasets;
    int count;
};

static weir_status write_metadata(weir_output *output, struct contents contents, int64_t *offsets)
{
    hid_t access = hdf5_file_access();
    errno = 0;
    hid_t file = H5Fcreate(output->temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    bool written = file >= 0 && put_identity(file, contents.kind, contents.version);
    for (int d = 0; d < contents.count && written; d++)
        written = put_dataset(file, &contents.datasets[d], &offsets[d]);
    if (file >= 0 && H5Fclose(file) < 0)
        written = false;
    int error = errno ? errno : EIO;
    hdf5_close(access);
    return written ? WEIR_OK : output_fail(output, error);
}

static weir_status write_skeleton(weir_output *output, struct contents contents, int64_t *offsets)
{
    weir_status status = write_metadata(output, contents, offsets);
    if (status == WEIR_OK)
        status = output_allocate(output, 0);
    for (int d = 0; d < contents.count && status == WEIR_OK; d++) {
        const weir_dataset *dataset = &contents.datasets[d];
        if (dataset->table)
            status = weir_output_write(output, offsets[d], dataset->table, dataset_bytes(dataset));
    }
    return status;
}

weir_status weir_store_lay_out(weir_output *output, const char *kind, int version,
                               weir_dataset *datasets, int count)
{
    weir_session *session = output->session;
    int64_t *offsets = weir_allocate(count, sizeof *offsets);
    weir_status status = WEIR_OK;
    if (weir_session_resources(session)->rank == 0)
        status = write_skeleton(output, (struct contents){kind, version, datasets, count}, offsets);
    status = weir_agree(session, status);
    if (status == WEIR_OK)
        status = weir_broadcast(session, offsets, count * (int64_t)sizeof *offsets);
    for (int d = 0; d < count; d++)
        datasets[d].offset = offsets[d];
    free(offsets);
    return status;
}
