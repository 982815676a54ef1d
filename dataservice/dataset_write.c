/* Turns samples that are already in an output into an HDF5 dataset, so that their number need not
 * be known while they are written. HDF5 is led to allocate the very bytes that they occupy. Where
 * it cannot be, or an old file has more to keep, they are copied to a second output. */
#include "dataservice/hdf5_common.h"
#include "dataservice/output.h"

#include <weir/collective.h>
#include <weir/dataset.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_IN_PLACE = 64 << 10, /* above any metadata, which the same alignment would catch */
};

struct addition {
    char *name; /* as "/group/data" */
    weir_type type;
    const weir_grid *grid;
    int64_t bytes;
};

/* Drops the empty and "." parts, as HDF5 does. */
static char *full_name(const char *name)
{
    char *full = weir_allocate((int64_t)strlen(name) + 2, 1);
    char *end = full;
    while (*name) {
        size_t length = strcspn(name, "/");
        if (length > 1 || (length == 1 && *name != '.')) {
            *end++ = '/';
            end = mempcpy(end, name, length);
        }
        name += length + (name[length] == '/');
    }
    return full;
}

static herr_t stop_at_first(hid_t owner, const char *name, const H5A_info_t *facts, void *context)
{
    (void)owner, (void)name, (void)facts, (void)context;
    return 1;
}

static bool group_holds_more(hid_t file, const char *group, bool has_next)
{
    H5G_info_t facts;
    return H5Gget_info_by_name(file, group, &facts, H5P_DEFAULT) < 0 || facts.nlinks > has_next ||
           H5Aiterate_by_name(file, group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_first, NULL,
                              H5P_DEFAULT) != 0;
}

/* A link is refused too, as it could lead the new dataset into another file. */
static weir_status check_step(const weir_output *output, hid_t file, const char *step, bool is_last)
{
    H5L_info_t link;
    bool is_own = H5Lget_info(file, step, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
    hid_t object = is_own ? H5Oopen(file, step, H5P_DEFAULT) : H5I_INVALID_HID;
    bool suits = object >= 0 && H5Iget_type(object) == (is_last ? H5I_DATASET : H5I_GROUP);
    hdf5_close(object);
    if (suits)
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: it already has %s, which is not a %s; name another dataset", output->path,
                     step, is_last ? "dataset" : "group");
}

/* Follows the name through an old file, and notes whether there is anything beside it. */
static weir_status follow_name(const weir_output *output, hid_t file, const char *name, bool *keeps)
{
    weir_status status = WEIR_OK;
    bool exists = true;
    for (size_t at = 0; name[at] && exists && status == WEIR_OK;) {
        char *group = weir_format("%.*s", (int)at + 1, name);
        at += 1 + strcspn(name + at + 1, "/");
        char *step = weir_format("%.*s", (int)at, name);
        exists = H5Lexists(file, step, H5P_DEFAULT) > 0;
        *keeps = *keeps || group_holds_more(file, group, exists);
        if (exists)
            status = check_step(output, file, step, !name[at]);
        free(step);
        free(group);
    }
    return status;
}

static weir_status survey_old_file(const weir_output *output, const char *name, bool *keeps)
{
    *keeps = false;
    if (access(output->target, F_OK) != 0 || H5Fis_hdf5(output->target) == 0)
        return WEIR_OK;
    hid_t settings = hdf5_foreign_access();
    hid_t file = H5Fopen(output->target, H5F_ACC_RDONLY, settings);
    hdf5_reason reason = hdf5_last_reason();
    hdf5_close(settings);
    if (file < 0 && hdf5_check_closed(output->path, reason.text))
        return WEIR_BAD_INPUT;
    if (file < 0)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: its datasets cannot be kept, as it cannot be opened; remove it, or "
                         "name another file (%s)",
                         output->path, reason.text);
    hid_t creation = H5Fget_create_plist(file);
    hsize_t user_block = 0;
    H5Pget_userblock(creation, &user_block);
    hdf5_close(creation);
    *keeps = user_block > 0;
    weir_status status = follow_name(output, file, name, keeps);
    hdf5_close(file);
    return status;
}

static weir_status library_failure(const weir_output *output)
{
    return output_fail(output, errno ? errno : EIO);
}

static weir_status start_empty(weir_output *output)
{
    hid_t settings = hdf5_foreign_access();
    errno = 0;
    hid_t file = H5Fcreate(output->temporary, H5F_ACC_TRUNC, H5P_DEFAULT, settings);
    weir_status status = file >= 0 && H5Fclose(file) >= 0 ? WEIR_OK : library_failure(output);
    hdf5_close(settings);
    return status;
}

static weir_status start_as_old_file(weir_output *output)
{
    int old = open(output->target, O_RDONLY | O_CLOEXEC);
    struct stat facts;
    weir_status status = old >= 0 && fstat(old, &facts) == 0
                             ? output_copy(output, 0, old, 0, facts.st_size)
                             : output_fail(output, errno);
    if (old >= 0)
        close(old);
    return status;
}

