/* Questions that commands ask about the paths that they are given. */
#ifndef APPS_PATH_H
#define APPS_PATH_H

#include <stdbool.h>

/* Whether the path ends in a suffix such as ".h5", in any letter case. */
bool app_path_has_suffix(const char *path, const char *suffix);

/* Whether both exist and lead to one file, by whatever links. */
bool app_path_same_file(const char *first, const char *second);

#endif
