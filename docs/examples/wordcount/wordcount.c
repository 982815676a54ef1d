/* Counts the words of a text, which white space separates. A word is labelled by its hash, so all
 * its occurrences reach one partition, whose state is a hash table. */
#include <weir/filter.h>

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* One row of the labelled stream. Its unused bytes are zeros. */
struct word {
    uint8_t length;
    char text[63];
};

static weir_status split_cpu(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    const char *text = in.data;
    weir_status status = WEIR_OK;
    for (int64_t at = 0; at < in.rows && !status; at++) {
        struct word word = {0};
        for (; at < in.rows && !isspace((unsigned char)text[at]); at++) {
            if (word.length == sizeof word.text)
                return weir_fail(WEIR_BAD_INPUT, "the word '%.20s...' is longer than %zu bytes",
                                 word.text, sizeof word.text);
            word.text[word.length++] = text[at];
        }
        if (word.length > 0)
            status = weir_task_emit_labelled(task, 0, weir_hash(&word, sizeof word, 0), &word, 1);
    }
    return status;
}

static const weir_filter split_words = {
    .name = "split_words",
    .help = "Send each word, of up to 63 bytes, to the partition of its hash",
    .inputs = {{"text", WEIR_U8, .cols = 1}},
    .outputs = {{"words", WEIR_U8, WEIR_LABELLED, .cols = sizeof(struct word)}},
    .cpu = split_cpu,
};

struct table {
    int64_t size, used;
    struct entry {
        struct word word;
        int64_t count; /* 0 in a free entry */
    } entries[];
};

/* The seed is not the label's, as all labels in a partition have the same remainder. */
static void add(struct table *table, const struct word *word, int64_t count)
{
    uint64_t slot = weir_hash(word, sizeof *word, 1);
    struct entry *entry = NULL;
    do
        entry = &table->entries[slot++ % (uint64_t)table->size];
    while (entry->count > 0 && memcmp(&entry->word, word, sizeof *word) != 0);
    table->used += entry->count == 0;
    *entry = (struct entry){*word, entry->count + count};
}

/* Returns NULL if the budget has no room. */
static struct table *grow(weir_task *task, const struct table *old)
{
    int64_t size = 2 * old->size + 16;
    struct table *table =
        weir_task_replace_state(task, (int64_t)sizeof *old + size * (int64_t)sizeof *old->entries);
    if (!table)
        return NULL;
    table->size = size;
    for (const struct entry *entry = old->entries; entry < old->entries + old->size; entry++)
        if (entry->count > 0)
            add(table, &entry->word, entry->count);
    return table;
}

static weir_status count_cpu(weir_task *task)
{
    struct table *table = weir_task_state(task);
    weir_view words = weir_task_input(task, 0);
    for (int64_t row = 0; row < words.rows; row++) {
        if (4 * table->used >= 3 * table->size)
            table = grow(task, table);
        if (!table)
            return WEIR_FAILED;
        add(table, weir_row(&words, row), 1);
    }
    return WEIR_OK;
}

/* A failed emit fails the task, whatever this returns. */
static weir_status count_finish(weir_task *task)
{
    const struct table *table = weir_task_state(task);
    for (const struct entry *entry = table->entries; entry < table->entries + table->size;
         entry++) {
        if (entry->count == 0)
            continue;
        char count[24];
        weir_task_emit(task, 0, entry->word.text, entry->word.length);
        weir_task_emit(task, 0, count, sprintf(count, "\t%" PRId64 "\n", entry->count));
    }
    return WEIR_OK;
}

static const weir_filter count_words = {
    .name = "count_words",
    .help = "Count the words of each partition, and give a line for each at the end",
    .inputs = {{"words", WEIR_U8, .cols = sizeof(struct word)}},
    .outputs = {{"lines", WEIR_U8, WEIR_EMIT, .cols = 1}},
    .routing = WEIR_BY_LABEL,
    .state_size = sizeof(struct table),
    .state_grows = true,
    .cpu = count_cpu,
    .finish = count_finish,
};

WEIR_PLUGIN(&split_words, &count_words)
