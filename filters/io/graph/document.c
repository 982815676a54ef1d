/* Builds the tree from libyaml's events, and so meets each limit before it has paid for more. */
#include "filters/io/graph/document.h"

#include <weir/hint.h>
#include <weir/parse.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

/* Text pasted from a web page has these, and they look like spaces. */
#define NO_BREAK_SPACE "\xC2\xA0"

typedef struct reader {
    document *yaml;
    const char *text;
    int64_t bytes;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    entry anchors;      /* a copy of each anchored entry, with the anchor as its key */
} reader;

void document_blame(const document *yaml, int line, const char *format, ...)
{
    char text[WEIR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ')
            *at = '?';
    }
    weir_error_set("%s: line %d: %s", yaml->path, line, text);
}

weir_status document_charge(document *yaml, int line, int64_t bytes)
{
    yaml->tree_bytes += bytes;
    if (yaml->tree_bytes <= DOCUMENT_MOST_TREE_BYTES)
        return WEIR_OK;
    return document_fail(yaml, line,
                         "with its aliases and variables written out, the graph passes the limit "
                         "of %s",
                         weir_size(DOCUMENT_MOST_TREE_BYTES).text);
}

static void entry_clear(entry *node)
{
    for (int item = 0; item < node->count; item++)
        entry_clear(&node->items[item]);
    free(node->items);
    free(node->key);
    free(node->text);
    *node = (entry){0};
}

void document_clear(document *yaml)
{
    entry_clear(&yaml->root);
    free(yaml->path);
}

entry *entry_find(const entry *mapping, const char *key)
{
    for (int item = 0; mapping && item < mapping->count; item++) {
        if (strcmp(mapping->items[item].key, key) == 0)
            return &mapping->items[item];
    }
    return NULL;
}

int entry_length(const entry *list)
{
    if (!list || list->kind == ENTRY_EMPTY)
        return 0;
    return list->kind == ENTRY_LIST ? list->count : 1;
}

const entry *entry_item(const entry *list, int number)
{
    return list->kind == ENTRY_LIST ? &list->items[number] : list;
}

entry entry_join(const entry *list)
{
    entry joined = {.kind = ENTRY_TEXT, .line = list->line};
    int64_t bytes = 0;
    for (int number = 0; number < entry_length(list); number++) {
        const entry *item = entry_item(list, number);
        if (item->kind != ENTRY_TEXT)
            return joined;
        bytes += (int64_t)strlen(item->text) + 1;
        joined.is_varied |= item->is_varied;
        joined.is_unresolved |= item->is_unresolved;
    }
    joined.text = bytes ? weir_allocate(bytes, 1) : NULL;
    char *end = joined.text;
    for (int number = 0; end && number < entry_length(list); number++)
        end = stpcpy(stpcpy(end, number ? "," : ""), entry_item(list, number)->text);
    return joined;
}

static weir_status refuse_repeat(const document *yaml, const entry *again, const entry *first)
{
    return document_fail(yaml, again->line, "'%.80s' is already given on line %d; keep one of them",
                         again->key, first->line);
}

weir_status document_pick(const document *yaml, entry *mapping, const char *keys, entry **found)
{
    for (int item = 0; item < mapping->count; item++) {
        entry *node = &mapping->items[item];
        weir_hint hint = {.typed = node->key};
        weir_hint_offer_choices(&hint, keys);
        if (!hint.nearest[0] || strcasecmp(hint.nearest, node->key) != 0)
            return document_fail(yaml, node->line, "unknown key '%.80s'; %s", node->key,
                                 weir_hint_advice(&hint, "").text);
        entry **slot = &found[weir_parse_choice(hint.nearest, keys)];
        if (*slot)
            return refuse_repeat(yaml, node, *slot);
        *slot = node;
    }
    return WEIR_OK;
}

static int line_of_byte(const reader *in, size_t offset)
{
    int line = 1;
    for (int64_t at = 0; at < weir_min((int64_t)offset, in->bytes); at++)
        line += in->text[at] == '\n';
    return line;
}

