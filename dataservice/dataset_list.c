/* Walks an HDF5 file's links. */
#include "dataservice/dataset_list.h"

#include "dataservice/hdf5_common.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    ROOM_FOR_COUNT = 40
};

struct walk {
    dataset_visitor *visitor; /* or NULL */
    void *context;
    dataset_list list;
    bool follows_links;
    int64_t named;
};

static void add_name(struct walk *walk, const char *name)
{
    dataset_list *list = &walk->list;
    if (list->count++ == 0)
        list->first = weir_format("/%s", name);
    size_t used = strlen(list->names);
    if (used + strlen(name) + ROOM_FOR_COUNT > sizeof list->names)
        return;
    snprintf(list->names + used, sizeof list->names - used, "%s/%s", used ? ", " : "", name);
    walk->named++;
}

static herr_t visit(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    struct walk *walk = context;
    if (link->type != H5L_TYPE_HARD && !walk->follows_links)
        return 0;
    hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    if (object < 0)
        return link->type == H5L_TYPE_HARD ? -1 : 0;
    if (H5Iget_type(object) == H5I_DATASET) {
        add_name(walk, name);
        if (walk->visitor)
            walk->visitor(walk->context, object, name);
    }
    hdf5_close(object);
    return 0;
}

dataset_list dataset_list_of(hid_t file)
{
    return dataset_list_visit(file, NULL, NULL);
}

dataset_list dataset_list_visit(hid_t file, dataset_visitor *visitor, void *context)
{
    struct walk walk = {visitor, context};
    dataset_list *list = &walk.list;
    list->is_damaged = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &walk) < 0;
    walk.follows_links = true;
    if (list->count == 0 && !list->is_damaged)
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &walk);

    size_t used = strlen(list->names);
    if (list->count == 0)
        snprintf(list->names, sizeof list->names, "no datasets");
    else if (walk.named < list->count)
        snprintf(list->names + used, sizeof list->names - used, " and %" PRId64 " more",
                 list->count - walk.named);
    for (char *c = list->names; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    return *list;
}
