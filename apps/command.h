/* What an app is: a descriptor with a table of options and a function that fills in a result.
 * To add one, define its descriptor in a folder of its own and list it in command.c. */
#ifndef APPS_COMMAND_H
#define APPS_COMMAND_H

#include "apps/option.h"
#include "apps/result.h"

#include <weir/engine.h>
#include <weir/registry.h>

/* One run of a command, alike on all ranks. */
typedef struct app_job {
    weir_session *session;
    weir_registry *registry; /* the stock filters and plugins, for a command that `names_filters` */
    const void *arguments;   /* the command's own struct, filled from its table */
    json_t *result;          /* an object to add to; rank 0 prints it if the job succeeds */

    /* Set from weir_format when the result falls short, as when a solver does not converge. The
     * result is still printed, then this text, and the exit status is 3. */
    char *shortfall;
} app_job;

/* A command has either `children`, or options and `run`. */
typedef struct app_command {
    const char *name;
    const char *summary; /* one line, without a full stop */
    const char *details; /* further paragraphs of its help, or NULL */

    const struct app_command *const *children; /* ends with NULL */

    const app_option *options;
    size_t arguments_size;
    weir_status (*run)(app_job *job); /* collective; releases all that it made in the session */

    bool names_filters; /* its user picks filters by name, so WEIR_PLUGIN_PATH is loaded */
    void (*print)(const app_job *job); /* optional: shows the result in place of the usual table */
} app_command;

/* `weir` itself. */
extern const app_command app_root;

extern const app_command app_convert;
extern const app_command app_eig;
extern const app_command app_filters;
extern const app_command app_gen;
extern const app_command app_info;
extern const app_command app_run;
extern const app_command app_sort;
extern const app_command app_new_filter;

/* The options of every command. */
typedef struct app_common {
    int64_t memory;
    int64_t gpu_memory;
    int device; /* a weir_device_choice */
    int64_t threads;
    const char *scratch;
    int64_t block_bytes;
    app_list plugins;
    const char *trace;
    const char *report;
    int progress; /* a position among APP_PROGRESS_STYLES */
    bool no_fusion;
    bool json;
    bool help;
    bool version;
} app_common;

extern const app_option app_common_options[];

#endif
