/* The CUDA runtimes of plugins and programs. The list only grows, so workers read it unlocked. */
#include "runtime/plugin.h"

#include <weir/support.h>

#include <dlfcn.h>
#include <stdatomic.h>

struct watched {
    weir_cuda_runtime runtime;
    const char *file;
    struct watched *next;
};

static struct watched *_Atomic first;

/* Returns the name of the binary that holds `code`, which can then no longer be unloaded. */
static const char *pin_binary(const void *code)
{
    Dl_info binary;
    if (!dladdr(code, &binary))
        return "this program";
    dlopen(binary.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return binary.dli_fname;
}

void weir_watch_launches(weir_cuda_runtime runtime)
{
    if (!runtime.last_error || !runtime.error_text)
        return;
    for (const struct watched *known = first; known; known = known->next)
        if (known->runtime.last_error == runtime.last_error)
            return;
    struct watched *added = weir_allocate(1, sizeof *added);
    *added = (struct watched){runtime, pin_binary((const void *)runtime.last_error), first};
    while (!atomic_compare_exchange_weak(&first, &added->next, added))
        continue;
}

weir_status plugins_check_launch(void)
{
    weir_status status = WEIR_OK;
    for (const struct watched *known = first; known; known = known->next) {
        int error = known->runtime.last_error();
        if (error)
            status = weir_fail(WEIR_FAILED, "a CUDA call in %s failed: %s", known->file,
                               known->runtime.error_text(error));
    }
    return status;
}
