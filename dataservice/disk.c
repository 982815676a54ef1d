/* A transfer is cut into jobs, so that even a single block keeps several requests at the disk.
 * A job's `work` runs on a pool thread and touches nothing but the job and its buffers. */
#include "dataservice/disk.h"

#include "dataservice/file.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <uv.h>

enum {
    JOB_BYTES = 4 << 20
};

struct disk {
    struct data_service *data;
    uv_loop_t loop;
    bool has_loop;
    int alarm;            /* apart from the loop, so that only a sleeper clears it */
    int64_t jobs;         /* queued, and not yet reported */
    int64_t queued_bytes; /* of those */
    int64_t reported;
    _Atomic int64_t finished;  /* of those, the ones whose work is done */
    atomic_bool loop_is_ready; /* disk_wait saw an event, which only a turn of the loop clears */
};

struct transfer {
    struct disk *disk;
    const struct backing *backing;
    int64_t jobs;
    struct completion done;
};

struct job {
    uv_work_t request;
    weir_status (*work)(const struct job *job);
    struct transfer *transfer;
    const weir_extent *extent; /* the first that it touches */
    int64_t skip;              /* bytes of that extent before its own */
    int64_t bytes;
    char *to;
    const char *from;
    weir_status status;
    char *message;
};

/* One turn, without waiting. A loop with nothing to do would skip it and leave a late wake-up
 * unread, so it is given a handle to close. */
static void turn(uv_loop_t *loop)
{
    uv_idle_t handle;
    uv_idle_init(loop, &handle);
    uv_close((uv_handle_t *)&handle, NULL);
    uv_run(loop, UV_RUN_NOWAIT);
}

weir_status disk_create(struct data_service *data, struct disk **made)
{
    struct disk *disk = weir_allocate(1, sizeof *disk);
    *made = disk;
    disk->data = data;
    disk->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int error = disk->alarm < 0 ? uv_translate_sys_error(errno) : uv_loop_init(&disk->loop);
    if (error)
        return weir_fail(WEIR_FAILED, "cannot start the event loop: %s", uv_strerror(error));
    disk->has_loop = true;
    turn(&disk->loop); /* until then, the descriptor that disk_wait polls hears nothing */
    return WEIR_OK;
}

void disk_destroy(struct disk *disk)
{
    disk_drain(disk);
    if (disk->has_loop)
        uv_loop_close(&disk->loop);
    if (disk->alarm >= 0)
        close(disk->alarm);
    free(disk);
}

static weir_status work_on_record(const struct job *job)
{
    const struct backing *backing = job->transfer->backing;
    struct recorder *recorder = backing ? job->transfer->disk->data->recorder : NULL;
    int track = backing && backing->is_scratch ? WEIR_TRACK_SPILL : WEIR_TRACK_READ;
    recorder_begin_file(recorder, track);
    weir_status status = job->work(job);
    const char *name = track == WEIR_TRACK_READ ? "read" : job->to ? "read back" : "spill";
    recorder_end_file(recorder, track, name, job->bytes);
    return status;
}

static void run_job(uv_work_t *request)
{
    struct job *job = (struct job *)request;
    job->status = work_on_record(job);
    if (job->status != WEIR_OK)
        job->message = weir_format("%s", weir_error_message());
    job->transfer->disk->finished++;
}

static struct transfer *begin_transfer(struct disk *disk, const struct backing *backing,
                                       struct completion done)
{
    struct transfer transfer = {disk, backing, 1, done}; /* the 1 is its caller's */
    return weir_duplicate(&transfer, 1, sizeof transfer);
}

static void leave_transfer(struct transfer *transfer)
{
    if (--transfer->jobs > 0)
        return;
    transfer->done.call(transfer->done.context);
    free(transfer);
}

static void report_job(uv_work_t *request, int cancelled)
{
    (void)cancelled;
    struct job *job = (struct job *)request;
    struct disk *disk = job->transfer->disk;
    if (job->status != WEIR_OK)
        data_fail(disk->data, weir_fail(job->status, "%s", job->message));
    disk->finished--;
    disk->jobs--;
    disk->queued_bytes -= job->bytes;
    disk->reported++;
    leave_transfer(job->transfer);
    free(job->message);
    free(job);
}

static void queue_job(struct job settings)
{
    struct job *job = weir_duplicate(&settings, 1, sizeof settings);
    job->transfer->jobs++;
    job->transfer->disk->jobs++;
    job->transfer->disk->queued_bytes += job->bytes;
    uv_queue_work(&job->transfer->disk->loop, &job->request, run_job, report_job);
}

static weir_status verify(const weir_file *file, const weir_extent *extent, const void *bytes)
{
    if (extent->checksum == 0 || weir_hash(bytes, extent->bytes, 0) == extent->checksum)
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: the file is damaged: the tile at byte %" PRId64 " fails its checksum",
                     file->path, extent->offset);
}

static weir_status read_part(weir_file *file, const weir_extent *extent, struct byte_range part,
                             char *to)
{
    if (extent->checksum == 0)
        return file_read_bulk(file, extent->offset + part.offset, to, part.bytes);
    char *whole = weir_allocate(extent->bytes, 1);
    weir_status status = file_read_bulk(file, extent->offset, whole, extent->bytes);
    if (status == WEIR_OK)
        status = verify(file, extent, whole);
    memcpy(to, whole + part.offset, (size_t)part.bytes);
    free(whole);
    return status;
}

