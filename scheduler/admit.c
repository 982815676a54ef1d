/* Admission: picks a step's device, sizes its scratch, reserves its whole working set and starts
 * its loads. Admitting ahead of the workers is the prefetch. */
#include "dataservice/disk.h"
#include "scheduler/run.h"

#include <stdlib.h>

enum {
    LEAST_CHUNK_BYTES = 96 << 10, /* less is not worth waking a worker for */
    MOST_CHUNK_BYTES = 4 << 20,   /* more would leave peers and the disk unattended for too long */
    CHUNKS_PER_WORKER = 8,
    MOST_CHUNKS = 4096,
    MOST_AHEAD_BYTES = 256 << 20,
    STATE_SHARE = 8,
    OWED_SEARCH = 256,
};

static int64_t scratch_size(int64_t bytes)
{
    return bytes > 0 ? pool_size(bytes) : 0;
}

static bool try_device(struct job *job)
{
    const struct run *run = job->run;
    if (!run->data->device)
        return false;
    int64_t scratch =
        scratch_size(stage_device_bytes(job->stage, run->graph, job->step->rows.rows));
    int64_t bytes = job->step->block_bytes + scratch;
    if (job->stage->runs_on_gpu && bytes <= run->data->tiers[TIER_DEVICE].limit) {
        job->tier = TIER_DEVICE;
        job->scratch_size = scratch;
        return true;
    }
    const struct node *nodes = &run->graph->nodes[job->stage->first_node];
    if (job->stage->needs_gpu)
        data_fail(run->data, weir_fail(WEIR_BAD_INPUT,
                                       "%s is pinned to the GPU, where a task needs %s; "
                                       "raise --gpu-memory, or lower --block",
                                       node_title(nodes).text, weir_size(bytes).text));
    for (int n = 0; n < job->stage->node_count; n++)
        if (nodes[n].runs_on_gpu || !filter_can_use_gpu(nodes[n].filter)) /* not pinned to it */
            scheduler_note_cpu_filter(run->scheduler, nodes[n].filter, job->stage->runs_on_gpu);
    return false;
}

static int64_t touched_bytes(const struct job *job)
{
    int64_t bytes = 0;
    for (int64_t o = 0; o < job->step->use_count; o++)
        bytes += job->uses[o].rows.rows *
                 job->run->graph->streams[job->stage->operands[o].stream].row_bytes;
    return bytes;
}

/* Cuts a CPU task for the workers. Its scratch grows with the lanes and chunks, so there are only
 * as many as leave room for the next job; one of each always fits. */
static void cut_chunks(struct job *job)
{
    const struct stage *stage = job->stage;
    int64_t rows = job->step->rows.rows;
    int64_t workers = job->run->data->session->resources.threads;
    int64_t chunks = 1;
    if (stage->divisible) {
        int64_t bytes = touched_bytes(job);
        int64_t shares =
            workers > 1 ? weir_min(bytes / LEAST_CHUNK_BYTES, CHUNKS_PER_WORKER * workers) : 1;
        chunks = weir_clamp(weir_max(shares, bytes / MOST_CHUNK_BYTES), 1, MOST_CHUNKS);
    }
    int64_t least = job->step->block_bytes + pool_size(stage->lane_bytes + stage->partial_bytes);
    int64_t spare = (job->run->data->tiers[TIER_HOST].limit - least) / 4 - PAGE_BYTES;
    chunks = weir_clamp(spare / weir_max(stage->partial_bytes, 1), 1, chunks);
    job->chunk_rows = weir_round_up(weir_max(weir_divide_up(rows, chunks), 1), stage->grain);
    job->chunks = (int)weir_max(weir_divide_up(rows, job->chunk_rows), 1);
    int64_t lanes = stage->lane_bytes > 0 ? spare / stage->lane_bytes : workers;
    job->lanes = (int)weir_clamp(lanes, 1, weir_min(workers, job->chunks));
    job->scratch_size =
        scratch_size(job->lanes * stage->lane_bytes + job->chunks * stage->partial_bytes);
}

static bool state_grows(const struct run *run, const struct step *step)
{
    const struct stage *stage = &run->plan->stages[step->stage];
    return step->kind == STEP_TASK && run->graph->nodes[stage->first_node].filter->state_grows;
}

/* The size of a state that grows is known only once the task before has run. */
static bool waits_for_state(const struct run *run, const struct step *step)
{
    if (!state_grows(run, step))
        return false;
    const struct use *use =
        &run->plan->uses[step->first_use + run->plan->stages[step->stage].state];
    return run->slots[use->slot].block->parts_done < use->part;
}

