/* Graph files: named steps in YAML, checked as a whole and then run. Every rank makes these calls
 * alike, on the driver's thread. A mistake in the file is WEIR_BAD_INPUT, and names its line. */
#ifndef WEIR_GRAPH_FILE_H
#define WEIR_GRAPH_FILE_H

#include <weir/registry.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How graph files spell each weir_routing. */
#define WEIR_ROUTING_WORDS "locality|round-robin|demand|label|partition"

typedef struct weir_graph_file weir_graph_file;

typedef struct weir_graph_file_options {
    const char *path;
    weir_registry *registry; /* the filters that it may name; its own plugins are added */

    const char *const *settings; /* each "variable=value" or "step.parameter=value" */
    int setting_count;

    /* If not 0, results that are known to have more values in all are a mistake. */
    int64_t most_values;
} weir_graph_file_options;

/* Collective. Rank 0 reads the file for all. Checks its names, values and wiring, and rehearses it
 * to check types, shapes and paths. Runs nothing, and keeps nothing of `options`. */
weir_status weir_graph_file_load(weir_session *session, const weir_graph_file_options *options,
                                 weir_graph_file **loaded);

/* Releases the results too, so call it before the session closes. Takes NULL. */
void weir_graph_file_destroy(weir_graph_file *file);

/* Collective. Runs the steps. The results replace those of an earlier run. */
weir_status weir_graph_file_run(weir_graph_file *file);

int weir_graph_file_step_count(const weir_graph_file *file);

/* The outputs that the file lists under `results`, or else those that it leaves unread. Names and
 * arrays are borrowed, and an array is NULL until the file has run. */
int weir_graph_file_result_count(const weir_graph_file *file);
const char *weir_graph_file_result_name(const weir_graph_file *file, int result);
weir_stream *weir_graph_file_result(const weir_graph_file *file, int result);

/* Collective. Gives the graph in Graphviz's DOT language, to release with free(). It checks names
 * and wiring, but needs neither the data files nor values for the variables. */
weir_status weir_graph_file_draw(weir_session *session, const weir_graph_file_options *options,
                                 char **dot);

#ifdef __cplusplus
}
#endif

#endif
