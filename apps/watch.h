/* --progress, --trace and --report, which every command has. */
#ifndef APPS_WATCH_H
#define APPS_WATCH_H

#include "apps/command.h"

#include <weir/watch.h>

#define APP_PROGRESS_STYLES "auto|bar|lines|none"

typedef void app_progress_printer(const weir_progress *progress);

/* For a position among APP_PROGRESS_STYLES; NULL for none. */
app_progress_printer *app_progress_choose(int style);

/* weir_watch_start, titled with the command line. `words` ends with NULL and leaves out the
 * program's name. Refuses to replace a file that another word names. Finish the watch even then. */
weir_status app_watch_start(weir_session *session, const app_common *common, char *const *words,
                            weir_watch **watch);

#endif
