/* The life of a graph file: its text is read once and shared, then checked stage by stage. */
#include "filters/io/graph/file.h"

#include <weir/collective.h>
#include <weir/file.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TOP_KEYS "steps|variables|plugins|results"
enum {
    TOP_STEPS,
    TOP_VARIABLES,
    TOP_PLUGINS,
    TOP_RESULTS,
    TOP_KEY_COUNT,
};

/* `text` has room for one byte past the limit. The file may be a pipe. */
static weir_status read_text(const char *path, char *text, int64_t *bytes)
{
    weir_status status = weir_file_declare(path);
    if (status)
        return status;
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return weir_fail(WEIR_BAD_INPUT, "%s: %s", path, strerror(errno));
    *bytes = (int64_t)fread(text, 1, DOCUMENT_MOST_FILE_BYTES + 1, stream);
    int error = ferror(stream) ? errno : 0;
    fclose(stream);
    if (error)
        return weir_fail(WEIR_BAD_INPUT, "%s: %s", path, strerror(error));
    if (*bytes > DOCUMENT_MOST_FILE_BYTES)
        return weir_fail(WEIR_BAD_INPUT, "%s: too large for a graph file; the limit is %s", path,
                         weir_size(DOCUMENT_MOST_FILE_BYTES).text);
    return WEIR_OK;
}

static weir_status read_document(weir_session *session, document *yaml)
{
    char *text = weir_allocate(DOCUMENT_MOST_FILE_BYTES + 1, 1);
    int64_t bytes = 0;
    bool reads = weir_session_resources(session)->rank == 0;
    weir_status status = weir_agree(session, reads ? read_text(yaml->path, text, &bytes) : WEIR_OK);
    if (!status)
        status = weir_broadcast(session, &bytes, sizeof bytes);
    if (!status && bytes > 0)
        status = weir_broadcast(session, text, bytes);
    if (!status)
        status = document_parse(yaml, text, bytes);
    free(text);
    return status;
}

/* A graph that comes through a pipe has no folder, so its plugins start from the current one. */
static char *plugin_path(const char *graph, const char *plugin)
{
    const char *slash = strrchr(graph, '/');
    bool is_piped = strcmp(graph, "/dev/stdin") == 0 || strncmp(graph, "/dev/fd/", 8) == 0;
    if (plugin[0] == '/' || !slash || is_piped)
        return weir_format("%s", plugin);
    return weir_format("%.*s/%s", (int)(slash - graph), graph, plugin);
}

static weir_status load_plugins(const document *yaml, const entry *plugins, weir_registry *registry)
{
    for (int number = 0; number < entry_length(plugins); number++) {
        const entry *node = entry_item(plugins, number);
        if (node->kind != ENTRY_TEXT)
            return document_fail(yaml, node->line, "'plugins' takes a path, or a list of paths");
        char *path = plugin_path(yaml->path, node->text);
        weir_status status = weir_file_declare(path);
        if (!status)
            status = weir_registry_load(registry, path);
        free(path);
        if (status) {
            document_blame(yaml, node->line, "%s", weir_error_message());
            return status;
        }
    }
    return WEIR_OK;
}

/* Any parameter may name a file, which its step may open late, or by means of its own. */
static weir_status declare_params(const entry *node, bool is_param)
{
    if (node->kind == ENTRY_TEXT)
        return is_param ? weir_file_declare(node->text) : WEIR_OK;
    is_param = is_param || (node->key && strcasecmp(node->key, "params") == 0);
    weir_status status = WEIR_OK;
    for (int item = 0; !status && item < node->count; item++)
        status = declare_params(&node->items[item], is_param);
    return status;
}

static weir_status read_graph(weir_graph_file *file, const weir_graph_file_options *options)
{
    entry *root = &file->yaml.root;
    if (root->kind != ENTRY_MAPPING)
        return document_fail(&file->yaml, root->line,
                             "this is not a graph file, which has named steps under 'steps:'");
    entry *top[TOP_KEY_COUNT] = {0};
    weir_status status = document_pick(&file->yaml, root, TOP_KEYS, top);
    if (!status)
        status = variables_settle(file, top[TOP_VARIABLES], options);
    for (int key = 0; !status && key < TOP_KEY_COUNT; key++) {
        if (key != TOP_VARIABLES)
            status = variables_expand(file, top[TOP_VARIABLES], top[key]);
    }
    if (!status)
        status = load_plugins(&file->yaml, top[TOP_PLUGINS], options->registry);
    if (!status)
        status = steps_read(file, top[TOP_STEPS], options);
    return status ? status : wiring_read(file, top[TOP_RESULTS]);
}

/* Gives a file to destroy, on failure too. */
static weir_status open_file(weir_session *session, const weir_graph_file_options *options,
                             bool only_draws, weir_graph_file **opened)
{
    weir_graph_file *file = weir_allocate(1, sizeof *file);
    file->session = session;
    file->yaml.path = weir_format("%s", options->path);
    file->only_draws = only_draws;
    *opened = file;
    weir_status status = read_document(session, &file->yaml);
    if (!status)
        status = read_graph(file, options);
    if (declare_params(&file->yaml.root, false))
        status = WEIR_BAD_INPUT;        /* after a mistake too, as a failed job leaves its report */
    return weir_agree(session, status); /* a plugin may be missing on one rank alone */
}

weir_status weir_graph_file_load(weir_session *session, const weir_graph_file_options *options,
                                 weir_graph_file **loaded)
{
    weir_status status = open_file(session, options, false, loaded);
    if (!status)
        status = record_rehearse(*loaded, options->most_values);
    if (status) {
        weir_graph_file_destroy(*loaded);
        *loaded = NULL;
    }
    return status;
}

weir_status weir_graph_file_draw(weir_session *session, const weir_graph_file_options *options,
                                 char **dot)
{
    weir_graph_file *file = NULL;
    weir_status status = open_file(session, options, true, &file);
    *dot = status ? NULL : dot_format(file);
    if (!status && !*dot)
        status = weir_fail(WEIR_FAILED, "%s: no memory is left to draw it", options->path);
    weir_graph_file_destroy(file);
    return status;
}

void weir_graph_file_destroy(weir_graph_file *file)
{
    if (!file)
        return;
    for (int number = 0; number < file->result_count; number++) {
        weir_stream_release(file->results[number].array);
        free(file->results[number].name);
    }
    for (int number = 0; number < file->step_count; number++) {
        graph_step *step = &file->steps[number];
        for (int param = 0; param < WEIR_MAX_PARAMS; param++)
            free(step->typed[param]);
        free(step->params);
        free(step->ranks);
        free(step->inputs);
    }
    free(file->results);
    free(file->steps);
    free(file->order);
    document_clear(&file->yaml);
    free(file);
}

int weir_graph_file_step_count(const weir_graph_file *file)
{
    return file->step_count;
}

int weir_graph_file_result_count(const weir_graph_file *file)
{
    return file->result_count;
}

const char *weir_graph_file_result_name(const weir_graph_file *file, int result)
{
    return file->results[result].name;
}

weir_stream *weir_graph_file_result(const weir_graph_file *file, int result)
{
    return file->results[result].array;
}