/* Enough to double the state, or to take in all of the input. More is granted if there is room. */
static void allow_growth(struct job *job)
{
    struct data_service *data = job->run->data;
    int64_t limit = data->tiers[TIER_HOST].limit;
    int64_t planned = pool_size(job->run->plan->slots[job->uses[job->stage->state].slot].bytes);
    int64_t state = pool_size(job->bindings[job->stage->state].block->bytes);
    int64_t needed =
        job->step->block_bytes - planned + state + job->scratch_size + job->extra_bytes;
    int64_t wanted = pool_size(2 * state) + 4 * touched_bytes(job) +
                     limit / STATE_SHARE / data->session->resources.threads;
    job->state_allowance = weir_clamp(limit - needed, 0, wanted);
    job->extra_bytes += job->state_allowance;
    data_fail(data, weir_budget_require(data->session, needed, "a filter's state"));
}

void job_set_binding_count(struct job *job, int64_t count)
{
    while (job->binding_capacity < count)
        WEIR_APPEND(job->bindings, job->binding_capacity)->block = NULL;
    while (job->binding_count < count)
        job->bindings[job->binding_count++] = (struct binding){0};
}

static void prepare(struct run *run, struct job *job)
{
    const struct step *step = &run->plan->steps[run->admitted];
    *job = (struct job){
        .run = run,
        .step = step,
        .stage = &run->plan->stages[step->stage],
        .uses = &run->plan->uses[step->first_use],
        .tier = TIER_HOST,
        .bindings = job->bindings,
        .binding_capacity = job->binding_capacity,
        .chunk_rows = step->rows.rows,
        .chunks = 1,
        .lanes = 1,
    };
    job_set_binding_count(job, step->use_count);
    for (int64_t u = 0; u < step->use_count; u++)
        if (job->uses[u].slot != NO_SLOT)
            job->bindings[u].block = run->slots[job->uses[u].slot].block;
    if (step->kind == STEP_GATHER)
        gather_choose_tier(job);
    else if (step->kind == STEP_TASK && !try_device(job))
        cut_chunks(job);
    job->extra_bytes = step->kind == STEP_TASK ? job->stage->emit_bytes : 0;
    job->grows = state_grows(run, step);
    if (job->grows)
        allow_growth(job);
}

/* Whether a use's bytes go through the tier that the job does not run on. */
static bool passes_through(const struct job *job, int64_t u)
{
    const struct block *block = job->bindings[u].block;
    if (job->step->kind == STEP_GATHER)
        return u == 0 && job->writes_through_host;
    return use_needs_content(&job->uses[u]) && !block->copies[job->tier].promised &&
           (job->tier == TIER_DEVICE || block->copies[TIER_DEVICE].promised);
}

static void pin_tier(struct job *job, enum tier tier)
{
    for (int64_t b = 0; b < job->binding_count; b++) {
        struct binding *binding = &job->bindings[b];
        if (binding->block && (tier == job->tier || passes_through(job, b))) {
            block_pin(binding->block, tier);
            binding->pinned[tier] = true;
        }
    }
}

static bool must_load(const struct job *job, int64_t u)
{
    const struct block *block = job->bindings[u].block;
    return block && use_needs_content(&job->uses[u]) && !block->copies[TIER_HOST].promised &&
           !block->copies[TIER_DEVICE].promised;
}

static int64_t most_ahead(const struct run *run)
{
    return weir_min(run->data->tiers[TIER_HOST].limit / 4, MOST_AHEAD_BYTES);
}

/* Whether even the best victim was made in this round for one of the next steps to read. */
static bool evicts_what_is_due(const struct run *run, const struct tier_budget *budget)
{
    const struct block *victim = budget->victim_count > 0 ? budget->victims[0] : NULL;
    int64_t horizon = weir_min(run->admitted + run->window, run->plan->step_count);
    return victim && !victim->backing.file && victim->next_use < run->scheduler->use_base + horizon;
}

/* A step that would keep a worker busy goes in at any cost. Beyond that, steps go in only up to a
 * share of the budget, and evict only if they have a transfer to overlap with the work. */
static bool find_room(const struct job *job, enum tier tier, int64_t need)
{
    const struct run *run = job->run;
    const struct tier_budget *budget = &run->data->tiers[tier];
    bool shared = job->step->kind == STEP_TASK && job->stage->divisible;
    /* What waits in line could not make way for a state that grows. */
    if (tier == TIER_HOST && run->growers > 0 &&
        run->working >= run->data->session->resources.threads &&
        budget->used - budget->evictable + need > budget->limit / STATE_SHARE)
        return false;
    if (run->working > (shared ? 1 : run->data->session->resources.threads)) {
        if (tier == TIER_HOST && run->fresh_bytes + need > most_ahead(run))
            return false;
        bool transfers = job->step->kind == STEP_GATHER;
        for (int64_t u = 0; u < job->step->use_count && !transfers; u++)
            transfers = must_load(job, u);
        if (transfers && disk_is_saturated(run->data->disk))
            return false; /* its buffer would be fresh pages, for nothing */
        if (!transfers || evicts_what_is_due(run, budget))
            return budget->used + need <= budget->limit;
    }
    return data_make_room(run->data, tier, need);
}

