/* Paths compared by their suffix and by the file that they lead to. */
#include "apps/path.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

bool app_path_has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, suffix) == 0;
}

bool app_path_same_file(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}
