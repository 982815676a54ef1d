/* Opens files on all ranks, and reads them through the page cache or past it. */
#include "dataservice/file.h"

#include "dataservice/service.h"

#include <weir/collective.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_DIRECT_BYTES = 128 << 10, /* below this, the kernel's read-ahead beats waiting for each */
    PROBED_PAGES = 256,
};

int open_direct(int descriptor)
{
    /* Going by the descriptor reaches the same file even if it has no name, or a new owner. */
    char *again = weir_format("/proc/self/fd/%d", descriptor);
    int direct = open(again, (fcntl(descriptor, F_GETFL) & O_ACCMODE) | O_DIRECT | O_CLOEXEC);
    free(again);
    return direct;
}

weir_file *file_adopt(weir_session *session, int descriptor, char *path, weir_file_use use)
{
    weir_file *file = weir_allocate(1, sizeof *file);
    *file = (weir_file){.session = session,
                        .references = 1,
                        .path = path,
                        .cached = descriptor,
                        .direct = -1,
                        .use = use};
    if (use != WEIR_READ_ONCE)
        file->direct = open_direct(descriptor);
    return file;
}

static weir_status open_here(weir_session *session, const char *path, weir_file_use use,
                             weir_file **file)
{
    weir_status status = weir_file_declare(path);
    if (status != WEIR_OK)
        return status;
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
    struct recorder *recorder = file->session->data->recorder;
    recorder_begin_file(recorder, WEIR_TRACK_READ);
    weir_status status = read_enough(file, (struct read){file->cached, offset, data, bytes, bytes});
    recorder_end_file(recorder, WEIR_TRACK_READ, "read", bytes);
    return status;
}

/* Direct I/O takes whole pages only, so the rest goes through a piece of the reserve. */
static weir_status read_bounced(weir_file *file, int64_t offset, char *data, int64_t bytes)
{
    struct bounces *bounces = &file->session->data->bounces;
    char *bounce = bounce_take(bounces);
    weir_status status = WEIR_OK;
    for (int64_t done = 0; done < bytes && status == WEIR_OK;) {
        int64_t lead = (offset + done) % PAGE_BYTES;
        int64_t wanted = weir_min(bytes - done, bounces->bytes - lead);
        status = read_enough(file, (struct read){file->direct, offset + done - lead, bounce,
                                                 weir_round_up(lead + wanted, PAGE_BYTES),
                                                 lead + wanted});
        if (status == WEIR_OK)
            memcpy(data + done, bounce + lead, (size_t)wanted);
        done += wanted;
    }
    bounce_give(bounces, bounce);
    return status;
}

/* Judges by the pages in the middle. Of a file that the user may not write, Linux says that all
 * are there. */
static bool is_in_page_cache(const weir_file *file, int64_t offset, int64_t bytes)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    int64_t pages = weir_clamp(bytes / page, 1, PROBED_PAGES);
    int64_t start = (offset + weir_max(bytes - pages * page, 0) / 2) / page * page;
    size_t length = (size_t)(pages * page);
    void *mapped = mmap(NULL, length, PROT_READ, MAP_SHARED, file->cached, start);
    if (mapped == MAP_FAILED)
        return false;
    unsigned char states[PROBED_PAGES];
    int64_t resident = 0;
    if (mincore(mapped, length, states) == 0)
        for (int64_t p = 0; p < pages; p++)
            resident += states[p] & 1;
    munmap(mapped, length);
    return 2 * resident > pages;
}

static bool goes_through_cache(const weir_file *file, int64_t offset, int64_t bytes)
{
    return file->direct < 0 ||
           (file->use == WEIR_READ_LARGE &&
            (bytes < LEAST_DIRECT_BYTES || is_in_page_cache(file, offset, bytes)));
}

weir_status file_read_bulk(weir_file *file, int64_t offset, void *data, int64_t bytes)
{
    if (goes_through_cache(file, offset, bytes))
        return weir_file_read(file, offset, data, bytes);
    bool in_step = (uintptr_t)data % PAGE_BYTES == (uintptr_t)offset % PAGE_BYTES;
    int64_t head = in_step ? weir_min(weir_round_up(offset, PAGE_BYTES) - offset, bytes) : bytes;
    int64_t whole = (bytes - head) / PAGE_BYTES * PAGE_BYTES;
    int64_t tail = head + whole;
    char *to = data;
    weir_status status = head > 0 ? read_bounced(file, offset, to, head) : WEIR_OK;
    if (status == WEIR_OK)
        status =
            read_enough(file, (struct read){file->direct, offset + head, to + head, whole, whole});
    if (status == WEIR_OK && tail < bytes)
        status = read_bounced(file, offset + tail, to + tail, bytes - tail);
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
