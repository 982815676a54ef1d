/* The end of a round. Each rank tells all the others what it emitted and how long it worked. The
 * emitted blocks then join their streams, by task and sequence, and streams that are whole close.
 */
#include "dataservice/array.h"
#include "runtime/transport.h"
#include "scheduler/course.h"

#include <stdlib.h>
#include <string.h>

enum {
    EFFORT_WORDS = sizeof(struct effort) / sizeof(int64_t)
};

struct words {
    int64_t *items;
    int count;
};

static void put(struct words *words, int64_t word)
{
    *WEIR_APPEND(words->items, words->count) = word;
}

static int64_t state_bytes(const weir_graph *graph, const struct node *node)
{
    const struct block_table *states =
        stream_blocks(graph->streams[node->streams[node_connections(node)]].handle);
    int64_t bytes = 0;
    for (int64_t place = 0; place < states->capacity; place++)
        bytes += states->entries[place].block ? states->entries[place].block->bytes : 0;
    return bytes;
}

static void put_efforts(const struct course *course, const struct effort *efforts,
                        struct words *words)
{
    struct effort *own = weir_duplicate(efforts, course->band_count, sizeof *own);
    for (int64_t e = course->waiting_count; e < course->emitted_count; e++) {
        const struct graph_stream *stream = &course->graph->streams[course->emitted[e].stream];
        struct effort *effort = &own[course->band_of[stream->producer]];
        effort->emitted_bytes += pool_size(course->emitted[e].rows * stream->row_bytes);
        effort->emitted_groups += course->emitted[e].group_count;
    }
    for (int b = 0; b < course->band_count; b++) {
        int first = course->bands[b].first_node;
        const struct node *node = &course->graph->nodes[first];
        if (node->has_state && node->routing == WEIR_BY_LABEL)
            own[b].state_bytes = state_bytes(course->graph, node);
        for (int64_t copy = 0; course->ended[first] && copy < node->copies; copy++)
            own[b].ended_copies += course->ended[first][copy];
        for (int w = 0; w < EFFORT_WORDS; w++)
            put(words, ((const int64_t *)&own[b])[w]);
    }
    free(own);
}

static void put_block(const struct emitted *block, struct words *words)
{
    put(words, block->stream);
    put(words, block->task);
    put(words, block->sequence);
    put(words, block->rows);
    put(words, block->group_count);
    for (int64_t g = 0; g < block->group_count; g++)
        put(words, (int64_t)block->groups[g].partition << 32 | block->groups[g].rows);
}

/* Returns the word after the block. */
static const int64_t *take_block(struct course *course, int home, const int64_t *word)
{
    struct emitted *block = WEIR_APPEND(course->emitted, course->emitted_count);
    int64_t count = word[4];
    struct group *groups = count > 0 ? weir_allocate(count, sizeof *groups) : NULL;
    *block = (struct emitted){(int)word[0], home, word[1], word[2], word[3], NULL, groups, count};
    word += 5;
    for (int64_t g = 0, row = 0; g < count; row += groups[g++].rows, word++)
        groups[g] = (struct group){row, (int32_t)(*word & INT32_MAX), (int32_t)(*word >> 32)};
    return word;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct emitted *a = left;
    const struct emitted *b = right;
    if (a->task != b->task)
        return a->task < b->task ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void join_stream(const struct course *course, struct emitted *block)
{
    weir_stream *stream = course->graph->streams[block->stream].handle;
    weir_layout *layout = stream->description.layout;
    if (block->block && course_needs(course, block->stream, layout->blocks))
        table_add(stream_blocks(stream), layout->blocks, block->block);
    else
        block_release(block->block);
    for (int64_t g = 0; g < block->group_count; g++) {
        struct group *group = WEIR_APPEND(stream->directory.groups, stream->directory.count);
        *group = block->groups[g];
        group->first_row += layout->rows;
    }
    free(block->groups);
    layout_append(layout, block->rows, block->home);
}

static void join_streams(struct course *course)
{
    const weir_graph *graph = course->graph;
    bool sorted = true;
    for (int64_t e = 1; e < course->emitted_count && sorted; e++)
        sorted = compare_blocks(&course->emitted[e - 1], &course->emitted[e]) <= 0;
    if (!sorted)
        qsort(course->emitted, (size_t)course->emitted_count, sizeof(struct emitted),
              compare_blocks);
    course->waiting_count = 0;
    for (int64_t e = 0; e < course->emitted_count; e++) {
        struct emitted *block = &course->emitted[e];
        const struct band *band = band_of(course, graph->streams[block->stream].producer);
        if (band->closed || block->task < band_frontier(band) + band->finished)
            join_stream(course, block);
        else
            course->emitted[course->waiting_count++] = *block;
    }
    course->emitted_count = course->waiting_count;
    for (const struct graph_stream *stream = graph->streams;
         stream < graph->streams + graph->stream_count; stream++)
        if (stream->port && access_emits(stream->port->access) &&
            stream->description.layout->open && band_of(course, stream->producer)->closed)
            layout_close(stream->description.layout);
}

static void find_ended_sources(struct course *course, const struct effort *const *efforts)
{
    for (int b = 0; b < course->band_count; b++) {
        int64_t going = course->graph->nodes[course->bands[b].first_node].copies;
        for (int rank = 0; rank < course->graph->session->resources.ranks; rank++)
            going -= efforts[rank][b].ended_copies;
        course->bands[b].ended = going == 0;
    }
}

void course_harvest(struct course *course, const struct effort *efforts, double seconds)
{
    const weir_session *session = course->graph->session;
    struct words words = {0};
    put(&words, (int64_t)(1e6 * seconds));
    put_efforts(course, efforts, &words);
    for (int64_t e = course->waiting_count; e < course->emitted_count; e++)
        put_block(&course->emitted[e], &words);

    int *starts = NULL;
    int64_t *all = transport_gather(session->transport, words.items, words.count, &starts);
    const struct effort **all_efforts = weir_allocate(session->resources.ranks, sizeof(void *));
    int64_t longest = 0;
    for (int rank = 0; rank < session->resources.ranks; rank++) {
        const int64_t *word = all + starts[rank];
        longest = weir_max(longest, *word++);
        all_efforts[rank] = (const struct effort *)word;
        word += (int64_t)course->band_count * EFFORT_WORDS;
        while (rank != session->resources.rank && word < all + starts[rank + 1])
            word = take_block(course, rank, word);
    }
    find_ended_sources(course, all_efforts);
    /* The pace comes first: what has just been emitted is no backlog. */
    pressure_learn(course, all_efforts, 1e-6 * (double)longest);
    join_streams(course);
    course_forget(course);
    free(all_efforts);
    free(all);
    free(starts);
    free(words.items);
}