/* The usual slips, of which libyaml says only what it expected to find. */
static const char *syntax_advice(const reader *in, int line)
{
    const char *end = in->text + in->bytes;
    const char *at = in->text;
    for (int passed = 1; passed < line && at < end; at++)
        passed += *at == '\n';
    for (; at < end && (*at == ' ' || *at == '\t' || *at == '\0'); at++) {
        if (*at == '\t')
            return "; indent with spaces, not tabs";
    }
    if (at < end && *at == '`')
        return "; remove the lines of backticks that Markdown puts round code";
    for (; at + 1 < end && *at != '\n'; at++) {
        if (at[0] == '$' && at[1] == '{')
            return "; inside {...} or [...], write $name or \"${name}\" with its quotes";
    }
    if (memmem(in->text, (size_t)(at - in->text), NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
        return "; replace the no-break spaces up to here by plain ones";
    if (strstr(in->parser.problem, "escape") || strstr(in->parser.problem, "hexdecimal"))
        return "; put text that has backslashes in single quotes";
    return "; check the indentation, and put quotes round text that has ': ' in it";
}

static weir_status refuse_syntax(const reader *in)
{
    const yaml_parser_t *parser = &in->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return weir_fail(WEIR_FAILED, "%s: no memory is left to read it", in->yaml->path);
    if (parser->error == YAML_READER_ERROR)
        return document_fail(in->yaml, line_of_byte(in, parser->problem_offset),
                             "%s; a graph file is YAML text, saved as UTF-8", parser->problem);

    int line = (int)parser->problem_mark.line + 1;
    int opened = (int)parser->context_mark.line + 1;
    if (parser->context && opened != line)
        return document_fail(in->yaml, line, "bad YAML: %s, %s from line %d%s", parser->problem,
                             parser->context, opened, syntax_advice(in, line));
    return document_fail(in->yaml, line, "bad YAML: %s%s", parser->problem,
                         syntax_advice(in, line));
}

static weir_status advance(reader *in)
{
    yaml_event_delete(&in->event);
    return yaml_parser_parse(&in->parser, &in->event) ? WEIR_OK : refuse_syntax(in);
}

static int event_line(const reader *in)
{
    return (int)in->event.start_mark.line + 1;
}

static weir_status check_depth(const reader *in, int depth)
{
    if (depth <= DOCUMENT_MOST_DEPTH)
        return WEIR_OK;
    return document_fail(in->yaml, event_line(in), "nesting passes the limit of %d levels",
                         DOCUMENT_MOST_DEPTH);
}

static weir_status copy_text(reader *in, const char *text, char **copy)
{
    if (!text)
        return WEIR_OK;
    *copy = weir_format("%s", text);
    return document_charge(in->yaml, event_line(in), (int64_t)strlen(text));
}

static weir_status add_item(reader *in, entry *parent, entry **item)
{
    *item = WEIR_APPEND(parent->items, parent->count);
    if (parent->count > DOCUMENT_MOST_ENTRIES)
        return document_fail(in->yaml, event_line(in), "%s passes the limit of %d",
                             parent == &in->anchors ? "the number of anchors"
                                                    : "the length of this list or mapping",
                             DOCUMENT_MOST_ENTRIES);
    return document_charge(in->yaml, event_line(in), sizeof **item);
}

/* Copies all but the key and the line. */
static weir_status copy_value(reader *in, const entry *from, entry *to, int depth)
{
    to->kind = from->kind;
    weir_status status = check_depth(in, depth);
    if (!status)
        status = copy_text(in, from->text, &to->text);
    for (int number = 0; !status && number < from->count; number++) {
        entry *item = NULL;
        status = add_item(in, to, &item);
        item->line = from->items[number].line;
        if (!status)
            status = copy_text(in, from->items[number].key, &item->key);
        if (!status)
            status = copy_value(in, &from->items[number], item, depth + 1);
    }
    return status;
}

static weir_status read_alias(reader *in, entry *node, int depth)
{
    weir_hint hint = {.typed = (const char *)in->event.data.alias.anchor};
    for (int anchor = in->anchors.count - 1; anchor >= 0; anchor--) {
        if (strcmp(in->anchors.items[anchor].key, hint.typed) == 0)
            return copy_value(in, &in->anchors.items[anchor], node, depth);
    }
    for (int anchor = 0; anchor < in->anchors.count; anchor++)
        weir_hint_offer(&hint, in->anchors.items[anchor].key);
    return document_fail(in->yaml, event_line(in), "no anchor '%.80s' ends before this alias; %s",
                         hint.typed,
                         weir_hint_advice(&hint, "put quotes round text that starts with *").text);
}

static weir_status read_scalar(reader *in, entry *node)
{
    const char *text = (const char *)in->event.data.scalar.value;
    if (strlen(text) != in->event.data.scalar.length)
        return document_fail(in->yaml, event_line(in), "text cannot hold a NUL character");
    if (in->event.data.scalar.plain_implicit &&
        (text[0] == '\0' || weir_parse_choice(text, "~|null|Null|NULL") >= 0))
        return WEIR_OK;
    node->kind = ENTRY_TEXT;
    return copy_text(in, text, &node->text);
}

static weir_status read_value(reader *in, entry *node, int depth);

/* Leaves the reader at the start of the key's value. */
static weir_status read_key(reader *in, const entry *mapping, entry *item)
{
    item->line = event_line(in);
    if (in->event.type != YAML_SCALAR_EVENT)
        return document_fail(in->yaml, item->line, "a key must be a plain name");
    weir_status status = copy_text(in, (const char *)in->event.data.scalar.value, &item->key);
    if (!status && strstr(item->key, NO_BREAK_SPACE))
        return document_fail(in->yaml, item->line, "replace its no-break spaces by plain ones");
    const entry *first = entry_find(mapping, item->key);
    if (!status && first != item)
        status = refuse_repeat(in->yaml, item, first);
    return status ? status : advance(in);
}

/* Moves to `mapping` those entries of `from` whose keys it lacks. */
static weir_status merge(reader *in, entry *mapping, entry *from)
{
    if (from->kind != ENTRY_MAPPING)
        return document_fail(in->yaml, from->line, "'<<' takes a mapping, or a list of them");
    weir_status status = WEIR_OK;
    for (int number = 0; !status && number < from->count; number++) {
        if (entry_find(mapping, from->items[number].key))
            continue;
        entry *item = NULL;
        status = add_item(in, mapping, &item);
        *item = from->items[number];
        from->items[number] = (entry){0};
    }
    return status;
}

static weir_status apply_merge_key(reader *in, entry *mapping)
{
    entry *place = entry_find(mapping, "<<");
    if (!place)
        return WEIR_OK;
    entry sources = *place;
    mapping->count--;
    memmove(place, place + 1, (size_t)(mapping->items + mapping->count - place) * sizeof *place);

    weir_status status = WEIR_OK;
    for (int number = 0; !status && number < entry_length(&sources); number++)
        status = merge(in, mapping, sources.kind == ENTRY_LIST ? &sources.items[number] : &sources);
    entry_clear(&sources);
    return status;
}

static weir_status read_items(reader *in, entry *node, int depth)
{
    bool has_keys = in->event.type == YAML_MAPPING_START_EVENT;
    node->kind = has_keys ? ENTRY_MAPPING : ENTRY_LIST;
    yaml_event_type_t end = has_keys ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    weir_status status = advance(in);
    while (!status && in->event.type != end) {
        entry *item = NULL;
        status = add_item(in, node, &item);
        if (!status && has_keys)
            status = read_key(in, node, item);
        if (!status)
            status = read_value(in, item, depth + 1);
        if (!status)
            status = advance(in);
    }
    return !status && has_keys ? apply_merge_key(in, node) : status;
}

static void read_properties(const yaml_event_t *event, const char **anchor, const char **tag)
{
    if (event->type == YAML_SCALAR_EVENT) {
        *anchor = (const char *)event->data.scalar.anchor;
        *tag = (const char *)event->data.scalar.tag;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        *anchor = (const char *)event->data.sequence_start.anchor;
        *tag = (const char *)event->data.sequence_start.tag;
    } else {
        *anchor = (const char *)event->data.mapping_start.anchor;
        *tag = (const char *)event->data.mapping_start.tag;
    }
}

static weir_status keep_anchor(reader *in, const char *name, const entry *node)
{
    entry *anchor = NULL;
    weir_status status = add_item(in, &in->anchors, &anchor);
    if (!status)
        status = copy_text(in, name, &anchor->key);
    return status ? status : copy_value(in, node, anchor, 0);
}

/* Reads the value that starts at the current event, and leaves the reader at its last one. */
static weir_status read_value(reader *in, entry *node, int depth)
{
    static const char standard_tags[] = "tag:yaml.org,2002:";
    if (!node->key)
        node->line = event_line(in);
    if (in->event.type == YAML_ALIAS_EVENT)
        return read_alias(in, node, depth);

    const char *anchor = NULL;
    const char *tag = NULL;
    read_properties(&in->event, &anchor, &tag);
    if (tag && strncmp(tag, standard_tags, strlen(standard_tags)) != 0)
        return document_fail(in->yaml, event_line(in),
                             "unknown tag '%.80s'; put quotes round text that starts with !", tag);

    char *name = anchor ? weir_format("%s", anchor) : NULL; /* to outlast the event */
    weir_status status = check_depth(in, depth);
    if (!status)
        status = in->event.type == YAML_SCALAR_EVENT ? read_scalar(in, node)
                                                     : read_items(in, node, depth);
    if (!status && name)
        status = keep_anchor(in, name, node);
    free(name);
    return status;
}

/* A document that is empty, as a last "---" makes, does not count. */
static weir_status read_document(reader *in)
{
    entry root = {0};
    weir_status status = advance(in);
    if (!status)
        status = read_value(in, &root, 0);
    if (!status && root.kind != ENTRY_EMPTY) {
        if (in->yaml->root.kind == ENTRY_EMPTY) {
            in->yaml->root = root;
            return WEIR_OK;
        }
        status = document_fail(in->yaml, root.line,
                               "a second document starts here; a file holds one graph");
    }
    entry_clear(&root);
    return status;
}

weir_status document_parse(document *yaml, const char *text, int64_t bytes)
{
    reader in = {.yaml = yaml, .text = text, .bytes = bytes};
    if (!yaml_parser_initialize(&in.parser))
        return refuse_syntax(&in);
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)text, (size_t)bytes);

    yaml->root.line = 1;
    weir_status status = WEIR_OK;
    while (!status && in.event.type != YAML_STREAM_END_EVENT) {
        status = advance(&in);
        if (!status && in.event.type == YAML_DOCUMENT_START_EVENT)
            status = read_document(&in);
    }
    entry_clear(&in.anchors);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    return status;
}
