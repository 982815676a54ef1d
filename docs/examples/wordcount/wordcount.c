/* Counts words on a labelled stream. A word is labelled by its hash, so all its occurrences reach
 * one partition, whose state is a hash table. Words are separated by ASCII white space. */
#include <weir/filter.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *word_end(const char *at, const char *end)
{
    while (at < end && *at != ' ' && (*at < '\t' || *at > '\r'))
        at++;
    return at;
}

static weir_status split_cpu(weir_task *task)
{
    weir_view text = weir_task_input(task, 0);
    const char *end = weir_row(&text, text.rows);
    weir_status status = WEIR_OK;
    for (const char *word = text.data; word < end && !status; word++) {
        int64_t length = word_end(word, end) - word;
        if (length == 0)
            continue;
        uint64_t label = weir_hash(word, length, 0);
        bool is_last = word + length == end; /* any other brings its own space */
        status = weir_task_emit_labelled(task, 0, label, word, length + !is_last);
        if (is_last)
            return status ? status : weir_task_emit_labelled(task, 0, label, " ", 1);
        word += length;
    }
    return status;
}

static const weir_filter split_words = {
    .name = "split_words",
    .help = "Send each word, and a space, to the partition of its hash",
    .inputs = {{"text", WEIR_U8}},
    .outputs = {{"words", WEIR_U8, WEIR_LABELLED}},
    .cpu = split_cpu,
};

struct entry {
    int64_t count, length;
    char text[];
};

/* State may move, so it holds offsets and no pointers. The entries are followed by the slots of a
 * hash table, one for every 16 bytes of `capacity`, which is a power of two. */
struct table {
    int64_t capacity;
    int64_t used; /* the entry here is the word that is arriving, perhaps over several tasks */
    char entries[];
};

static struct entry *entry_at(struct table *table, int64_t offset)
{
    return (struct entry *)(table->entries + offset);
}

static int64_t entry_bytes(int64_t length)
{
    return weir_round_up((int64_t)sizeof(struct entry) + length, 8);
}

/* The slot that holds this word's offset plus one, or else the empty slot that should. */
static int64_t *find_slot(struct table *table, const struct entry *word)
{
    int64_t *slots = (int64_t *)(table->entries + table->capacity);
    for (uint64_t hash = weir_hash(word->text, word->length, 1);; hash++) {
        int64_t *slot = &slots[hash & (uint64_t)(table->capacity / 16 - 1)];
        const struct entry *known = *slot ? entry_at(table, *slot - 1) : word;
        if (known->length == word->length && !memcmp(known->text, word->text, (size_t)word->length))
            return slot;
    }
}

/* Returns the table with room for `more` bytes of the arriving word, or NULL if the budget has
 * none.
 */
static struct table *make_room(weir_task *task, struct table *old, int64_t more)
{
    int64_t length = old->capacity ? entry_at(old, old->used)->length : 0;
    int64_t capacity = weir_max(old->capacity, 1024);
    while (capacity < old->used + entry_bytes(length + more) + entry_bytes(0))
        capacity *= 2;
    if (capacity == old->capacity)
        return old;
    struct table *table = weir_task_replace_state(task, (int64_t)sizeof *old + capacity * 3 / 2);
    if (!table)
        return NULL;
    memcpy(table, old, sizeof *old + (size_t)old->capacity);
    table->capacity = capacity;
    for (int64_t at = 0; at < table->used; at += entry_bytes(entry_at(table, at)->length))
        *find_slot(table, entry_at(table, at)) = at + 1;
    return table;
}

static void count_word(struct table *table, const struct entry *word)
{
    int64_t *slot = find_slot(table, word);
    if (*slot == 0) {
        *slot = table->used + 1;
        table->used += entry_bytes(word->length);
    }
    entry_at(table, *slot - 1)->count++;
    *entry_at(table, table->used) = (struct entry){0};
}

static weir_status count_cpu(weir_task *task)
{
    struct table *table = weir_task_state(task);
    weir_view words = weir_task_input(task, 0);
    const char *end = weir_row(&words, words.rows);
    for (const char *at = words.data; at < end; at++) {
        int64_t length = word_end(at, end) - at;
        table = make_room(task, table, length);
        if (!table)
            return WEIR_FAILED;
        struct entry *word = entry_at(table, table->used);
        memcpy(word->text + word->length, at, (size_t)length);
        word->length += length;
        at += length;
        if (at == end)
            break;
        count_word(table, word);
    }
    return WEIR_OK;
}

static weir_status count_finish(weir_task *task)
{
    struct table *table = weir_task_state(task);
    weir_status status = WEIR_OK;
    for (int64_t at = 0; at < table->used && !status;) {
        const struct entry *word = entry_at(table, at);
        char count[24];
        int length = snprintf(count, sizeof count, "\t%" PRId64 "\n", word->count);
        weir_task_emit(task, 0, word->text, word->length);
        status = weir_task_emit(task, 0, count, length);
        at += entry_bytes(word->length);
    }
    return status;
}

static const weir_filter count_words = {
    .name = "count_words",
    .help = "Count the words of each partition, and give a line for each at the end",
    .inputs = {{"words", WEIR_U8}},
    .outputs = {{"lines", WEIR_U8, WEIR_EMIT}},
    .routing = WEIR_BY_LABEL,
    .state_size = sizeof(struct table),
    .state_grows = true,
    .cpu = count_cpu,
    .finish = count_finish,
};

WEIR_PLUGIN(&split_words, &count_words)
