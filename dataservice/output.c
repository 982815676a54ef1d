/* Outputs are written under a temporary name and renamed when whole, so a name never holds a part
 * of a result, and the file that it held before survives any failure. */
#include "dataservice/output.h"

#include "dataservice/file.h"
#include "dataservice/scratch.h"
#include "dataservice/service.h"
#include "dataservice/write_behind.h"

#include <weir/budget.h>
#include <weir/collective.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_ATTEMPTS = 100,
    COPY_BYTES = 1 << 20,
    CACHED_BYTES =
        32 << 20, /* the start of an output, so all of a small one, uses the page cache */
    LEAST_BEHIND_BYTES = 64 << 10,
    LEAST_BEHIND_BUDGET = 8 * WRITE_BEHIND_BYTES,
};

static weir_output *_Atomic unfinished;

weir_status output_fail(const weir_output *output, int error)
{
    return weir_fail(WEIR_FAILED, "%s: cannot write: %s", output->path, strerror(error));
}

static weir_status refuse(const weir_output *output, const char *reason)
{
    return weir_fail(WEIR_BAD_INPUT, "%s: cannot write there: %s", output->path, reason);
}

static int open_temporary(weir_output *output)
{
    const char *slash = strrchr(output->target, '/');
    int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
    errno = EEXIST;
    for (int attempt = 0; attempt < NAME_ATTEMPTS && errno == EEXIST; attempt++) {
        int length = snprintf(output->temporary, sizeof output->temporary, "%.*sweir-%d-%d.partial",
                              folder_length, output->target, (int)getpid(), attempt);
        errno = ENAMETOOLONG;
        int descriptor = length < PATH_MAX
                             ? open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                             : -1;
        if (descriptor >= 0)
            return descriptor;
    }
    return -1;
}

/* The full name, with no links in it, of a file that does not exist yet; or NULL. */
static char *resolve_new(const char *path)
{
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    char *folder = weir_format("%.*s.", folder_length, path);
    char *resolved = realpath(folder, NULL);
    char *target = resolved ? weir_format("%s/%s", resolved, path + folder_length) : NULL;
    free(resolved);
    free(folder);
    return target;
}

/* Neither need exist yet. */
static bool would_replace(const weir_output *output, const char *path)
{
    struct stat used;
    struct stat old;
    if (stat(path, &used) == 0)
        return stat(output->target, &old) == 0 && used.st_dev == old.st_dev &&
               used.st_ino == old.st_ino;
    char *target = resolve_new(path);
    bool same = target && strcmp(target, output->target) == 0;
    free(target);
    return same;
}

void weir_output_set_apart(weir_output *output, const char *role)
{
    output->role = role;
}

weir_status weir_file_declare(const char *path)
{
    weir_output *clash = unfinished;
    while (clash && !(clash->role && clash->owns_temporary && would_replace(clash, path)))
        clash = clash->next;
    if (!clash)
        return WEIR_OK;
    /* The job ends here, before it has declared the files that the others might replace. */
    for (weir_output *output = unfinished; output; output = output->next)
        output->is_withdrawn = output->role != NULL;
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: the job also uses this file, so %s may not replace it; choose another "
                     "name",
                     clash->path, clash->role);
}

static void list_unfinished(weir_output *output)
{
    output->next = unfinished;
    unfinished = output;
}

static weir_status create_temporary(weir_output *output)
{
    weir_status status = weir_file_declare(output->path);
    if (status != WEIR_OK)
        return status;
    struct stat old;
    bool replaces = stat(output->path, &old) == 0;
    if (!replaces && (errno != ENOENT || output->path[0] == '\0'))
        return refuse(output, strerror(errno));
    if (replaces && !S_ISREG(old.st_mode))
        return refuse(output, "it is not a regular file");
    if (replaces && access(output->path, W_OK) != 0)
        return refuse(output, strerror(errno));
    output->target = replaces ? realpath(output->path, NULL) : resolve_new(output->path);
    output->descriptor = output->target ? open_temporary(output) : -1;
    if (output->descriptor < 0)
        return errno == ENOSPC ? output_fail(output, errno) : refuse(output, strerror(errno));
    output->owns_temporary = true;
    list_unfinished(output);
    if (replaces)
        fchmod(output->descriptor, old.st_mode & ACCESSPERMS);
    return WEIR_OK;
}

/* Any rank must be able to remove the file: when one crashes, the others may be killed outright. */
static weir_status join_temporary(weir_output *output)
{
    if (output->owns_temporary)
        return WEIR_OK;
    output->descriptor = open(output->temporary, O_WRONLY | O_CLOEXEC);
    if (output->descriptor < 0)
        return refuse(output, "not all ranks share that folder");
    list_unfinished(output);
    return WEIR_OK;
}

weir_status weir_output_create(weir_session *session, const char *path, weir_output **made)
{
    weir_output *output = weir_allocate(1, sizeof *output);
    output->session = session;
    output->path = weir_format("%s", path);
    output->descriptor = -1;
    weir_status status =
        weir_agree(session, session->resources.rank == 0 ? create_temporary(output) : WEIR_OK);
    if (status == WEIR_OK)
        status = weir_broadcast(session, output->temporary, sizeof output->temporary);
    if (status == WEIR_OK)
        status = weir_agree(session, join_temporary(output));
    if (status != WEIR_OK)
        weir_output_destroy(output);
    *made = status == WEIR_OK ? output : NULL;
    return status;
}

static bool claims_clash(const weir_output *one, const weir_output *other)
{
    return one != other && other->is_claimed && strcmp(one->target, other->target) == 0 &&
           (!one->part || !other->part || strcmp(one->part, other->part) == 0);
}

