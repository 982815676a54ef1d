/* Handlers of the fatal signals. They run on a stack of their own, as the crash may be an overflow
 * of the thread's. A crash outside a filter goes to the handler that was there before. */
#include "scheduler/crash.h"

#include "runtime/suspect.h"

#include <weir/file.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STACK_BYTES = 128 << 10,
    SIGNALS = 6,
    MOST_TEXT = 256,
};

static const struct {
    int number;
    const char *cause;
} fatal[SIGNALS] = {
    {SIGSEGV, "crashed with a segmentation fault"},
    {SIGBUS, "crashed with a bus error"},
    {SIGFPE, "crashed with an arithmetic error, such as a division by zero"},
    {SIGILL, "crashed on an illegal instruction"},
    {SIGTRAP, "crashed on a trap"},
    {SIGABRT, "aborted"},
};

static void (*_Atomic crashed)(void);
static _Atomic pid_t watching_process;
static _Thread_local int depth;
static _Thread_local void *own_stack;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next three */
static int watchers;
static bool watches_exit;
static struct sigaction previous[SIGNALS];

/* These two are safe in a handler. */
static char *put_text(char *to, const char *text)
{
    for (const char *end = to + MOST_TEXT; *text && to < end;)
        *to++ = *text++;
    return to;
}

static char *put_number(char *to, int64_t number)
{
    int64_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit > 0; unit /= 10)
        *to++ = (char)('0' + number / unit % 10);
    return to;
}

/* A child that a filter has forked is on its own. */
static bool is_in_filter(void)
{
    return suspect.filter && getpid() == watching_process;
}

static void report(const char *cause)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&reported))
        sleep(1); /* the first thread to crash ends the process meanwhile */
    char line[4 * MOST_TEXT];
    char *end = put_text(line, isatty(STDERR_FILENO) ? "\r\033[Kweir: " : "weir: ");
    end = put_text(put_text(end, "filter '"), suspect.filter->name);
    if (suspect.name && strcmp(suspect.name, suspect.filter->name) != 0)
        end = put_text(put_text(end, "' of step '"), suspect.name);
    end = put_text(put_text(put_text(put_text(end, "' "), cause), " ("), suspect.place);
    if (suspect.index >= 0)
        end = put_number(put_text(end, " "), suspect.index);
    end = put_text(put_number(put_text(end, ", rank "), suspect.rank), ")\n");
    bool said = write(STDERR_FILENO, line, (size_t)(end - line)) > 0;
    (void)said;
    weir_output_abandon_all();
    if (crashed)
        crashed();
}

static void handle(int number, siginfo_t *info, void *context)
{
    (void)context;
    int s = 0;
    while (s + 1 < SIGNALS && fatal[s].number != number)
        s++;
    if (is_in_filter())
        report(fatal[s].cause);
    sigaction(number, &previous[s], NULL);
    if (info->si_code <= 0 || number == SIGTRAP) /* a fault repeats by itself on return */
        raise(number);
}

/* Going on would wait in MPI for peers that wait for this rank, or pass for success. */
static void handle_exit(void)
{
    if (!is_in_filter())
        return;
    report("called exit()");
    _exit(EXIT_FAILURE);
}

void crash_then_call(void (*call)(void))
{
    crashed = call;
}

void crash_watch(void)
{
    if (depth++ > 0)
        return;
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE)) {
        own_stack = malloc(STACK_BYTES);
        sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = own_stack ? STACK_BYTES : 0}, NULL);
    }
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    pthread_mutex_lock(&lock);
    for (int s = 0; s < SIGNALS && watchers == 0; s++)
        sigaction(fatal[s].number, &action, &previous[s]);
    watchers++;
    watching_process = getpid();
    watches_exit = watches_exit || atexit(handle_exit) == 0;
    pthread_mutex_unlock(&lock);
}

void crash_unwatch(void)
{
    if (--depth > 0)
        return;
    pthread_mutex_lock(&lock);
    watchers--;
    for (int s = 0; s < SIGNALS && watchers == 0; s++) {
        struct sigaction present;
        if (sigaction(fatal[s].number, NULL, &present) == 0 && present.sa_sigaction == handle)
            sigaction(fatal[s].number, &previous[s], NULL);
    }
    pthread_mutex_unlock(&lock);
    if (own_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(own_stack);
    own_stack = NULL;
}
