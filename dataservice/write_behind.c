/* A slot mirrors one aligned stretch of the file, so its whole pages suit direct I/O wherever a
 * write starts. Parts of pages, which neighbouring writes share, go through the page cache. */
#include "dataservice/write_behind.h"

#include "dataservice/file.h"
#include "dataservice/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SLOTS = 4,
    SLOT_BYTES = WRITE_BEHIND_BYTES / SLOTS,
    WRITERS = 3,
};

enum slot_state {
    SLOT_FREE,
    SLOT_BUSY,
    SLOT_FULL,
};

struct slot {
    enum slot_state state;
    int64_t offset, bytes;
    char *mirror;
};

struct write_behind {
    int cached, direct;
    char *memory;
    struct recorder *recorder;
    pthread_t writers[WRITERS];
    int writer_count;

    pthread_mutex_t lock; /* for all below; a busy slot belongs to whoever made it so */
    pthread_cond_t filled, freed;
    struct slot slots[SLOTS];
    bool is_ending;
    int error;
};

static struct slot *take_slot(struct write_behind *behind, enum slot_state state)
{
    struct slot *first = NULL;
    for (struct slot *slot = behind->slots; slot < behind->slots + SLOTS; slot++)
        if (slot->state == state && (!first || slot->offset < first->offset))
            first = slot;
    if (first)
        first->state = SLOT_BUSY;
    return first;
}

static int write_slot(const struct write_behind *behind, const struct slot *slot)
{
    int64_t page = sysconf(_SC_PAGESIZE), end = slot->offset + slot->bytes;
    int64_t pages_start = weir_min(weir_round_up(slot->offset, page), end);
    int64_t cuts[] = {slot->offset, pages_start, weir_max(end / page * page, pages_start), end};
    int error = 0;
    recorder_begin(behind->recorder, WEIR_TRACK_WRITE);
    for (int part = 0; part < 3 && !error; part++)
        error = write_fully(part == 1 ? behind->direct : behind->cached, cuts[part],
                            slot->mirror + cuts[part] % SLOT_BYTES, cuts[part + 1] - cuts[part]);
    recorder_end(behind->recorder, WEIR_TRACK_WRITE, "write", slot->bytes);
    return error;
}

static void relock(struct write_behind *behind, int error)
{
    pthread_mutex_lock(&behind->lock);
    behind->error = behind->error ? behind->error : error;
}

static void *run_writer(void *context)
{
    struct write_behind *behind = context;
    pthread_mutex_lock(&behind->lock);
    for (;;) {
        struct slot *slot = take_slot(behind, SLOT_FULL);
        if (!slot && behind->is_ending)
            break;
        if (!slot) {
            pthread_cond_wait(&behind->filled, &behind->lock);
            continue;
        }
        pthread_mutex_unlock(&behind->lock);
        relock(behind, write_slot(behind, slot));
        slot->state = SLOT_FREE;
        pthread_cond_signal(&behind->freed);
    }
    pthread_mutex_unlock(&behind->lock);
    return NULL;
}

struct write_behind *write_behind_create(int descriptor, struct recorder *recorder)
{
    struct write_behind *behind = weir_allocate(1, sizeof *behind);
    *behind = (struct write_behind){.cached = descriptor,
                                    .direct = open_direct(descriptor),
                                    .memory = aligned_alloc(HUGE_PAGE_BYTES, WRITE_BEHIND_BYTES),
                                    .recorder = recorder,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .filled = PTHREAD_COND_INITIALIZER,
                                    .freed = PTHREAD_COND_INITIALIZER};
    if (behind->direct >= 0 && behind->memory) {
        madvise(behind->memory, WRITE_BEHIND_BYTES, MADV_HUGEPAGE);
        for (int64_t s = 0; s < SLOTS; s++)
            behind->slots[s].mirror = behind->memory + s * SLOT_BYTES;
        while (behind->writer_count < WRITERS &&
               !pthread_create(&behind->writers[behind->writer_count], NULL, run_writer, behind))
            behind->writer_count++;
    }
    if (behind->writer_count > 0)
        return behind;
    write_behind_finish(behind);
    return NULL;
}

static int put_piece(struct write_behind *behind, int64_t offset, const char *data, int64_t bytes)
{
    pthread_mutex_lock(&behind->lock);
    struct slot *slot = NULL;
    while (!(slot = take_slot(behind, SLOT_FREE)))
        pthread_cond_wait(&behind->freed, &behind->lock);
    pthread_mutex_unlock(&behind->lock);

    memcpy(slot->mirror + offset % SLOT_BYTES, data, (size_t)bytes);

    pthread_mutex_lock(&behind->lock);
    *slot = (struct slot){SLOT_FULL, offset, bytes, slot->mirror};
    int error = behind->error;
    pthread_mutex_unlock(&behind->lock);
    pthread_cond_signal(&behind->filled);
    return error;
}

int write_behind_put(struct write_behind *behind, int64_t offset, const char *data, int64_t bytes)
{
    int error = 0;
    for (int64_t done = 0, piece = 0; done < bytes && !error; done += piece) {
        piece = weir_min(bytes - done, SLOT_BYTES - (offset + done) % SLOT_BYTES);
        error = put_piece(behind, offset + done, data + done, piece);
    }
    return error;
}

int write_behind_finish(struct write_behind *behind)
{
    if (!behind)
        return 0;
    pthread_mutex_lock(&behind->lock);
    behind->is_ending = true;
    pthread_cond_broadcast(&behind->filled);
    pthread_mutex_unlock(&behind->lock);
    for (int w = 0; w < behind->writer_count; w++)
        pthread_join(behind->writers[w], NULL);
    int error = behind->error;
    if (behind->direct >= 0)
        close(behind->direct);
    free(behind->memory);
    free(behind);
    return error;
}
