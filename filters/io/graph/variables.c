/* A graph file's variables. They are replaced in text that is already parsed, and a value is never
 * searched for more of them, so no value can change the structure of the graph. */
#include "filters/io/graph/file.h"

#include <weir/hint.h>

#include <stdlib.h>
#include <string.h>

#define NAME_STARTS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

static int name_length(const char *text)
{
    return strspn(text, NAME_STARTS) ? (int)strspn(text, NAME_STARTS "0123456789") : 0;
}

static weir_advice advise(const entry *variables, const char *typed)
{
    weir_hint hint = {.typed = typed};
    for (int number = 0; variables && number < variables->count; number++)
        weir_hint_offer(&hint, variables->items[number].key);
    return weir_hint_advice(&hint, "declare it under 'variables'");
}

typedef struct expansion {
    weir_graph_file *file;
    const entry *variables;
    entry *node;
    char *text; /* so far */
    int64_t length;
} expansion;

static weir_status append(expansion *out, const char *text, size_t length)
{
    weir_status status = document_charge(&out->file->yaml, out->node->line, (int64_t)length);
    for (size_t at = 0; !status && at < length; at++)
        *WEIR_APPEND(out->text, out->length) = text[at];
    return status;
}

static weir_status append_value(expansion *out, const char *name)
{
    const entry *variable = entry_find(out->variables, name);
    if (!variable)
        return document_fail(&out->file->yaml, out->node->line,
                             "unknown variable '%.80s' (write $$ for a dollar sign); %s", name,
                             advise(out->variables, name).text);
    out->node->is_varied = true;
    out->node->is_unresolved |= variable->is_unresolved;
    return append(out, variable->text, strlen(variable->text));
}

/* Takes what starts with the dollar sign at `*cursor`, and moves past it. */
static weir_status append_reference(expansion *out, const char **cursor)
{
    const char *after = *cursor + 1;
    bool braced = after[0] == '{';
    int length = name_length(after + braced);
    if (braced && (length == 0 || after[1 + length] != '}'))
        return document_fail(&out->file->yaml, out->node->line,
                             "'%.80s' is not of the form ${name}; write $$ for a dollar sign",
                             *cursor);
    if (length == 0) {
        *cursor = after + (after[0] == '$');
        return append(out, "$", 1);
    }
    *cursor = after + length + (braced ? 2 : 0);
    char *name = weir_format("%.*s", length, after + braced);
    weir_status status = append_value(out, name);
    free(name);
    return status;
}

static weir_status expand_text(weir_graph_file *file, const entry *variables, entry *node)
{
    expansion out = {file, variables, node};
    weir_status status = WEIR_OK;
    const char *cursor = node->text;
    while (!status && *cursor)
        status = *cursor == '$' ? append_reference(&out, &cursor) : append(&out, cursor++, 1);
    *WEIR_APPEND(out.text, out.length) = '\0';
    free(node->text);
    node->text = out.text;
    return status;
}

weir_status variables_expand(weir_graph_file *file, const entry *variables, entry *node)
{
    if (!node)
        return WEIR_OK;
    if (node->kind == ENTRY_TEXT)
        return strchr(node->text, '$') ? expand_text(file, variables, node) : WEIR_OK;
    weir_status status = WEIR_OK;
    for (int item = 0; !status && item < node->count; item++)
        status = variables_expand(file, variables, &node->items[item]);
    return status;
}

static weir_status check_declarations(const weir_graph_file *file, const entry *variables)
{
    if (variables->kind == ENTRY_TEXT || variables->kind == ENTRY_LIST)
        return document_fail(&file->yaml, variables->line,
                             "'variables' takes lines such as 'name: default', or 'name:' for one "
                             "that is required");
    for (int number = 0; number < variables->count; number++) {
        const entry *variable = &variables->items[number];
        if (variable->key[0] == '\0' || variable->key[name_length(variable->key)] != '\0')
            return document_fail(&file->yaml, variable->line,
                                 "'%.80s' cannot name a variable; use letters, digits and _, and "
                                 "start with a letter",
                                 variable->key);
        if (variable->kind == ENTRY_LIST || variable->kind == ENTRY_MAPPING)
            return document_fail(&file->yaml, variable->line,
                                 "variable '%.80s' takes one value; write a list as a,b,c",
                                 variable->key);
    }
    return WEIR_OK;
}

/* Notes in `values` what a setting gives a variable, unless it names a step. */
static weir_status take_setting(const weir_graph_file *file, const entry *variables,
                                const char *setting, const char **values)
{
    int length = (int)strcspn(setting, "=");
    if (length == 0 || setting[length] != '=')
        return weir_fail(WEIR_BAD_INPUT,
                         "'%.80s' is not of the form VARIABLE=VALUE or STEP.PARAMETER=VALUE",
                         setting);
    if (memchr(setting, '.', (size_t)length))
        return WEIR_OK;

    char *name = weir_format("%.*s", length, setting);
    const entry *variable = entry_find(variables, name);
    if (variable)
        values[variable - variables->items] = setting + length + 1;
    else
        document_blame(&file->yaml, variables->line, "there is no variable '%.80s' to set; %s",
                       name, advise(variables, name).text);
    free(name);
    return variable ? WEIR_OK : WEIR_BAD_INPUT;
}

/* A default may use the variables above it. */
static weir_status settle(weir_graph_file *file, const entry *variables, int number,
                          const char *value)
{
    entry *variable = &variables->items[number];
    entry above = {.items = variables->items, .count = number};
    if (!value && variable->kind == ENTRY_TEXT)
        return variables_expand(file, &above, variable);
    if (!value && !file->only_draws)
        return document_fail(&file->yaml, variable->line,
                             "variable '%.80s' has no value; add %.80s=VALUE to the command",
                             variable->key, variable->key);
    free(variable->text);
    variable->text = value ? weir_format("%s", value) : weir_format("${%s}", variable->key);
    variable->is_unresolved = !value;
    return WEIR_OK;
}

weir_status variables_settle(weir_graph_file *file, entry *variables,
                             const weir_graph_file_options *options)
{
    entry none = {.line = file->yaml.root.line};
    if (!variables)
        variables = &none;
    const char **values = weir_allocate(variables->count, sizeof *values);
    weir_status status = check_declarations(file, variables);
    for (int number = 0; !status && number < options->setting_count; number++)
        status = take_setting(file, variables, options->settings[number], values);
    for (int number = 0; !status && number < variables->count; number++)
        status = settle(file, variables, number, values[number]);
    free(values);
    return status;
}