static bool reserve_tier(struct job *job, enum tier tier)
{
    struct data_service *data = job->run->data;
    int64_t need = tier == job->tier ? job->scratch_size + job->extra_bytes : 0;
    for (int64_t u = 0; u < job->step->use_count; u++)
        if (job->bindings[u].pinned[tier])
            need += block_need(job->bindings[u].block, tier);
    if (need > 0 && !find_room(job, tier, need))
        return false;

    for (int64_t u = 0; u < job->step->use_count; u++)
        if (job->bindings[u].pinned[tier])
            block_hold(job->bindings[u].block, tier);
    if (tier == job->tier) {
        data_use(data, tier, job->scratch_size + job->extra_bytes);
        job->scratch_reserved = true;
    }
    if (tier == TIER_HOST)
        job->fresh_bytes = need;
    return true;
}

static void promise_copies(struct job *job)
{
    for (int64_t u = 0; u < job->step->use_count; u++) {
        struct block *block = job->bindings[u].block;
        if (!block)
            continue;
        if (must_load(job, u)) {
            block->copies[TIER_HOST].promised = true;
            block_load(block);
        }
        block->copies[job->tier].promised = true;
        if (job->uses[u].mode != USE_READ)
            block->copies[other_tier(job->tier)].promised = false;
        const struct slot *slot = &job->run->plan->slots[job->uses[u].slot];
        struct slot_state *state = &job->run->slots[job->uses[u].slot];
        if (slot->is_owed && job->uses[u].mode != USE_READ && state->remote_bytes > 0) {
            state->counts_as_owed = true;
            job->run->owed_bytes += slot->bytes;
        }
        run_foresee(job->run, job->uses[u].slot, job->uses[u].next_use);
    }
}

/* Back-pressure between ranks. It waits only for a reader that comes earlier in the shared order,
 * and which therefore does not wait for this step. */
static bool waits_for_peers(struct run *run)
{
    const struct plan *plan = run->plan;
    if (run->owed_bytes <= most_ahead(run))
        return false;
    while (!plan->slots[run->oldest_owed].is_owed || run->slots[run->oldest_owed].remote_bytes == 0)
        run->oldest_owed++;
    for (int64_t s = run->oldest_owed;
         s < weir_min(run->oldest_owed + OWED_SEARCH, plan->slot_count); s++)
        if (run->slots[s].counts_as_owed && run->slots[s].remote_bytes > 0 &&
            plan->slots[s].remote_use <= run->admitted)
            return true;
    return false;
}

bool job_admit(struct run *run)
{
    if (run->cramped > 0 ||
        run->admitted == weir_min(run->plan->step_count, run->oldest + run->window))
        return false;
    struct job *job = run_job(run, run->admitted);
    if (job->state == JOB_NEW || job->state == JOB_RETIRED) {
        if (waits_for_state(run, &run->plan->steps[run->admitted]) || waits_for_peers(run))
            return false;
        prepare(run, job);
        pin_tier(job, TIER_DEVICE);
        job->state = JOB_PINNED_DEVICE;
    }
    /* The device comes first, because making room there may take room on the host. */
    if (job->state == JOB_PINNED_DEVICE) {
        if (!reserve_tier(job, TIER_DEVICE))
            return false;
        pin_tier(job, TIER_HOST);
        job->state = JOB_PINNED_HOST;
    }
    if (!reserve_tier(job, TIER_HOST))
        return false;
    promise_copies(job);
    job->state = JOB_WAITING;
    run->admitted++;
    run->growers += job->grows;
    run->working += job->step->kind != STEP_GATHER;
    run->fresh_bytes += job->fresh_bytes;
    return true;
}

void job_release(struct job *job)
{
    struct data_service *data = job->run->data;
    for (int64_t u = 0; u < job->binding_count; u++)
        for (enum tier tier = 0; tier < TIERS; tier++)
            if (job->bindings[u].pinned[tier])
                block_unpin(job->bindings[u].block, tier);
    data_release(data, job->tier, job->scratch, job->scratch_size);
    emission_release(job);
    if (job->scratch_reserved)
        data_use(data, job->tier, -job->scratch_size - job->extra_bytes);
    free(job->lane_taken);
    job->state = JOB_RETIRED;
}

void job_withdraw_next(struct run *run)
{
    struct job *job = run_job(run, run->admitted);
    if (job->state == JOB_PINNED_DEVICE || job->state == JOB_PINNED_HOST)
        job_release(job);
}