weir_status weir_output_claim(weir_output *output, const char *part)
{
    output->is_claimed = true;
    output->part = part ? weir_format("%s", part) : NULL;
    weir_status status = WEIR_OK;
    for (weir_output *other = unfinished; other && output->owns_temporary; other = other->next)
        if (claims_clash(output, other))
            status =
                weir_fail(WEIR_BAD_INPUT, "%s: two filters write %s; give one of them another name",
                          output->path, part ? part : "this file");
    return weir_agree(output->session, status);
}

weir_status output_allocate(weir_output *output, int64_t bytes)
{
    struct stat facts;
    if (fstat(output->descriptor, &facts) == 0 &&
        fallocate(output->descriptor, 0, 0, weir_max(bytes, facts.st_size)) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return output_fail(output, errno);
    return WEIR_OK;
}

weir_status weir_output_reserve(weir_output *output, int64_t bytes)
{
    weir_session *session = output->session;
    weir_status status = output->owns_temporary ? output_allocate(output, bytes) : WEIR_OK;
    bool is_large = bytes == WEIR_UNKNOWN || bytes > CACHED_BYTES;
    if (status == WEIR_OK && is_large && !output->charged &&
        weir_budget_usable(session) >= LEAST_BEHIND_BUDGET) {
        status = weir_budget_charge(session, WRITE_BEHIND_BYTES, "writing a file");
        if (status == WEIR_OK) {
            output->charged = WRITE_BEHIND_BYTES;
            output->behind = write_behind_create(output->descriptor, session->data->recorder);
        }
    }
    return weir_agree(session, status);
}

static weir_status finish_writes(weir_output *output)
{
    int error = write_behind_finish(output->behind);
    output->behind = NULL;
    return error ? output_fail(output, error) : WEIR_OK;
}

weir_status weir_output_write(weir_output *output, int64_t offset, const void *data, int64_t bytes)
{
    bool is_behind = output->behind && offset >= CACHED_BYTES && bytes >= LEAST_BEHIND_BYTES;
    struct recorder *recorder = output->session->data->recorder;
    recorder_begin_file(recorder, WEIR_TRACK_WRITE);
    int error = is_behind ? write_behind_put(output->behind, offset, data, bytes)
                          : write_fully(output->descriptor, offset, data, bytes);
    /* Starting the write-back now lets it overlap the work, and leaves less for the commit. */
    if (!error && !is_behind && bytes >= WEIR_MIB)
        sync_file_range(output->descriptor, offset, bytes, SYNC_FILE_RANGE_WRITE);
    recorder_end_file(recorder, WEIR_TRACK_WRITE, is_behind ? "queue" : "write",
                      is_behind ? 0 : bytes);
    if (error)
        return output_fail(output, error);
    output->session->data->written_bytes += bytes;
    return WEIR_OK;
}

weir_status output_copy(weir_output *output, int64_t offset, int descriptor, int64_t from,
                        int64_t bytes)
{
    char *buffer = weir_allocate(weir_min(bytes, COPY_BYTES), 1);
    weir_status status = WEIR_OK;
    for (int64_t done = 0; done < bytes && status == WEIR_OK;) {
        ssize_t got =
            pread(descriptor, buffer, (size_t)weir_min(bytes - done, COPY_BYTES), from + done);
        status = got > 0 ? weir_output_write(output, offset + done, buffer, got)
                         : output_fail(output, got < 0 ? errno : EIO);
        done += got;
    }
    free(buffer);
    return status;
}

weir_status output_share(weir_output *output)
{
    /* The ranks of one node share its page cache. */
    bool is_remote = output->session->resources.nodes > 1 && !output->owns_temporary;
    weir_status status = finish_writes(output);
    if (status == WEIR_OK && is_remote && fdatasync(output->descriptor) != 0)
        status = output_fail(output, errno);
    return weir_agree(output->session, status);
}

static void disown_temporary(weir_output *output)
{
    weir_output *_Atomic *link = &unfinished;
    while (*link && *link != output)
        link = &(*link)->next;
    if (*link)
        *link = output->next;
    output->owns_temporary = false;
}

static weir_status give_name(weir_output *output)
{
    if (rename(output->temporary, output->target) != 0)
        return output_fail(output, errno);
    disown_temporary(output);
    int folder = open(dirname(output->temporary), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return WEIR_OK;
}

weir_status weir_output_commit(weir_output *output)
{
    weir_session *session = output->session;
    recorder_begin(session->data->recorder, WEIR_TRACK_WRITE);
    weir_status status =
        output->is_withdrawn ? refuse(output, "the job may use that file") : finish_writes(output);
    /* A sync empties the disk's whole cache, where dead scratch would be written out too. */
    scratch_trim(session->data->scratch);
    if (status == WEIR_OK && fsync(output->descriptor) != 0)
        status = output_fail(output, errno);
    recorder_end(session->data->recorder, WEIR_TRACK_WRITE, "sync", 0);
    status = weir_agree(session, status);
    if (status != WEIR_OK)
        return status;
    recorder_begin(session->data->recorder, WEIR_TRACK_WRITE);
    status = output->owns_temporary ? give_name(output) : WEIR_OK;
    recorder_end(session->data->recorder, WEIR_TRACK_WRITE, "rename", 0);
    return weir_agree(session, status);
}

void weir_output_destroy(weir_output *output)
{
    if (!output)
        return;
    write_behind_finish(output->behind);
    if (output->charged)
        weir_budget_refund(output->session, output->charged);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->owns_temporary)
        unlink(output->temporary);
    disown_temporary(output);
    free(output->path);
    free(output->target);
    free(output->part);
    free(output);
}

void weir_output_abandon_all(void)
{
    for (weir_output *output = unfinished; output; output = output->next)
        unlink(output->temporary);
}
