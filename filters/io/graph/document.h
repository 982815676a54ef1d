/* A YAML file as a tree of text, lists and mappings, each with its line. Aliases are copied and
 * merge keys applied, so no node is shared. */
#ifndef WEIR_FILTERS_IO_GRAPH_DOCUMENT_H
#define WEIR_FILTERS_IO_GRAPH_DOCUMENT_H

#include <weir/error.h>
#include <weir/support.h>

enum {
    DOCUMENT_MOST_FILE_BYTES = 1 << 20,
    DOCUMENT_MOST_TREE_BYTES = 4 << 20, /* with aliases and variables written out */
    DOCUMENT_MOST_DEPTH = 16,
    DOCUMENT_MOST_ENTRIES = 1000, /* of one list or mapping, and of the anchors */
};

typedef enum entry_kind {
    ENTRY_EMPTY,
    ENTRY_TEXT,
    ENTRY_LIST,
    ENTRY_MAPPING,
} entry_kind;

typedef struct entry {
    entry_kind kind;
    int line;  /* of its key, if it has one */
    char *key; /* NULL outside a mapping */
    char *text;
    struct entry *items;
    int count;
    bool is_varied;     /* the text took a variable's value */
    bool is_unresolved; /* it names a variable that has no value */
} entry;

typedef struct document {
    char *path;
    entry root;
    int64_t tree_bytes;
} document;

/* Fills `yaml`, of which only the path is set. Clear it afterwards, on failure too. */
weir_status document_parse(document *yaml, const char *text, int64_t bytes);
void document_clear(document *yaml);

/* Counts `bytes` more against the limit of the tree. */
weir_status document_charge(document *yaml, int line, int64_t bytes);

/* Sets this thread's message to "PATH: line N: ...", on one line whatever the arguments hold. */
void document_blame(const document *yaml, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define document_fail(yaml, line, ...) (document_blame(yaml, line, __VA_ARGS__), WEIR_BAD_INPUT)

/* Finds the entries of a mapping whose keys can only be the `keys`, which are joined by '|', in any
 * letter case. `found`, zeroed by the caller, gets those that are there, in the order of `keys`. */
weir_status document_pick(const document *yaml, entry *mapping, const char *keys, entry **found);

entry *entry_find(const entry *mapping, const char *key); /* or NULL */

/* Where a list is expected, one value stands for a list of one, and nothing for an empty one. */
int entry_length(const entry *list);
const entry *entry_item(const entry *list, int number);

/* An entry's text, or that of a list's items joined by commas. The caller frees the `text` of the
 * result, which is NULL if the entry is anything else. */
entry entry_join(const entry *list);

#endif
