/* Lists the arrays of a file, each with its shape, type and chunks. */
#include "apps/info/arrays.h"

#include <weir/io.h>

#include <ctype.h>
#include <stdio.h>

static json_t *sizes_of(const weir_grid *grid)
{
    json_t *sizes = grid->axes > 0 ? json_array() : json_null();
    for (int axis = 0; axis < grid->axes; axis++)
        json_array_append_new(sizes, json_integer(grid->sizes[axis]));
    return sizes;
}

static const char *type_name(weir_encoding encoding)
{
    return encoding.is_half ? "f16" : weir_type_name(encoding.type);
}

static void add_dataset(void *datasets, const weir_dataset_facts *facts, const char *refusal)
{
    json_t *dataset = json_object();
    app_result_text(dataset, "name", facts->name);
    json_object_set_new(dataset, "shape", sizes_of(&facts->grid));
    app_result_text(dataset, "type", refusal ? refusal : type_name(facts->encoding));
    json_object_set_new(dataset, "chunks", sizes_of(&facts->chunk));
    app_result_flag(dataset, "numeric", !refusal);
    json_array_append_new(datasets, dataset);
}

weir_status app_info_arrays(app_job *job, weir_file *file)
{
    json_t *datasets = json_array();
    weir_status status = weir_array_survey(job->session, file, add_dataset, datasets);
    bool is_npy = json_is_null(json_object_get(json_array_get(datasets, 0), "name"));
    app_result_text(job->result, "kind", "arrays");
    app_result_text(job->result, "format", is_npy ? "npy" : "HDF5");
    json_object_set_new(job->result, "datasets", datasets);
    return status;
}

static void print_sizes(const char *before, const json_t *sizes)
{
    for (size_t axis = 0; axis < json_array_size(sizes); axis++)
        printf("%s%" JSON_INTEGER_FORMAT, axis ? "x" : before,
               json_integer_value(json_array_get(sizes, axis)));
}

static void print_dataset(const json_t *dataset)
{
    const char *name = json_string_value(json_object_get(dataset, "name"));
    for (const char *letter = name ? name : "array"; *letter; letter++)
        putchar(iscntrl((unsigned char)*letter) ? '?' : *letter);
    print_sizes(": ", json_object_get(dataset, "shape"));
    printf(" %s", json_string_value(json_object_get(dataset, "type")));
    print_sizes(", in chunks of ", json_object_get(dataset, "chunks"));
    putchar('\n');
}

void app_info_print_arrays(json_t *result)
{
    const json_t *datasets = json_object_get(result, "datasets");
    json_t *heading = json_copy(result);
    json_object_del(heading, "datasets");
    json_object_del(heading, "stats");
    app_result_print_table(heading);
    json_decref(heading);
    printf("\n%s", json_array_size(datasets) ? "" : "no datasets\n");
    for (size_t number = 0; number < json_array_size(datasets); number++)
        print_dataset(json_array_get(datasets, number));
}
