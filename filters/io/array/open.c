/* Tells the formats apart by their contents, and checks that the file holds all that it claims.
 * Every rank reads the header for itself. */
#include "filters/io/array/open.h"

#include "filters/io/array/npy.h"

#include <weir/engine.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(weir_file *file, const char *magic)
{
    char start[8];
    int64_t length = (int64_t)strlen(magic);
    return weir_file_size(file) >= length && !weir_file_read(file, 0, start, length) &&
           memcmp(start, magic, (size_t)length) == 0;
}

static weir_status describe_raw(array_source *source, const weir_read_params *params)
{
    const char *path = params->path;
    if (params->offset == 0 &&
        (starts_with(source->file, NPY_MAGIC) || weir_store_recognise(source->file)))
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: it states its own type; leave out `type`, and convert with `cast`",
                         path);
    int64_t width = weir_type_bytes(params->type);
    int64_t bytes = weir_file_size(source->file) - params->offset;
    if (params->offset < 0 || bytes < 0)
        return weir_fail(WEIR_BAD_INPUT, "%s: the offset %" PRId64 " is outside the file", path,
                         params->offset);
    source->encoding = (weir_encoding){params->type, .is_swapped = params->big_endian && width > 1};
    source->offset = params->offset;
    weir_status status = grid_parse(params->shape ? params->shape : "-1", &source->grid);
    if (status)
        return status;
    /* A shape that is given in full may leave a trailer unread. */
    bool fills_file = source->grid.sizes[0] == WEIR_UNKNOWN;
    if (fills_file && (!grid_settle(&source->grid, bytes / width) || bytes % width != 0))
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: its %" PRId64 " bytes are not whole rows of %" PRId64
                         "; check `type`, `shape` and `offset`",
                         path, bytes, grid_samples(&source->grid, 1) * width);
    return WEIR_OK;
}

static weir_status describe_dataset(array_source *source, const weir_read_params *params)
{
    weir_status status =
        weir_dataset_open(source->session, params->path, params->dataset, &source->dataset);
    if (status)
        return status;
    const weir_dataset_facts *facts = weir_dataset_describe(source->dataset);
    source->encoding = facts->encoding;
    source->grid = facts->grid;
    source->offset = facts->offset;
    return WEIR_OK;
}

static weir_status describe(array_source *source, const weir_read_params *params)
{
    bool is_raw = params->type != WEIR_ANY;
    bool is_npy = !is_raw && starts_with(source->file, NPY_MAGIC);
    bool is_hdf5 = !is_raw && !is_npy && weir_dataset_recognise(source->file);
    const char *fault = NULL;
    if (!is_raw && !is_npy && !is_hdf5)
        fault = starts_with(source->file, "PK\3\4")
                    ? "this is a zip archive, such as .npz; unzip it, and read a .npy file from it"
                    : "this is neither an HDF5 nor a .npy file; give `type` to read raw samples";
    else if (!is_raw && (params->shape || params->offset || params->big_endian))
        fault = "`shape`, `offset` and `big_endian` are only for raw files; leave them out";
    else if (!is_hdf5 && params->dataset)
        fault = "`dataset` is only for HDF5 files; leave it out";
    if (fault)
        return weir_fail(WEIR_BAD_INPUT, "%s: %s", params->path, fault);
    if (is_hdf5)
        return describe_dataset(source, params);
    return is_npy ? npy_read_header(source) : describe_raw(source, params);
}

/* An external link leads to another file. */
static weir_status follow_link(array_source *source)
{
    const char *holder = weir_dataset_describe(source->dataset)->path;
    if (strcmp(holder, weir_file_path(source->file)) == 0)
        return WEIR_OK;
    weir_file_release(source->file);
    return weir_file_open(source->session, holder, WEIR_READ_LARGE, &source->file);
}

static weir_status check_size(const array_source *source)
{
    const char *path = weir_file_path(source->file);
    if (!grid_is_sound(&source->grid))
        return weir_fail(WEIR_BAD_INPUT, "%s: the array's shape is impossibly large", path);
    int64_t bytes = grid_samples(&source->grid, 0) * source_sample_bytes(source);
    int64_t held = weir_max(weir_file_size(source->file) - weir_max(source->offset, 0), 0);
    if (source->offset >= 0 && bytes > held)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the file is truncated: the array takes %" PRId64
                         " bytes, and it has %" PRId64,
                         path, bytes, held);
    return WEIR_OK;
}

/* With at most one axis longer than 1, both orders are the same. */
static bool order_matters(const weir_grid *grid)
{
    int long_axes = 0;
    for (int axis = 0; axis < grid->axes; axis++)
        long_axes += grid->sizes[axis] > 1;
    return long_axes > 1;
}

weir_status source_open(weir_session *session, const weir_read_params *params,
                        array_source **source)
{
    array_source *opened = weir_allocate(1, sizeof *opened);
    *source = opened;
    opened->session = session;
    weir_status status = weir_file_open(session, params->path, WEIR_READ_LARGE, &opened->file);
    if (!status)
        status = weir_agree(session, describe(opened, params));
    if (!status && opened->dataset)
        status = follow_link(opened);
    opened->is_fortran = opened->is_fortran && order_matters(&opened->grid);
    return status ? status : check_size(opened);
}

void source_close(array_source *source)
{
    weir_budget_refund(source->session, source->charged);
    weir_dataset_close(source->dataset);
    weir_file_release(source->file);
    free(source);
}

bool weir_array_recognise(weir_file *file)
{
    return starts_with(file, NPY_MAGIC) || weir_dataset_is_foreign(file);
}

weir_status weir_array_survey(weir_session *session, weir_file *file, weir_dataset_visitor *visitor,
                              void *context)
{
    if (!starts_with(file, NPY_MAGIC))
        return weir_agree(session, weir_dataset_survey(weir_file_path(file), visitor, context));
    array_source source = {session, file};
    weir_status status = npy_read_header(&source);
    if (!status)
        status = check_size(&source);
    if (!status)
        visitor(context, &(weir_dataset_facts){.encoding = source.encoding, .grid = source.grid},
                NULL);
    return weir_agree(session, status);
}