weir_status weir_dataset_begin(weir_output *output, const char *name)
{
    char *full = full_name(name);
    weir_status status = weir_output_claim(output, full);
    if (status == WEIR_OK && !*full)
        status = weir_fail(WEIR_BAD_INPUT, "%s: '%s' cannot name a dataset", output->path, name);
    if (status == WEIR_OK && output->owns_temporary) {
        bool keeps = false;
        weir_hdf5_lock();
        status = survey_old_file(output, full, &keeps);
        if (status == WEIR_OK)
            status = start_empty(output);
        weir_hdf5_unlock();
    }
    free(full);
    return weir_agree(output->session, status);
}

/* The dataset gets its name after its space, so that no group comes before the samples. */
static bool create_dataset(hid_t file, const struct addition *addition, int64_t *offset)
{
    hsize_t sizes[WEIR_MAX_FILE_AXES];
    for (int axis = 0; axis < addition->grid->axes; axis++)
        sizes[axis] = (hsize_t)addition->grid->sizes[axis];
    hid_t dataset = hdf5_create_contiguous(file, addition->type, addition->grid->axes, sizes);
    hid_t linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, true);
    bool made = dataset >= 0 && H5Olink(dataset, file, addition->name, linking, H5P_DEFAULT) >= 0;
    if (made && addition->bytes > 0)
        *offset = (int64_t)H5Dget_offset(dataset);
    hdf5_close(linking);
    hdf5_close(dataset);
    return made;
}

static weir_status add_dataset(weir_output *output, const struct addition *addition,
                               int64_t *offset)
{
    hid_t settings = hdf5_foreign_access();
    H5Pset_alignment(settings, LEAST_IN_PLACE, WEIR_DATASET_OFFSET);
    errno = 0;
    hid_t file = H5Fopen(output->temporary, H5F_ACC_RDWR, settings);
    bool added = file >= 0 &&
                 (H5Lexists(file, addition->name, H5P_DEFAULT) <= 0 ||
                  H5Ldelete(file, addition->name, H5P_DEFAULT) >= 0) &&
                 create_dataset(file, addition, offset);
    if (file >= 0 && H5Fclose(file) < 0)
        added = false;
    weir_status status = added ? WEIR_OK : library_failure(output);
    hdf5_close(settings);
    return status;
}

static weir_status add_in_place(weir_output *output, const struct addition *addition)
{
    int64_t offset = 0;
    weir_status status = add_dataset(output, addition, &offset);
    if (status == WEIR_OK && offset != WEIR_DATASET_OFFSET)
        status =
            weir_fail(WEIR_FAILED, "%s: this version of HDF5 misplaces the dataset", output->path);
    return status;
}

static weir_status add_by_copy(weir_output *output, const weir_output *samples,
                               const struct addition *addition, bool keeps)
{
    int64_t offset = 0;
    weir_status status = keeps ? start_as_old_file(output) : start_empty(output);
    if (status == WEIR_OK)
        status = add_dataset(output, addition, &offset);
    if (status == WEIR_OK)
        status =
            output_copy(output, offset, samples->descriptor, WEIR_DATASET_OFFSET, addition->bytes);
    return status;
}

/* Collective. The old file is looked at again, as another output may have become it since. */
static weir_status decide(weir_output *output, const char *name, bool *keeps)
{
    weir_status status = output_share(output);
    if (status == WEIR_OK && output->owns_temporary) {
        weir_hdf5_lock();
        status = survey_old_file(output, name, keeps);
        weir_hdf5_unlock();
    }
    status = weir_agree(output->session, status);
    return status == WEIR_OK ? weir_broadcast(output->session, keeps, sizeof *keeps) : status;
}

weir_status weir_dataset_commit(weir_output *output, const char *name, weir_type type,
                                const weir_grid *grid)
{
    struct addition addition = {full_name(name), type, grid, weir_type_bytes(type)};
    for (int axis = 0; axis < grid->axes; axis++)
        addition.bytes *= grid->sizes[axis];
    bool keeps = false;
    weir_output *second = NULL;
    weir_status status = decide(output, addition.name, &keeps);
    if (status == WEIR_OK && (keeps || addition.bytes < LEAST_IN_PLACE))
        status = weir_output_create(output->session, output->path, &second);
    if (status == WEIR_OK && output->owns_temporary) {
        weir_hdf5_lock();
        status = second ? add_by_copy(second, output, &addition, keeps)
                        : add_in_place(output, &addition);
        weir_hdf5_unlock();
    }
    status = weir_agree(output->session, status);
    if (status == WEIR_OK)
        status = weir_output_commit(second ? second : output);
    weir_output_destroy(second);
    free(addition.name);
    return status;
}
