/* Opens a plugin's file, and puts what can go wrong in the user's terms. */
#include "runtime/plugin.h"

#include <weir/support.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static weir_status cannot_read(const char *path)
{
    return weir_fail(WEIR_BAD_INPUT, "%s: cannot read the plugin: %s", path, strerror(errno));
}

/* The system's loader would wait for ever on a pipe, and die of SIGBUS on a file cut short. */
static weir_status check_contents(const char *path, int file)
{
    struct stat facts;
    ElfW(Ehdr) header;
    if (fstat(file, &facts) != 0)
        return cannot_read(path);
    if (S_ISDIR(facts.st_mode))
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: is a folder; name a plugin in it, or put it in WEIR_PLUGIN_PATH",
                         path);
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        return weir_fail(
            WEIR_BAD_INPUT,
            "%s: is not a shared library; a plugin is the .so file that its build makes", path);
    bool native = header.e_ehsize == sizeof header; /* the loader explains any other */
    uint64_t end = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
    if (native && end > (uint64_t)facts.st_size)
        return weir_fail(WEIR_BAD_INPUT, "%s: the file is cut short; build or copy it again", path);
    return WEIR_OK;
}

static weir_status check_file(const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return cannot_read(path);
    weir_status status = check_contents(path, file);
    close(file);
    return status;
}

static weir_status explain_refusal(const char *path, const char *full_path, const char *reason)
{
    size_t length = strlen(full_path);
    if (strncmp(reason, full_path, length) == 0 && strncmp(reason + length, ": ", 2) == 0)
        reason += length + 2;
    const char *cure = "build it again on this machine, or add the folder of a library that it "
                       "needs to LD_LIBRARY_PATH";
    if (strstr(reason, "undefined symbol: weir_"))
        cure = "build it again with the headers of Weir " WEIR_VERSION;
    else if (strstr(reason, "undefined symbol"))
        cure = "link it with the file or library that defines that";
    return weir_fail(WEIR_BAD_INPUT, "%s: cannot load the plugin: %s; %s", path, reason, cure);
}

static weir_status open_library(const char *path, void **library)
{
    /* Given no slash, dlopen would search the system's folders instead of the current one. */
    char *full_path = realpath(path, NULL);
    if (!full_path)
        return cannot_read(path);
    *library = dlopen(full_path, RTLD_NOW | RTLD_LOCAL);
    weir_status status = *library ? WEIR_OK : explain_refusal(path, full_path, dlerror());
    free(full_path);
    return status;
}

weir_status plugin_open(const char *path, const weir_plugin **plugin)
{
    void *library = NULL;
    *plugin = NULL;
    weir_status status = check_file(path);
    if (status != WEIR_OK)
        return status;
    /* Otherwise the plugin would call a second copy of the engine, or find none. */
    if (dlsym(RTLD_DEFAULT, "weir_error_set") != (void *)weir_error_set)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: this program links Weir statically, so it cannot load plugins; link "
                         "it with the shared library, Weir::weir",
                         path);
    status = open_library(path, &library);
    const weir_plugin *entry = status == WEIR_OK ? dlsym(library, "weir_plugin_entry") : NULL;
    if (!entry)
        return status;
    if (entry->abi_version != WEIR_ABI_VERSION)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s: the plugin has ABI version %d, but this Weir has %d; build it again "
                         "with the headers of Weir " WEIR_VERSION,
                         path, entry->abi_version, WEIR_ABI_VERSION);
    weir_watch_launches(entry->cuda);
    *plugin = entry;
    return WEIR_OK;
}
