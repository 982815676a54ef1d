/* The life of the process: read the command line, run the command in a session, report, exit.
 * All ranks do the same work, but only rank 0 prints and only it returns a status. */
#include "apps/help.h"
#include "apps/registry.h"
#include "apps/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_SHORTFALL = 3
};

static void end_on_signal(int number)
{
    weir_output_abandon_all();
    signal(number, SIG_DFL);
    raise(number);
}

/* The signal then ends the process, as the caller expects to see. A second one must not come first.
 */
static void remove_outputs_on(int number)
{
    struct sigaction inherited;
    struct sigaction action = {.sa_handler = end_on_signal};
    if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

/* The engine has named the filter and removed the outputs. Nothing more is safe after a crash. */
static void end_on_crash(void)
{
    _exit(WEIR_FAILED);
}

static void prepare_process(void)
{
    remove_outputs_on(SIGHUP);
    remove_outputs_on(SIGINT);
    remove_outputs_on(SIGTERM);

    /* A file-size limit or a closed pipe is then a failed write, with a message and a clean-up. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    /* A data file that took the number of a closed standard stream would get our messages. */
    int descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO)
        descriptor = open("/dev/null", O_RDONLY);
    if (descriptor >= 0)
        close(descriptor);
}

static void print_message(const char *text)
{
    fprintf(stderr, "weir: %s\n", text);
}

/* The job's message is that of its first failure. This rank may since have added where it arose. */
static weir_status close_session(weir_session *session, weir_watch *watch, weir_status status)
{
    char *own = weir_format("%s", status ? weir_error_message() : "");
    status = weir_session_close(session, weir_watch_finish(watch, status));
    if (status && strstr(own, weir_error_message()))
        weir_error_set("%s", own);
    free(own);
    return status;
}

static weir_status run_job(const app_request *request, char *const *words, app_job *job)
{
    const app_common *common = &request->common;
    weir_options options = {
        .memory = common->memory,
        .gpu_memory = common->gpu_memory,
        .block_bytes = common->block_bytes,
        .threads = (int)common->threads,
        .device = (weir_device_choice)common->device,
        .scratch = common->scratch,
        .notice = print_message,
        .no_fusion = common->no_fusion,
        .crashed = end_on_crash,
        .progress = app_progress_choose(common->progress),
    };
    weir_status status = weir_session_open(&options, &job->session);
    if (status)
        return status;

    job->arguments = request->arguments;
    weir_watch *watch = NULL;
    status = app_watch_start(job->session, common, words, &watch);
    if (!status)
        status = app_registry_fill(job->registry, request);
    if (!status)
        status = request->command->run(job);
    if (!status)
        status = app_result_stats(job->result, job->session);
    return close_session(job->session, watch, status);
}

static weir_status print_answer(const app_request *request, const app_job *job)
{
    if (request->common.help)
        app_help_print(request->command, request->title);
    else if (request->common.version)
        printf("weir %s\n", WEIR_VERSION);
    else if (request->common.json)
        app_result_print_json(job->result);
    else if (request->command->print)
        request->command->print(job);
    else
        app_result_print_table(job->result);

    if (fflush(stdout) != 0 || ferror(stdout))
        return weir_fail(WEIR_FAILED, "cannot write to standard output: %s", strerror(errno));
    return WEIR_OK;
}

/* Prints all that there is to say, and returns the exit status. */
static int report(const app_request *request, const app_job *job, weir_status status)
{
    if (!status)
        status = print_answer(request, job);
    if (status) {
        print_message(weir_error_message());
        return (int)status;
    }
    if (job->shortfall) {
        print_message(job->shortfall);
        return EXIT_SHORTFALL;
    }
    return EXIT_SUCCESS;
}

int main(int count, char **words)
{
    prepare_process();
    bool speaks = weir_process_rank() == 0;

    app_request request;
    app_job job = {.result = app_result_create(), .registry = weir_registry_create()};
    weir_status status = app_request_parse(count > 0 ? words + 1 : words, &request);
    if (!status && !request.common.help && !request.common.version)
        status = run_job(&request, words + 1, &job);
    int exit_status = speaks ? report(&request, &job, status) : EXIT_SUCCESS;

    json_decref(job.result);
    weir_registry_destroy(job.registry);
    free(job.shortfall);
    app_request_clear(&request);
    weir_process_barrier();
    return exit_status;
}
