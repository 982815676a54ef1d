/* Finds cores, memory and scratch space. */
#include "runtime/topology.h"

#include <errno.h>
#include <hwloc.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The number that a text starts with, times `unit`; INT64_MAX if it sets no limit. */
static int64_t limit_in(const char *text, int64_t unit)
{
    int64_t count = text ? strtoll(text, NULL, 10) : 0;
    return count > 0 && count < INT64_MAX / unit ? count * unit : INT64_MAX;
}

/* The tightest limit on a cgroup and its ancestors. Cuts `group` short. */
static int64_t group_limit(const char *mount, char *group, const char *file_name)
{
    int64_t least = INT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char *path = weir_format("%s%s/%s", mount, group, file_name);
        FILE *file = fopen(path, "re");
        char text[32];
        if (file) {
            least = weir_min(least, limit_in(fgets(text, sizeof text, file), 1));
            fclose(file);
        }
        free(path);
    }
    return least;
}

static int64_t cgroup_memory(void)
{
    int64_t least = INT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *version_1 = strstr(line, ":memory:");
        if (version_1)
            least =
                weir_min(least, group_limit("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                            "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            least = weir_min(least, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    fclose(groups);
    return least;
}

static int64_t allowed_memory(void)
{
    int64_t least = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    least = weir_min(least, cgroup_memory());
    least = weir_min(least, limit_in(getenv("SLURM_MEM_PER_NODE"), WEIR_MIB));
    int64_t cpus = limit_in(getenv("SLURM_CPUS_ON_NODE"), 1);
    if (cpus < INT_MAX)
        least = weir_min(least, limit_in(getenv("SLURM_MEM_PER_CPU"), cpus * WEIR_MIB));
    return least;
}

/* A core that several ranks may run on counts as an equal share for each. */
static void share_cores(struct transport *transport, hwloc_const_cpuset_t own,
                        struct topology *found)
{
    int64_t *users = weir_allocate(CPU_SETSIZE, sizeof *users);
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        users[cpu] = hwloc_bitmap_isset(own, cpu);
    transport_sum_on_node(transport, users, CPU_SETSIZE);
    double share = 0;
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        found->bound_cores += users[cpu] > 0;
        if (hwloc_bitmap_isset(own, cpu))
            share += 1.0 / (double)users[cpu];
    }
    found->own_cores = (int)weir_max((int64_t)(share + 1e-6), 1);
    free(users);
}

struct topology topology_discover(struct transport *transport)
{
    struct topology found = {.node_memory = allowed_memory(), .cache_bytes = 512 * WEIR_KIB};
    hwloc_topology_t machine = NULL;
    hwloc_cpuset_t own = hwloc_bitmap_alloc();
    hwloc_bitmap_only(own, 0);

    if (hwloc_topology_init(&machine) == 0) {
        /* The x86 back end visits every core, which is slow and adds nothing that is used here. */
        hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
        if (hwloc_topology_load(machine) == 0) {
            hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(machine);
            found.node_cores = hwloc_bitmap_weight(allowed);
            if (hwloc_get_cpubind(machine, own, HWLOC_CPUBIND_THREAD) != 0)
                hwloc_bitmap_copy(own, allowed);
            hwloc_obj_t cache = hwloc_get_obj_by_type(machine, HWLOC_OBJ_L2CACHE, 0);
            if (cache && cache->attr->cache.size > 0)
                found.cache_bytes = (int64_t)cache->attr->cache.size;
        }
        hwloc_topology_destroy(machine);
    }
    share_cores(transport, own, &found);
    found.node_cores = (int)weir_max(found.node_cores, found.bound_cores);
    hwloc_bitmap_free(own);
    return found;
}

static bool is_writable_folder(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    errno = ENOTDIR;
    return S_ISDIR(facts.st_mode) && access(path, W_OK | X_OK) == 0;
}

static bool is_on_disk(const char *path)
{
    struct statfs facts;
    return statfs(path, &facts) == 0 && facts.f_type != TMPFS_MAGIC && facts.f_type != RAMFS_MAGIC;
}

weir_status topology_choose_scratch(const char *asked, const char **folder)
{
    *folder = asked;
    if (asked && !is_writable_folder(asked))
        return weir_fail(WEIR_BAD_INPUT, "%s: cannot be the scratch folder: %s", asked,
                         strerror(errno));
    const char *candidates[] = {getenv("SLURM_TMPDIR"), getenv("TMPDIR"), "/var/tmp", "/tmp", "."};
    for (size_t c = 0; !*folder && c < sizeof candidates / sizeof *candidates; c++)
        if (candidates[c] && is_writable_folder(candidates[c]) && is_on_disk(candidates[c]))
            *folder = candidates[c];
    if (!*folder)
        return weir_fail(WEIR_BAD_INPUT,
                         "found no writable folder on a disk; name one with --scratch");
    return WEIR_OK;
}
