/* Hands out extents of two scratch files, first fit. Large blocks go to one by direct I/O. Small
 * ones go to the other through the page cache, since a trip to the disk for each would dominate. */
#include "dataservice/scratch.h"

#include "dataservice/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_DIRECT_BYTES = 64 << 10
};

struct area {
    weir_file *file; /* made at the first spill */
    int64_t end;
    struct byte_range *holes; /* in order, apart from each other and from `end` */
    int64_t hole_count, hole_capacity;
};

struct scratch {
    weir_session *session;
    struct area small, large;
};

struct scratch *scratch_create(weir_session *session)
{
    struct scratch *scratch = weir_allocate(1, sizeof *scratch);
    scratch->session = session;
    return scratch;
}

void scratch_destroy(struct scratch *scratch)
{
    weir_file_release(scratch->small.file);
    weir_file_release(scratch->large.file);
    free(scratch->small.holes);
    free(scratch->large.holes);
    free(scratch);
}

static weir_status open_area(struct scratch *scratch, struct area *area)
{
    const char *folder = scratch->session->resources.scratch;
    char *path = weir_format("%s/weir-scratch-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    weir_status status = WEIR_OK;
    if (descriptor < 0) {
        status =
            weir_fail(WEIR_FAILED, "cannot spill to %s: %s; name another folder with --scratch",
                      folder, strerror(errno));
    } else {
        area->file = file_adopt(scratch->session, descriptor, weir_format("%s", folder),
                                area == &scratch->large ? WEIR_READ_OFTEN : WEIR_READ_ONCE);
        unlink(path);
    }
    free(path);
    return status;
}

static struct area *area_for(struct scratch *scratch, int64_t size)
{
    return size < LEAST_DIRECT_BYTES ? &scratch->small : &scratch->large;
}

static void remove_hole(struct area *area, int64_t hole)
{
    area->hole_count--;
    memmove(&area->holes[hole], &area->holes[hole + 1],
            (size_t)(area->hole_count - hole) * sizeof *area->holes);
}

static int64_t take(struct area *area, int64_t size)
{
    for (int64_t h = 0; h < area->hole_count; h++) {
        struct byte_range hole = area->holes[h];
        if (hole.bytes < size)
            continue;
        area->holes[h] = (struct byte_range){hole.offset + size, hole.bytes - size};
        if (hole.bytes == size)
            remove_hole(area, h);
        return hole.offset;
    }
    area->end += size;
    return area->end - size;
}

weir_status scratch_allocate(struct scratch *scratch, int64_t bytes, struct backing *backing)
{
    struct area *area = area_for(scratch, pool_size(bytes));
    weir_status status = area->file ? WEIR_OK : open_area(scratch, area);
    if (status != WEIR_OK)
        return status;
    weir_extent extent = {.offset = take(area, pool_size(bytes)), .bytes = bytes};
    *backing = (struct backing){.file = file_retain(area->file),
                                .extents = weir_duplicate(&extent, 1, sizeof extent),
                                .extent_count = 1,
                                .is_scratch = true};
    return WEIR_OK;
}

void scratch_trim(struct scratch *scratch)
{
    /* Failing only leaves the space taken until the session ends. */
    bool trimmed =
        scratch->large.file && ftruncate(scratch->large.file->cached, scratch->large.end) == 0;
    (void)trimmed;
}

void scratch_release(struct scratch *scratch, weir_extent extent)
{
    struct byte_range freed = {extent.offset, pool_size(extent.bytes)};
    struct area *area = area_for(scratch, freed.bytes);
    int64_t h = 0;
    while (h < area->hole_count && area->holes[h].offset + area->holes[h].bytes < freed.offset)
        h++;
    while (h < area->hole_count && area->holes[h].offset <= freed.offset + freed.bytes) {
        freed.offset = weir_min(freed.offset, area->holes[h].offset);
        freed.bytes += area->holes[h].bytes;
        remove_hole(area, h);
    }
    if (freed.offset + freed.bytes == area->end) {
        area->end = freed.offset;
        return;
    }
    if (area->hole_count == area->hole_capacity)
        area->holes = weir_grow(area->holes, area->hole_capacity++, sizeof *area->holes);
    memmove(&area->holes[h + 1], &area->holes[h],
            (size_t)(area->hole_count - h) * sizeof *area->holes);
    area->holes[h] = freed;
    area->hole_count++;
}