/* Reads, in one request, as many whole extents as are adjacent in the file and fit in `*bytes`. */
static weir_status read_adjacent(weir_file *file, const weir_extent **extent, char *to,
                                 int64_t *bytes)
{
    const weir_extent *first = *extent;
    const weir_extent *end = first + 1;
    int64_t span = first->bytes;
    while (span < *bytes && end->offset == first->offset + span && span + end->bytes <= *bytes)
        span += (end++)->bytes;
    weir_status status = file_read_bulk(file, first->offset, to, span);
    for (const weir_extent *each = first; each < end && status == WEIR_OK; each++)
        status = verify(file, each, to + (each->offset - first->offset));
    *extent = end;
    *bytes = span;
    return status;
}

static weir_status read_work(const struct job *job)
{
    weir_file *file = job->transfer->backing->file;
    const weir_extent *extent = job->extent;
    weir_status status = WEIR_OK;
    for (int64_t done = 0, skip = job->skip; done < job->bytes && status == WEIR_OK; skip = 0) {
        int64_t bytes = job->bytes - done;
        if (skip == 0 && extent->bytes <= bytes) {
            status = read_adjacent(file, &extent, job->to + done, &bytes);
        } else {
            bytes = weir_min(bytes, extent->bytes - skip);
            status = read_part(file, extent++, (struct byte_range){skip, bytes}, job->to + done);
        }
        done += bytes;
    }
    return status;
}

/* The length of the job that starts `skip` bytes into `extent`. It ends where an extent does,
 * unless that extent has no checksum or the range ends first. */
static int64_t job_length(const weir_extent *extent, int64_t skip, int64_t most)
{
    int64_t length = extent->bytes - skip;
    while (length < weir_min(most, JOB_BYTES))
        length += (++extent)->bytes;
    return weir_min(extent->checksum ? length : weir_max(JOB_BYTES, length - extent->bytes), most);
}

void disk_read(struct disk *disk, const struct backing *backing, struct byte_range range, void *to,
               struct completion done)
{
    struct transfer *transfer = begin_transfer(disk, backing, done);
    struct job job = {
        .work = read_work, .transfer = transfer, .extent = backing->extents, .skip = range.offset};
    for (int64_t at = 0; at < range.bytes; at += job.bytes) {
        while (job.skip >= job.extent->bytes)
            job.skip -= (job.extent++)->bytes;
        job.to = (char *)to + at;
        job.bytes = job_length(job.extent, job.skip, range.bytes - at);
        queue_job(job);
        job.skip += job.bytes;
    }
    leave_transfer(transfer);
}

static weir_status write_work(const struct job *job)
{
    const weir_file *file = job->transfer->backing->file;
    int error = write_fully(file->direct >= 0 ? file->direct : file->cached,
                            job->extent->offset + job->skip, job->from, job->bytes);
    if (error)
        return weir_fail(WEIR_FAILED,
                         "cannot spill to %s: %s; name another folder with --scratch, or raise "
                         "--memory",
                         file->path, strerror(error));
    file->session->data->written_bytes += job->bytes;
    return WEIR_OK;
}

void disk_write(struct disk *disk, const struct backing *backing, const void *from,
                struct completion done)
{
    struct transfer *transfer = begin_transfer(disk, backing, done);
    int64_t size = pool_size(backing->extents[0].bytes); /* whole pages, where I/O is direct */
    for (int64_t at = 0; at < size; at += JOB_BYTES)
        queue_job((struct job){.work = write_work,
                               .transfer = transfer,
                               .extent = backing->extents,
                               .skip = at,
                               .bytes = weir_min(JOB_BYTES, size - at),
                               .from = (const char *)from + at});
    leave_transfer(transfer);
}

static weir_status copy_work(const struct job *job)
{
    memcpy(job->to, job->from, (size_t)job->bytes);
    return WEIR_OK;
}

void disk_copy(struct disk *disk, void *to, const void *from, int64_t bytes, struct completion done)
{
    struct transfer *transfer = begin_transfer(disk, NULL, done);
    for (int64_t at = 0; at < bytes; at += JOB_BYTES)
        queue_job((struct job){.work = copy_work,
                               .transfer = transfer,
                               .bytes = weir_min(JOB_BYTES, bytes - at),
                               .to = (char *)to + at,
                               .from = (const char *)from + at});
    leave_transfer(transfer);
}

bool disk_poll(struct disk *disk)
{
    if (disk->finished == 0 && !disk->loop_is_ready)
        return false;
    disk->loop_is_ready = false;
    int64_t reported = disk->reported;
    turn(&disk->loop);
    return disk->reported > reported;
}

bool disk_busy(const struct disk *disk)
{
    return disk->jobs > 0;
}

bool disk_is_saturated(const struct disk *disk)
{
    return disk->queued_bytes >= (int64_t)DISK_THREADS * JOB_BYTES;
}

void disk_drain(struct disk *disk)
{
    while (disk_busy(disk))
        uv_run(&disk->loop, UV_RUN_ONCE);
}

void disk_wait(struct disk *disk, double seconds)
{
    struct pollfd events[] = {{disk->has_loop ? uv_backend_fd(&disk->loop) : -1, POLLIN},
                              {disk->alarm, POLLIN}};
    int64_t nanoseconds = (int64_t)(seconds * 1e9);
    struct timespec limit = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    eventfd_t rings = 0;
    ppoll(events, 2, &limit, NULL);
    if (events[0].revents)
        disk->loop_is_ready = true;
    if (events[1].revents)
        eventfd_read(disk->alarm, &rings);
}

void disk_rouse(struct disk *disk)
{
    eventfd_write(disk->alarm, 1);
}
