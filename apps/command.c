/* The list of commands, and the options that they share. */
#include "apps/command.h"

#include "apps/watch.h"

static const app_command *const commands[] = {&app_info, &app_convert,    &app_gen,
                                              &app_eig,  &app_filters,    &app_sort,
                                              &app_run,  &app_new_filter, NULL};

const app_command app_root = {
    .name = "weir",
    .summary = "Compute on data larger than memory, on CPUs and GPUs, alone or under mpirun",
    .details = "Exit status: 0 done; 1 failed while running; 2 bad usage or bad input;\n"
               "3 ran, but did not converge.",
    .children = commands,
};

#define FIELD(name) offsetof(app_common, name)

const app_option app_common_options[] = {
    {"--memory", "SIZE", APP_SIZE, FIELD(memory),
     "host memory budget of each rank, such as 512M or 1.5G (default: a safe share of what the "
     "node allows)"},
    {"--gpu-memory", "SIZE", APP_SIZE, FIELD(gpu_memory),
     "GPU memory budget of each rank (default: a safe share of what is free)"},
    {"--device", "auto|cpu|gpu", APP_CHOICE, FIELD(device),
     "where to compute; auto takes a GPU when the job repays starting it", .preset = "auto"},
    {"--threads", "N", APP_COUNT, FIELD(threads), "workers on each rank (default: its CPU set)",
     .most = 1024},
    {"--scratch", "DIR", APP_TEXT, FIELD(scratch),
     "where blocks spill (default: a temporary folder on disk)"},
    {"--block", "SIZE", APP_SIZE, FIELD(block_bytes),
     "block size (default: derived from the budget)"},
    {"--plugin", "FILE", APP_LIST, FIELD(plugins),
     "load the filters of a plugin; may be repeated. Those in the folders of WEIR_PLUGIN_PATH are "
     "loaded too"},
    {"--progress", APP_PROGRESS_STYLES, APP_CHOICE, FIELD(progress),
     "progress with time left, on standard error; auto is a bar on a terminal, and otherwise a "
     "line "
     "now and then",
     .preset = "auto"},
    {"--report", "FILE", APP_TEXT, FIELD(report),
     "write an HTML page that shows where the time went, and names the bottleneck"},
    {"--trace", "FILE", APP_TEXT, FIELD(trace), "write a JSON trace of every task, for Perfetto"},
    {"--no-fusion", NULL, APP_FLAG, FIELD(no_fusion),
     "run every filter as tasks of its own, to measure or to debug"},
    {"--json", NULL, APP_FLAG, FIELD(json), "print one JSON object instead of a table"},
    {"--help", NULL, APP_FLAG, FIELD(help), "print this help", .alias = "-h"},
    {"--version", NULL, APP_FLAG, FIELD(version), "print the version"},
    {NULL},
};
