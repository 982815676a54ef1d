/* A plan is one rank's share of a graph, as a list of steps. It names nodes and streams by number
 * and holds no parameters or blocks, so it serves every graph with the same hash. A graph that
 * takes several rounds keeps its stages, and has the steps listed again for each round.
 *
 * All ranks list their steps in one topological order: by pass, band, lane, task index and stage.
 */
#ifndef WEIR_SCHEDULER_PLAN_H
#define WEIR_SCHEDULER_PLAN_H

#include "dataservice/protocol.h"
#include "runtime/graph.h"
#include "runtime/task.h"
#include "scheduler/map.h"

/* A stream as a stage touches it. Connections that see the same rows share one operand. */
struct operand {
    int stream;
    int node, connection; /* the first that names it */
    weir_access access;
    bool writes;
    bool fused;     /* it lives and dies inside the stage, so it has no blocks */
    int overwrites; /* the operand whose buffer it may take, or -1 */
};

enum {
    MOST_FUSED_NODES = 64
};

/* Consecutive nodes that run as one: each slice passes through all of them. */
struct stage {
    int first_node, node_count;
    int band; /* stages of one band are linked only by index, so their tasks interleave */
    struct operand *operands;
    int operand_count;
    int *wiring; /* the operand of every connection, node after node */
    int wiring_count;
    int most_connections; /* of one node */
    bool divisible;
    bool runs_on_gpu, needs_gpu;
    int state;          /* the operand, or -1 */
    int64_t emit_bytes; /* for the blocks that a task is emitting */
    int64_t grain;
    int64_t slice_rows;
    int64_t lane_bytes;           /* what each CPU worker needs: scratch, then the fused slices */
    int64_t partial_bytes;        /* the REDUCE partials of one chunk */
    int64_t scratch_bytes[TIERS]; /* the most that one of its filters asks for */
};

/* A block that the run touches on this rank. */
struct slot {
    int stream; /* -1 for one that only a gather makes */
    int64_t block;
    int64_t bytes;
    int64_t parts;        /* steps that write it */
    int64_t reads;        /* uses and pieces that read it */
    int64_t remote_bytes; /* that peers will ask for */
    int64_t last_write, first_use, remote_use;
    bool is_owed; /* to a peer that reads it as it comes, and that this rank should not outrun */
};

enum use_mode {
    USE_READ,
    USE_WRITE,
    USE_REDUCE, /* a write that CPU work needs only at its end */
};

enum {
    NO_SLOT = -1,
    NO_USE = -1,
};

/* What one operand means for one step. */
struct use {
    int64_t slot; /* NO_SLOT if it is fused or has no rows */
    enum use_mode mode;
    int64_t part;   /* a write: how many come before it */
    int64_t offset; /* bytes into the block */
    weir_region rows;
    int64_t after;    /* the step that writes the slot last before this one, or NO_USE */
    int64_t next_use; /* the step that touches the slot next, or NO_USE */
};

/* Bytes that a gather copies. */
struct piece {
    int rank;
    int64_t slot; /* NO_SLOT if it is on another rank */
    struct address address;
    int64_t next_use;
};

enum step_kind {
    STEP_TASK,   /* one use for each of the stage's operands */
    STEP_GATHER, /* joins pieces into its one use */
    STEP_MERGE,  /* folds its second use, a peer's partial, into its first; or only zeroes that */
};

struct step {
    enum step_kind kind;
    int stage;
    bool finishes; /* the call of `finish` for a copy, whose index follows those of the tasks */
    int64_t index, copy;
    weir_region rows;
    int64_t first_use, use_count;
    int64_t first_piece, piece_count;
    int64_t block_bytes; /* of all the buffers that it uses */
};

struct plan {
    uint64_t hash;
    struct stage *stages;
    int stage_count;
    struct slot *slots;
    int64_t slot_count;
    struct map slot_index;
    struct use *uses;
    int64_t use_count;
    struct piece *pieces;
    int64_t piece_count;
    struct step *steps;
    int64_t step_count;
    int64_t slot_room, use_room, piece_room, step_room;

    /* These three are the largest over the ranks, so all ranks decide alike by them. */
    int64_t bytes;      /* of the plan itself */
    int64_t least_room; /* the budget of the hungriest step */
    int hungriest_stage;
};

/* What shapes a plan besides the graph. */
struct plan_limits {
    int64_t room;        /* the smaller of the tiers' budgets; the same on all ranks */
    int64_t cache_bytes; /* one core's L2 */
    int64_t plan_bytes;  /* the most for a graph that takes one round */
    bool fuses;
};

/* Fuses the graph's nodes into the plan's stages. */
void plan_stages(struct plan *plan, const weir_graph *graph, struct plan_limits limits);

/* The scratch of a task that runs on the device, where fused streams are whole blocks. */
int64_t stage_device_bytes(const struct stage *stage, const weir_graph *graph, int64_t rows);

/* About the most that any task of the stage can need, as far as its blocks are known beforehand. */
int64_t stage_most_bytes(const struct stage *stage, const weir_graph *graph);

struct course;

/* Collective; all ranks must be known to be coming. Replaces the plan's steps by those of the
 * course's next round. */
weir_status plan_round(struct plan *plan, struct course *course, struct plan_limits limits);
void plan_destroy(struct plan *plan); /* takes NULL */

/* An emitter for a stream, without its memory. */
struct emitter emitter_for(const struct graph_stream *stream);

/* A block with at most this much is copied out of an emitter's buffer, which is then used again. */
int64_t emitter_copy_bytes(const struct emitter *emitter);

static inline struct key slot_key(int64_t stream, int64_t block)
{
    return (struct key){stream, block, -1};
}

static inline const weir_port *operand_port(const weir_graph *graph, const struct operand *operand)
{
    return node_port(&graph->nodes[operand->node], operand->connection);
}

/* The plans that ran lately, newest last. */
struct plan_cache {
    struct plan **plans;
    int64_t count;
    int64_t bytes;
    int64_t limit; /* a graph whose plan would be larger goes in rounds; 0 for PLAN_CACHE_BYTES */
};

/* Takes the plan with this hash out of the cache, or returns NULL. */
struct plan *plan_cache_take(struct plan_cache *cache, uint64_t hash);

/* Takes over a plan, and destroys the oldest ones until the rest are within PLAN_CACHE_BYTES. */
void plan_cache_put(struct plan_cache *cache, struct plan *plan);
void plan_cache_destroy(struct plan_cache *cache);

/* Plans up to this size belong to the process's fixed footprint. A larger one is charged. */
enum {
    PLAN_CACHE_BYTES = 8 << 20
};

#endif
