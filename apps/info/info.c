/* weir info: the machine as Weir sees it, or what a file holds. Only headers and tables are read,
 * so the answer is quick whatever the file's size. */
#include "apps/command.h"
#include "apps/info/arrays.h"
#include "apps/info/eigenpairs.h"

#include <weir/io.h>
#include <weir/linalg_kernels.h>
#include <weir/matrix.h>

#include <string.h>

/* Work that would repay starting any GPU. */
#define ENDLESS_CORE_SECONDS 1e12

typedef struct info_arguments {
    const char *path;
} info_arguments;

static const app_option options[] = {
    {"FILE", NULL, APP_TEXT, offsetof(info_arguments, path),
     "a matrix, eigenpairs, or a .npy or HDF5 file; without it, the machine is shown"},
    {NULL},
};

static weir_status describe_machine(app_job *job)
{
    weir_status status = weir_session_expect(job->session, ENDLESS_CORE_SECONDS);
    if (status)
        return status;

    const weir_resources *resources = weir_session_resources(job->session);
    json_t *result = job->result;
    app_result_text(result, "version", WEIR_VERSION);
    app_result_integer(result, "nodes", resources->nodes);
    app_result_integer(result, "node_cores", resources->node_cores);
    app_result_integer(result, "node_memory_bytes", resources->node_memory);
    app_result_integer(result, "node_ranks", resources->node_ranks);
    app_result_integer(result, "ranks", resources->ranks);
    app_result_integer(result, "threads", resources->threads);
    app_result_integer(result, "memory_bytes", resources->memory);
    app_result_text(result, "scratch", resources->scratch);
    app_result_text(result, "instruction_set", weir_kernels_isa());
    app_result_text(result, "gpu", resources->gpu_name);
    if (resources->gpu_name)
        app_result_integer(result, "gpu_memory_bytes", resources->gpu_memory);
    return WEIR_OK;
}

static weir_status describe_matrix(app_job *job, const char *path, bool is_store)
{
    weir_matrix_facts facts;
    weir_status status = weir_matrix_probe(job->session, path, &facts);
    if (status)
        return status;

    json_t *result = job->result;
    app_result_text(result, "kind", "matrix");
    app_result_text(result, "format", facts.format);
    app_result_integer(result, "rows", facts.rows);
    app_result_integer(result, is_store ? "nonzeros" : "nonzeros_at_most", facts.nonzeros);
    if (is_store) {
        app_result_integer(result, "stored_bytes", facts.stored_bytes);
        app_result_real(result, "largest_magnitude", facts.largest);
    }
    return WEIR_OK;
}

static weir_status describe_store(app_job *job, const char *path)
{
    weir_store *store = NULL;
    weir_status status = weir_store_open(job->session, path, &store);
    if (status)
        return status;
    bool holds_pairs = strcmp(weir_store_kind(store), "eigenpairs") == 0;
    if (holds_pairs)
        status = app_info_eigenpairs(store, job->result);
    weir_store_close(store);
    return holds_pairs ? status : describe_matrix(job, path, true);
}

static weir_status describe_file(app_job *job, const char *path)
{
    weir_file *file = NULL;
    weir_status status = weir_file_open(job->session, path, WEIR_READ_ONCE, &file);
    if (status)
        return status;
    app_result_text(job->result, "file", path);
    app_result_integer(job->result, "size_bytes", weir_file_size(file));
    if (weir_array_recognise(file))
        status = app_info_arrays(job, file);
    else if (weir_store_recognise(file))
        status = describe_store(job, path);
    else
        status = describe_matrix(job, path, false);
    weir_file_release(file);
    return status;
}

static weir_status run(app_job *job)
{
    const info_arguments *arguments = job->arguments;
    return arguments->path ? describe_file(job, arguments->path) : describe_machine(job);
}

static void print(const app_job *job)
{
    if (json_object_get(job->result, "datasets"))
        app_info_print_arrays(job->result);
    else
        app_result_print_table(job->result);
}

const app_command app_info = {
    .name = "info",
    .summary = "Show the machine as Weir sees it, or what a file holds",
    .options = options,
    .arguments_size = sizeof(info_arguments),
    .run = run,
    .print = print,
};
