/* Opens plugins, and asks their CUDA runtimes about failed launches. A plugin is never unloaded. */
#ifndef WEIR_RUNTIME_PLUGIN_H
#define WEIR_RUNTIME_PLUGIN_H

#include <weir/error.h>
#include <weir/plugin.h>

/* One file always gives the same `plugin`. That is NULL for a library without WEIR_PLUGIN. */
weir_status plugin_open(const char *path, const weir_plugin **plugin);

/* Call after each `cuda` function, on its thread, whatever it returned: this also clears the
 * failure, for which the next filter would be blamed. */
weir_status plugins_check_launch(void);

#endif
