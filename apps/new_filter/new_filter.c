/* weir new-filter: writes a working plugin project into a new folder, whole or not at all. */
#include "apps/command.h"
#include "apps/new_filter/template.h"

#include <weir/stock.h>

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    LONGEST_NAME = 60
};

typedef struct new_filter_arguments {
    const char *folder;
} new_filter_arguments;

typedef struct project {
    const char *folder;
    const char *name;
    char *package; /* the folder of Weir's CMake package, escaped for a quoted CMake argument */
} project;

static const app_option options[] = {
    {"NAME", NULL, APP_TEXT, offsetof(new_filter_arguments, folder),
     "of the filter and of its new folder; a path puts that folder elsewhere", .required = true},
    {NULL},
};

static weir_status check_name(const char *name)
{
    size_t length = strlen(name);
    if (strspn(name, LETTERS) == 0 || strspn(name, LETTERS "0123456789_-") < length ||
        length > LONGEST_NAME)
        return weir_fail(
            WEIR_BAD_INPUT,
            "'%s' cannot name a filter; start with a letter, and use up to %d letters, "
            "digits, '_' and '-'",
            name, LONGEST_NAME);
    weir_registry *stock = weir_registry_create();
    weir_status status = weir_stock_register(stock);
    if (!status && weir_registry_find(stock, name))
        status = weir_fail(WEIR_BAD_INPUT, "'%s' is a stock filter; choose another name", name);
    weir_registry_destroy(stock);
    return status;
}

/* The package lies beside the library, in a build folder as in an installed tree. */
static char *find_package(void)
{
    Dl_info library;
    char *path = dladdr((void *)weir_allocate, &library) ? realpath(library.dli_fname, NULL) : NULL;
    char *folder = weir_format("%s/cmake/Weir", path ? dirname(path) : "/usr/lib");
    char *escaped = weir_allocate(2 * (int64_t)strlen(folder) + 1, 1);
    char *end = escaped;
    for (const char *letter = folder; *letter; letter++) {
        if (strchr("\\\"$;", *letter))
            *end++ = '\\';
        *end++ = *letter;
    }
    free(folder);
    free(path);
    return escaped;
}

static void fill_in(const project *made, const char *text, FILE *file)
{
    const char *const marks[][2] = {
        {"@NAME@", made->name}, {"@VERSION@", WEIR_VERSION}, {"@PACKAGE@", made->package}};
    const size_t count = sizeof marks / sizeof *marks;
    while (*text) {
        size_t m = 0;
        while (m < count && strncmp(text, marks[m][0], strlen(marks[m][0])) != 0)
            m++;
        if (m < count) {
            fputs(marks[m][1], file);
            text += strlen(marks[m][0]);
        } else {
            fputc(*text++, file);
        }
    }
}

static char *path_of(const project *made, const template_file *source)
{
    const char *mark = strstr(source->name, "@NAME@");
    if (!mark)
        return weir_format("%s/%s", made->folder, source->name);
    return weir_format("%s/%.*s%s%s", made->folder, (int)(mark - source->name), source->name,
                       made->name, mark + strlen("@NAME@"));
}

static weir_status write_file(const project *made, const template_file *source)
{
    char *path = path_of(made, source);
    FILE *file = fopen(path, "wxe");
    bool written = false;
    if (file) {
        fill_in(made, source->text, file);
        written = !ferror(file);
        written = fclose(file) == 0 && written;
    }
    weir_status status =
        written ? WEIR_OK : weir_fail(WEIR_FAILED, "%s: cannot write: %s", path, strerror(errno));
    free(path);
    return status;
}

static void remove_project(const project *made)
{
    for (const template_file *source = template_files; source->name; source++) {
        char *path = path_of(made, source);
        unlink(path);
        free(path);
    }
    rmdir(made->folder);
}

static weir_status write_project(const project *made)
{
    if (mkdir(made->folder, 0777) != 0)
        return errno == EEXIST
                   ? weir_fail(WEIR_BAD_INPUT,
                               "%s: exists already; choose another name, or move it", made->folder)
                   : weir_fail(WEIR_BAD_INPUT, "%s: cannot make the folder: %s", made->folder,
                               strerror(errno));
    weir_status status = WEIR_OK;
    for (const template_file *source = template_files; !status && source->name; source++)
        status = write_file(made, source);
    if (status)
        remove_project(made);
    return status;
}

static weir_status run(app_job *job)
{
    const new_filter_arguments *arguments = job->arguments;
    char *folder = weir_format("%s", arguments->folder);
    project made = {arguments->folder, basename(folder), find_package()};
    weir_status status = check_name(made.name);
    if (!status && weir_session_resources(job->session)->rank == 0)
        status = write_project(&made);
    app_result_text(job->result, "name", made.name);
    app_result_text(job->result, "folder", made.folder);
    free(made.package);
    free(folder);
    return weir_agree(job->session, status);
}

static void print(const app_job *job)
{
    const new_filter_arguments *arguments = job->arguments;
    printf("Wrote the project %s. In that folder, build, test and run it:\n\n"
           "  cmake -S . -B build && cmake --build build\n"
           "  ctest --test-dir build\n"
           "  weir run graph.yaml\n",
           arguments->folder);
}

const app_command app_new_filter = {
    .name = "new-filter",
    .summary = "Start a plugin: a filter for CPU and GPU, with its build and its test",
    .options = options,
    .arguments_size = sizeof(new_filter_arguments),
    .run = run,
    .print = print,
};
