/* HDF5's lock, settings, types and errors. */
#include "dataservice/hdf5_common.h"

#include "dataservice/pool.h"

#include <weir/dataset.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    METADATA_CACHE_BYTES = 512 << 10, /* as stored; in memory it is several times that */
};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static void prepare_thread(void)
{
    H5dont_atexit(); /* its exit handler crashes on a file that could not be closed */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void weir_hdf5_lock(void)
{
    pthread_mutex_lock(&library_lock);
    prepare_thread();
}

void weir_hdf5_unlock(void)
{
    pthread_mutex_unlock(&library_lock);
}

hid_t hdf5_file_access(void)
{
    prepare_thread();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); /* checksums on its metadata */
    H5Pset_alignment(access, 1, PAGE_BYTES);
    H5Pset_file_locking(access, false, true); /* a store is never changed once it has its name */
    return access;
}

hid_t hdf5_foreign_access(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* Weir changes only its own temporary copies */
    H5Pset_cache(access, 0, 0, 0, 1);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE_BYTES;
    H5Pset_mdc_config(access, &cache);
    return access;
}

static herr_t keep_deepest(unsigned depth, const H5E_error2_t *error, void *context)
{
    hdf5_reason *reason = context;
    if (depth == 0 && error->desc)
        snprintf(reason->text, sizeof reason->text, "%.*s", (int)strcspn(error->desc, "\n"),
                 error->desc);
    return 0;
}

hdf5_reason hdf5_last_reason(void)
{
    hdf5_reason reason = {"no reason given"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_deepest, &reason);
    return reason;
}

/* A writer holds a lock. It also marks a file of the newest format, and a crash leaves the mark. */
weir_status hdf5_check_closed(const char *path, const char *reason)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_locked =
        descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (descriptor >= 0)
        close(descriptor);
    if (!is_locked && !strstr(reason, "already open for write"))
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: another program has it open for writing; close it there%s", path,
                     is_locked ? "" : ", or run `h5clear -s` on it if that program has died");
}

hid_t hdf5_type(weir_type type)
{
    const hid_t types[] = {
        [WEIR_ANY] = H5I_INVALID_HID, [WEIR_U8] = H5T_STD_U8LE,    [WEIR_U16] = H5T_STD_U16LE,
        [WEIR_I16] = H5T_STD_I16LE,   [WEIR_I32] = H5T_STD_I32LE,  [WEIR_I64] = H5T_STD_I64LE,
        [WEIR_F32] = H5T_IEEE_F32LE,  [WEIR_F64] = H5T_IEEE_F64LE, [WEIR_I8] = H5T_STD_I8LE,
        [WEIR_U32] = H5T_STD_U32LE,   [WEIR_U64] = H5T_STD_U64LE,
    };
    return types[type];
}

bool hdf5_has_signature(weir_file *file, int64_t offset)
{
    static const char signature[] = "\211HDF\r\n\032\n";
    char found[sizeof signature - 1];
    return weir_file_size(file) - offset >= (int64_t)sizeof found &&
           weir_file_read(file, offset, found, sizeof found) == WEIR_OK &&
           memcmp(found, signature, sizeof found) == 0;
}

hid_t hdf5_create_contiguous(hid_t file, weir_type type, int axes, const hsize_t *sizes)
{
    hid_t space = H5Screate_simple(axes, sizes, NULL);
    hid_t settings = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(settings, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(settings, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(settings, false);
    hid_t dataset = H5Dcreate_anon(file, hdf5_type(type), space, settings, H5P_DEFAULT);
    hdf5_close(settings);
    hdf5_close(space);
    return dataset;
}

void hdf5_close(hid_t identifier)
{
    if (identifier >= 0)
        H5Idec_ref(identifier);
}
