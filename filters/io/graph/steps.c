/* Reads each step by itself: its name, its filter and the filter's parameters. */
#include "filters/io/graph/file.h"

#include <weir/hint.h>

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAME_BYTES = 64
};

weir_status steps_find(const weir_graph_file *file, const char *name, int length, int *number)
{
    for (*number = 0; *number < file->step_count; (*number)++) {
        const char *known = file->steps[*number].name;
        if (strncmp(known, name, (size_t)length) == 0 && known[length] == '\0')
            return WEIR_OK;
    }
    char *typed = weir_format("%.*s", length, name);
    weir_hint hint = {.typed = typed};
    for (int step = 0; step < file->step_count; step++)
        weir_hint_offer(&hint, file->steps[step].name);
    weir_error_set("unknown step '%.80s'; %s", typed,
                   weir_hint_advice(&hint, "name one of those under 'steps'").text);
    free(typed);
    return WEIR_BAD_INPUT;
}

/* Letters of any script pass, as the bytes beyond ASCII. */
static bool is_step_name(const char *name)
{
    for (const char *at = name; *at; at++) {
        bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        if (!is_letter && (unsigned char)*at < 0x80 && !strchr("0123456789_-", *at))
            return false;
    }
    return name[0] != '\0' && strlen(name) <= MOST_NAME_BYTES;
}

static weir_status find_filter(const weir_graph_file *file, const weir_registry *registry,
                               graph_step *step)
{
    const entry *node = step->keys[STEP_FILTER];
    if (node && node->kind != ENTRY_TEXT)
        return step_fail(file, step, node->line, "'%s' takes the name of one filter", node->key);
    weir_hint hint = {.typed = node ? node->text : step->name};
    step->filter = weir_registry_find(registry, hint.typed);
    if (step->filter)
        return WEIR_OK;

    for (int number = 0; number < weir_registry_count(registry); number++)
        weir_hint_offer(&hint, weir_registry_filter(registry, number)->name);
    hint.known[0] = '\0'; /* a plugin that is not loaded is the likelier cause */
    weir_advice advice = weir_hint_advice(&hint, "see 'weir filters', or load its plugin");
    if (node)
        return step_fail(file, step, node->line, "unknown filter '%.80s'; %s", hint.typed,
                         advice.text);
    return step_fail(file, step, step->line,
                     "it has no 'filter' key, and no filter has its name; %s", advice.text);
}

static int find_param(const weir_filter *filter, weir_hint *hint)
{
    for (int number = 0; number < weir_filter_param_count(filter); number++) {
        if (strcmp(filter->params[number].name, hint->typed) == 0)
            return number;
        weir_hint_offer(hint, filter->params[number].name);
    }
    return -1;
}

/* Whether a key that a step cannot have is a parameter or an input that is a level too high. */
static weir_status check_not_misplaced(const weir_graph_file *file, const weir_registry *registry,
                                       const graph_step *step, const entry *node)
{
    const entry *named = entry_find(node, "filter");
    const weir_filter *filter =
        weir_registry_find(registry, named && named->text ? named->text : step->name);
    for (int item = 0; filter && item < node->count; item++) {
        const entry *key = &node->items[item];
        weir_hint hint = {.typed = key->key};
        weir_hint_offer_choices(&hint, STEP_KEYS);
        if (hint.nearest[0])
            continue;
        const char *home = find_param(filter, &hint) >= 0 ? "params" : NULL;
        for (int port = 0; port < weir_filter_input_count(filter); port++) {
            if (strcmp(filter->inputs[port].name, key->key) == 0)
                home = "inputs";
        }
        if (home)
            return step_fail(file, step, key->line, "'%s' belongs under '%s'", key->key, home);
    }
    return WEIR_OK;
}

static weir_status open_step(const weir_graph_file *file, const weir_registry *registry,
                             graph_step *step, entry *node)
{
    step->name = node->key;
    step->line = node->line;
    if (!is_step_name(step->name))
        return document_fail(&file->yaml, node->line,
                             "'%.80s' cannot name a step; use up to %d letters, digits, _ and -",
                             step->name, MOST_NAME_BYTES);
    if (node->kind == ENTRY_TEXT || node->kind == ENTRY_LIST)
        return step_fail(file, step, node->line, "a step takes keys, as in '%s: {filter: NAME}'",
                         step->name);
    weir_status status = check_not_misplaced(file, registry, step, node);
    if (!status)
        status = document_pick(&file->yaml, node, STEP_KEYS, step->keys);
    return status ? status : find_filter(file, registry, step);
}

