/* Usage: peer_starpu independent|chain COUNT
 * The same empty tasks on StarPU. Those of the chain all update one variable. Prints JSON. */
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long chained_tasks;

static void nothing(void *buffers[], void *argument)
{
    (void)buffers;
    (void)argument;
}

static void add_one(void *buffers[], void *argument)
{
    (void)buffers;
    (void)argument;
    chained_tasks++;
}

int main(int count, char **words)
{
    if (count != 3 || starpu_init(NULL) != 0)
        return EXIT_FAILURE;
    int chains = strcmp(words[1], "chain") == 0;
    long tasks = strtol(words[2], NULL, 10);
    struct starpu_codelet codelet = {
        .cpu_funcs = {chains ? add_one : nothing}, .nbuffers = chains, .modes = {STARPU_RW}};
    starpu_data_handle_t variable = NULL;
    starpu_variable_data_register(&variable, STARPU_MAIN_RAM, (uintptr_t)&chained_tasks,
                                  sizeof chained_tasks);

    double start = starpu_timing_now();
    for (long t = 0; t < tasks; t++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->handles[0] = chains ? variable : NULL;
        if (starpu_task_submit(task) != 0)
            return EXIT_FAILURE;
    }
    starpu_task_wait_for_all();
    double seconds = 1e-6 * (starpu_timing_now() - start);

    starpu_data_unregister(variable);
    starpu_shutdown();
    printf("{\"tasks\": %ld, \"seconds\": %g}\n", chains ? chained_tasks : tasks, seconds);
    return EXIT_SUCCESS;
}
