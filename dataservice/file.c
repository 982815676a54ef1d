/* Opens files on all ranks, and reads them through the page cache or past it. */
#include "dataservice/file.h"

#include "dataservice/service.h"

#include <weir/collective.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

weir_file *file_adopt(weir_session *session, int descriptor, char *path, weir_file_use use)
{
    weir_file *file = weir_allocate(1, sizeof *file);
    *file = (weir_file){
        .session = session, .references = 1, .path = path, .cached = descriptor, .direct = -1};
    if (use == WEIR_READ_OFTEN) {
        /* Going by the descriptor reaches the same file even if it has no name, or a new owner. */
        char *again = weir_format("/proc/self/fd/%d", descriptor);
        file->direct = open(again, (fcntl(descriptor, F_GETFL) & O_ACCMODE) | O_DIRECT | O_CLOEXEC);
        free(again);
    }
    return file;
}

static weir_status open_here(weir_session *session, const char *path, weir_file_use use,
                             weir_file **file)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not block */
    if (descriptor < 0)
        return weir_fail(WEIR_BAD_INPUT, "%s: %s%s", path, strerror(errno),
                         session->resources.rank > 0 ? " on some ranks; all must see it" : "");
    *file = file_adopt(session, descriptor, weir_format("%s", path), use);
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode))
        return weir_fail(WEIR_BAD_INPUT, "%s: not a regular file", path);
    (*file)->size = facts.st_size;
    return WEIR_OK;
}

weir_status weir_file_open(weir_session *session, const char *path, weir_file_use use,
                           weir_file **file)
{
    *file = NULL;
    weir_status status = weir_agree(session, open_here(session, path, use, file));
    int64_t size = *file ? (*file)->size : 0;
    int64_t extremes[] = {size, -size};
    if (status == WEIR_OK)
        status = weir_maximum(session, extremes, 2);
    if (status == WEIR_OK && extremes[0] != -extremes[1])
        status = weir_fail(WEIR_BAD_INPUT, "%s: the ranks see different files by this name", path);
    if (status != WEIR_OK) {
        weir_file_release(*file);
        *file = NULL;
    }
    return status;
}

weir_file *file_retain(weir_file *file)
{
    file->references++;
    return file;
}

void weir_file_release(weir_file *file)
{
    if (!file || --file->references > 0)
        return;
    close(file->cached);
    if (file->direct >= 0)
        close(file->direct);
    free(file->path);
    free(file);
}

const char *weir_file_path(const weir_file *file)
{
    return file->path;
}

int64_t weir_file_size(const weir_file *file)
{
    return file->size;
}

/* A read into a buffer of `bytes`, of which at least `needed` must come. */
struct read {
    int descriptor;
    int64_t offset;
    char *data;
    int64_t bytes, needed;
};

static weir_status read_enough(weir_file *file, struct read read)
{
    int64_t done = 0;
    while (done < read.needed) {
        ssize_t got = pread(read.descriptor, read.data + done, (size_t)(read.bytes - done),
                            read.offset + done);
        if (got == 0)
            return weir_fail(WEIR_BAD_INPUT, "%s: the file is truncated", file->path);
        if (got < 0 && errno != EINTR)
            return weir_fail(WEIR_FAILED, "%s: cannot read: %s", file->path, strerror(errno));
        done += weir_max(got, 0);
    }
    file->session->data->read_bytes += done;
    return WEIR_OK;
}

weir_status weir_file_read(weir_file *file, int64_t offset, void *data, int64_t bytes)
{
    return read_enough(file, (struct read){file->cached, offset, data, bytes, bytes});
}

/* Direct I/O takes whole pages only, so the rest goes through a piece of the reserve. */
static weir_status read_bounced(weir_file *file, int64_t offset, char *data, int64_t bytes)
{
    int64_t share = file->session->data->piece_bytes * RESERVE_PIECES / DISK_THREADS;
    int64_t capacity = weir_round_up(weir_min(share, offset % PAGE_BYTES + bytes), PAGE_BYTES);
    char *bounce = aligned_alloc(PAGE_BYTES, (size_t)capacity);
    if (!bounce)
        return weir_fail(WEIR_FAILED, "%s: no memory left to read it", file->path);
    weir_status status = WEIR_OK;
    for (int64_t done = 0; done < bytes && status == WEIR_OK;) {
        int64_t lead = (offset + done) % PAGE_BYTES;
        int64_t wanted = weir_min(bytes - done, capacity - lead);
        status = read_enough(file, (struct read){file->direct, offset + done - lead, bounce,
                                                 weir_round_up(lead + wanted, PAGE_BYTES),
                                                 lead + wanted});
        if (status == WEIR_OK)
            memcpy(data + done, bounce + lead, (size_t)wanted);
        done += wanted;
    }
    free(bounce);
    return status;
}

weir_status file_read_bulk(weir_file *file, int64_t offset, void *data, int64_t bytes)
{
    if (file->direct < 0)
        return weir_file_read(file, offset, data, bytes);
    bool aligned = offset % PAGE_BYTES == 0 && (uintptr_t)data % PAGE_BYTES == 0;
    int64_t whole = aligned ? bytes - bytes % PAGE_BYTES : 0;
    weir_status status = read_enough(file, (struct read){file->direct, offset, data, whole, whole});
    if (status == WEIR_OK && whole < bytes)
        status = read_bounced(file, offset + whole, (char *)data + whole, bytes - whole);
    return status;
}

int write_fully(int descriptor, int64_t offset, const void *data, int64_t bytes)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t put =
            pwrite(descriptor, (const char *)data + done, (size_t)(bytes - done), offset + done);
        if (put < 0 && errno != EINTR)
            return errno;
        done += weir_max(put, 0);
    }
    return 0;
}