/* Makes `text`, which it takes over, the value of a parameter. A failure names no line. */
static weir_status set_param(graph_step *step, const char *name, char *text, bool parses)
{
    const weir_filter *filter = step->filter;
    weir_hint hint = {.typed = name};
    int number = find_param(filter, &hint);
    if (number < 0) {
        free(text);
        const char *otherwise = hint.offered ? "see 'weir filters'" : "it takes none";
        return weir_fail(WEIR_BAD_INPUT, "filter '%s' has no parameter '%.80s'; %s", filter->name,
                         name, weir_hint_advice(&hint, otherwise).text);
    }
    if (step->typed[number]) { /* a setting has come first */
        free(text);
        return WEIR_OK;
    }
    step->typed[number] = text;
    if (!text)
        return weir_fail(WEIR_BAD_INPUT, "parameter '%s' needs a value, or a list of values", name);
    return parses ? weir_param_parse(&filter->params[number], text, step->params) : WEIR_OK;
}

static weir_status apply_setting(weir_graph_file *file, int steps_line, const char *setting)
{
    int step_length = (int)strcspn(setting, ".=");
    if (setting[step_length] != '.')
        return WEIR_OK;
    const char *rest = setting + step_length + 1;
    char *name = weir_format("%.*s", (int)strcspn(rest, "="), rest);

    int number = 0;
    weir_status status = steps_find(file, setting, step_length, &number);
    int line = status ? steps_line : file->steps[number].line;
    if (!status)
        status =
            set_param(&file->steps[number], name, weir_format("%s", strchr(rest, '=') + 1), true);
    if (status)
        document_blame(&file->yaml, line, "the setting %.*s.%.80s: %s", step_length, setting, name,
                       weir_error_message());
    free(name);
    return status;
}

static weir_status read_param(const weir_graph_file *file, graph_step *step, const entry *node)
{
    entry value = entry_join(node);
    if (!set_param(step, node->key, value.text, !value.is_unresolved))
        return WEIR_OK;

    /* In {shape: 3,4} YAML takes the 4 for a key. */
    bool follows_comma = node->kind == ENTRY_EMPTY && node != step->keys[STEP_PARAMS]->items &&
                         node[-1].line == node->line;
    return step_fail(file, step, node->line, "%s%s%s", weir_error_message(),
                     value.is_varied ? " (the value is from a variable)" : "",
                     follows_comma ? " (inside {...}, a value with a comma needs quotes)" : "");
}

static weir_status read_params(const weir_graph_file *file, graph_step *step)
{
    const entry *params = step->keys[STEP_PARAMS];
    if (params && (params->kind == ENTRY_TEXT || params->kind == ENTRY_LIST))
        return step_fail(file, step, params->line,
                         "'%s' takes {NAME: VALUE, ...}, with a space after each colon",
                         params->key);
    weir_status status = WEIR_OK;
    for (int item = 0; !status && params && item < params->count; item++)
        status = read_param(file, step, &params->items[item]);

    for (int number = 0; !status && number < weir_filter_param_count(step->filter); number++) {
        const char *name = step->filter->params[number].name;
        if (step->filter->params[number].required && !step->typed[number])
            status =
                step_fail(file, step, params ? params->line : step->line,
                          "parameter '%s' is missing; add it as 'params: {%s: VALUE}'", name, name);
    }
    return status;
}

weir_status steps_read(weir_graph_file *file, entry *steps, const weir_graph_file_options *options)
{
    if (!steps || steps->kind != ENTRY_MAPPING || steps->count == 0)
        return document_fail(&file->yaml, steps ? steps->line : file->yaml.root.line,
                             "a graph needs 'steps:', and under it named steps such as "
                             "'NAME: {filter: FILTER}', indented and without dashes");
    file->step_count = steps->count;
    file->steps = weir_allocate(steps->count, sizeof *file->steps);

    weir_status status = WEIR_OK;
    for (int number = 0; !status && number < file->step_count; number++) {
        graph_step *step = &file->steps[number];
        status = open_step(file, options->registry, step, &steps->items[number]);
        if (!status)
            step->params = weir_filter_default_params(step->filter);
    }
    /* The first value that a parameter gets stays, and the last setting must count. */
    for (int number = options->setting_count - 1; !status && number >= 0; number--)
        status = apply_setting(file, steps->line, options->settings[number]);
    for (int number = 0; !status && number < file->step_count; number++) {
        status = read_params(file, &file->steps[number]);
        if (!status)
            status = placement_read(file, &file->steps[number]);
    }
    return status;
}
