/* Joins pieces of blocks into a new one. Pieces come to host memory from wherever they are, and pin
 * nothing. If a GPU task will read the result and some pieces are on the GPU already, it is joined
 * there instead: those never leave the device, and the others pass through the result's host copy.
 *
 * Binding 0 is the result, and binding p + 1 is the block of piece p if it is copied on the device.
 */
#include "dataservice/file.h"
#include "scheduler/run.h"

static const struct piece *piece_of(const struct job *job, int64_t p)
{
    return &job->run->plan->pieces[job->step->first_piece + p];
}

static struct block *block_on_device(const struct job *job, int64_t p)
{
    int64_t slot = piece_of(job, p)->slot;
    struct block *block = slot == NO_SLOT ? NULL : job->run->slots[slot].block;
    return block && block->copies[TIER_DEVICE].promised ? block : NULL;
}

void gather_choose_tier(struct job *job)
{
    const struct data_service *data = job->run->data;
    int64_t resident = 0;
    for (int64_t p = 0; data->device && job->stage->runs_on_gpu && p < job->step->piece_count;
         p++) {
        const struct block *block = block_on_device(job, p);
        resident += block ? block->copies[TIER_DEVICE].size : 0;
    }
    if (resident == 0 || resident + job->step->block_bytes > data->tiers[TIER_DEVICE].limit)
        return;
    job->tier = TIER_DEVICE;
    job_set_binding_count(job, 1 + job->step->piece_count);
    for (int64_t p = 0; p < job->step->piece_count; p++) {
        job->bindings[1 + p].block = block_on_device(job, p);
        job->writes_through_host |= !job->bindings[1 + p].block;
    }
}

static struct block *bound_source(const struct job *job, int64_t p)
{
    return job->tier == TIER_DEVICE ? job->bindings[1 + p].block : NULL;
}

static void piece_copied(void *context)
{
    struct job *job = context;
    if (--job->outstanding == 0) {
        job->state = JOB_FINISHED;
        job->run->changed = true;
    }
}

/* A result that is one run of an input file is read from there again, rather than spilled. */
static void back_by_file(const struct job *job, struct block *result)
{
    weir_file *file = NULL;
    weir_extent run = {0};
    for (int64_t p = 0; p < job->step->piece_count; p++) {
        const struct piece *piece = piece_of(job, p);
        const struct block *block =
            piece->slot == NO_SLOT ? NULL : job->run->slots[piece->slot].block;
        if (!block || block->backing.is_scratch || block->backing.extent_count != 1 ||
            block->backing.extents[0].checksum != 0)
            return;
        int64_t offset =
            block->backing.extents[0].offset + block->skew + piece->address.range.offset;
        if (p == 0) {
            file = block->backing.file;
            run.offset = offset;
        }
        if (block->backing.file != file || offset != run.offset + run.bytes)
            return;
        run.bytes += piece->address.range.bytes;
    }
    if (run.bytes > 0)
        result->backing =
            (struct backing){file_retain(file), weir_duplicate(&run, 1, sizeof run), 1};
}

weir_status gather_start(struct job *job)
{
    struct run *run = job->run;
    struct block *result = job->bindings[0].block;
    if (job->bindings[0].pinned[TIER_HOST]) {
        weir_status status = block_begin_write(result, TIER_HOST, NULL);
        if (status != WEIR_OK)
            return status;
    }
    if (job->tier == TIER_HOST)
        back_by_file(job, result);
    struct completion done = {piece_copied, job};
    job->state = JOB_RUNNING;
    job->chunks = 0;
    job->outstanding = job->step->piece_count;
    for (int64_t p = 0, offset = 0; p < job->step->piece_count; p++) {
        const struct piece *piece = piece_of(job, p);
        if (piece->slot != NO_SLOT)
            run_foresee(run, piece->slot, piece->next_use);
        if (bound_source(job, p)) {
            piece_copied(job);
        } else if (piece->slot == NO_SLOT) {
            protocol_fetch(run->data->protocol, piece->rank, piece->address,
                           (char *)result->copies[TIER_HOST].data + offset, done);
        } else {
            /* The fetch holds the block from here on, which also keeps it from being overwritten.
             */
            block_fetch(run->slots[piece->slot].block, piece->address.range,
                        (char *)result->copies[TIER_HOST].data + offset, done);
            run_settle_slot(run, piece->slot, 1);
        }
        offset += piece->address.range.bytes;
    }
    return WEIR_OK;
}

bool gather_can_finish(const struct job *job)
{
    for (int64_t p = 0; p < job->step->piece_count; p++) {
        const struct block *source = bound_source(job, p);
        if (source && !(block_sealed(source) && source->copies[TIER_DEVICE].valid))
            return false;
    }
    return true;
}

weir_status gather_finish(struct job *job)
{
    if (job->tier == TIER_HOST)
        return WEIR_OK;
    struct data_service *data = job->run->data;
    struct block *result = job->bindings[0].block;
    weir_status status = block_begin_write(result, TIER_DEVICE, NULL);
    for (int64_t p = 0, offset = 0; p < job->step->piece_count && status == WEIR_OK; p++) {
        struct byte_range range = piece_of(job, p)->address.range;
        struct block *source = bound_source(job, p);
        char *to = (char *)result->copies[TIER_DEVICE].data + offset;
        if (source) {
            const char *from = source->copies[TIER_DEVICE].data;
            status = data->device->copy(data->device, to, from + range.offset, range.bytes);
            block_unpin(source, TIER_DEVICE);
            job->bindings[1 + p] = (struct binding){0};
            run_settle_slot(job->run, piece_of(job, p)->slot, 1);
        } else {
            const char *from = result->copies[TIER_HOST].data;
            status = data->device->upload(data->device, to, from + offset, range.bytes);
            data->device_copy_bytes += range.bytes;
        }
        offset += range.bytes;
    }
    return status;
}
