/* See support.h. Rank 0 alone changes files, between barriers. */
#include "tests/unit/matrix/support.h"

#include <weir/unpack.h>

#include <dirent.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static char folder[128];

static void make_folder(void)
{
    weir_session *session = open_session(AMPLE);
    snprintf(folder, sizeof folder, "%s/weir-matrix-XXXXXX", P_tmpdir);
    if (weir_process_rank() == 0)
        ck_assert_ptr_nonnull(mkdtemp(folder));
    ASSERT_OK(weir_broadcast(session, folder, sizeof folder));
    close_session(session);
}

static void remove_folder(void)
{
    weir_process_barrier();
    DIR *listing = weir_process_rank() == 0 ? opendir(folder) : NULL;
    if (!listing)
        return;
    for (struct dirent *file = readdir(listing); file; file = readdir(listing))
        unlinkat(dirfd(listing), file->d_name, 0);
    closedir(listing);
    rmdir(folder);
}

TCase *case_with_folder(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_unchecked_fixture(tests, make_folder, remove_folder);
    return tests;
}

test_path path_of(const char *name)
{
    test_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

void write_file(const char *path, const void *data, size_t bytes, int members)
{
    weir_process_barrier();
    size_t parts = (size_t)weir_max(members, 1);
    for (size_t part = 0; part < parts && weir_process_rank() == 0; part++) {
        size_t first = bytes * part / parts, end = bytes * (part + 1) / parts;
        gzFile file = gzopen(path, members == 0 ? "wT" : part == 0 ? "w1" : "a1");
        ck_assert_ptr_nonnull(file);
        ck_assert_uint_eq(gzfwrite((const char *)data + first, 1, end - first, file), end - first);
        ck_assert_int_eq(gzclose(file), Z_OK);
    }
    weir_process_barrier();
}

char *read_file(const char *path, size_t *bytes)
{
    FILE *file = fopen(path, "rb");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_eq(fseek(file, 0, SEEK_END), 0);
    *bytes = (size_t)ftell(file);
    ck_assert_int_eq(fseek(file, 0, SEEK_SET), 0);
    char *data = weir_allocate((int64_t)*bytes + 1, 1);
    ck_assert_uint_eq(fread(data, 1, *bytes, file), *bytes);
    fclose(file);
    return data;
}

uint64_t random_bits(uint64_t *state)
{
    ++*state;
    return weir_hash(state, sizeof *state, 0);
}

weir_session *open_session(int64_t memory)
{
    weir_options options = {.memory = memory, .threads = 2, .device = WEIR_DEVICE_CPU};
    weir_session *session = NULL;
    ASSERT_OK(weir_session_open(&options, &session));
    return session;
}

void close_session(weir_session *session)
{
    weir_stats stats;
    ASSERT_OK(weir_session_stats(session, &stats));
    ck_assert_int_le(stats.peak_budget_bytes, weir_session_resources(session)->memory);
    ASSERT_OK(weir_session_close(session, WEIR_OK));
}

/* The engine's reserve grows with the budget, so adding what is missing comes at it from below. */
weir_session *open_tight_session(int64_t usable)
{
    for (int64_t memory = weir_max(usable, 128 * WEIR_KIB);;) {
        weir_session *session = open_session(memory);
        int64_t missing = usable - weir_budget_usable(session);
        if (missing <= 0)
            return session;
        close_session(session);
        memory += missing;
    }
}

weir_session *open_tight_session_for(const char *path)
{
    weir_matrix_facts facts;
    weir_session *session = open_session(AMPLE);
    ASSERT_OK(weir_matrix_probe(session, path, &facts));
    close_session(session);
    return open_tight_session(facts.least_memory);
}

void list_add(entry_list *list, int64_t row, int64_t col, double value)
{
    *WEIR_APPEND(list->items, list->count) = (weir_entry){(uint32_t)row, (uint32_t)col, value};
}

void list_add_pair(entry_list *list, int64_t row, int64_t col, double value)
{
    list_add(list, row, col, value);
    if (row != col)
        list_add(list, col, row, value);
}

static int compare_positions(const void *left, const void *right)
{
    const weir_entry *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->col > b->col) - (a->col < b->col);
}

static void list_sort(entry_list list)
{
    if (list.count > 0)
        qsort(list.items, (size_t)list.count, sizeof *list.items, compare_positions);
}

void list_tidy(entry_list *list)
{
    list_sort(*list);
    int64_t kept = 0;
    for (int64_t i = 0; i < list->count;) {
        weir_entry sum = list->items[i++];
        while (i < list->count && compare_positions(&sum, &list->items[i]) == 0)
            sum.value += list->items[i++].value;
        if (sum.value != 0)
            list->items[kept++] = sum;
    }
    list->count = kept;
}

/* A block for each tile, in reverse order and dealt over the ranks, then an empty block. */
static char *read_reversed(weir_session *session, weir_matrix *matrix)
{
    int64_t count;
    const weir_tile *tiles = weir_matrix_tiles(matrix, &count);
    int64_t *chosen = weir_allocate(count, sizeof *chosen);
    int64_t *first = weir_allocate(count + 2, sizeof *first);
    int64_t *bytes = weir_allocate(count + 1, sizeof *bytes);
    int *homes = weir_allocate(count + 1, sizeof *homes);
    for (int64_t i = 0; i < count; i++) {
        chosen[i] = count - 1 - i;
        first[i + 1] = i + 1;
        bytes[i] = tiles[chosen[i]].bytes;
        homes[i] = (int)(i % weir_session_resources(session)->ranks);
    }
    first[count + 1] = count;

    weir_layout *layout = weir_layout_create(count + 1, bytes, homes);
    weir_stream *blocks = NULL;
    weir_region all = {0, weir_matrix_describe(matrix)->stored_bytes};
    char *data = weir_allocate(all.rows, 1);
    ASSERT_OK(weir_matrix_group(matrix, layout, chosen, first, &blocks));
    ASSERT_OK(weir_array_read(session, blocks, all, data));

    weir_stream_release(blocks);
    weir_layout_release(layout);
    free(chosen);
    free(first);
    free(bytes);
    free(homes);
    return data;
}

static entry_list stored_entries(weir_session *session, weir_matrix *matrix)
{
    int64_t count;
    const weir_tile *tiles = weir_matrix_tiles(matrix, &count);
    char *data = read_reversed(session, matrix);
    entry_list list = {weir_allocate(weir_matrix_describe(matrix)->nonzeros, sizeof(weir_entry))};

    const char *bytes = data;
    for (int64_t i = count - 1; i >= 0; i--) {
        const weir_tile *tile = &tiles[i];
        void *scratch = weir_allocate(weir_unpack_scratch_bytes(tile), 1);
        ck_assert_uint_eq(weir_hash(bytes, tile->bytes, 0), tile->checksum);
        ck_assert(weir_unpack(tile, bytes, 0, tile->entries, scratch, list.items + list.count));
        list.count += tile->entries;
        bytes += tile->bytes;
        free(scratch);
    }
    free(data);
    list_sort(list);
    return list;
}

void assert_matrix_is(weir_session *session, weir_matrix *matrix, entry_list expected)
{
    entry_list found = stored_entries(session, matrix);
    ck_assert_int_eq(found.count, expected.count);
    double largest = 0;
    double mean_log = 0;
    for (int64_t i = 0; i < found.count; i++) {
        weir_entry a = found.items[i], b = expected.items[i];
        if (compare_positions(&a, &b) != 0 || a.value != b.value)
            ck_abort_msg("found (%u, %u) = %a where (%u, %u) = %a should be", a.row, a.col, a.value,
                         b.row, b.col, b.value);
        largest = fmax(largest, fabs(b.value));
        mean_log += log2(fmax(fabs(b.value), DBL_MIN)) / (double)found.count;
    }
    ck_assert_int_eq(weir_matrix_describe(matrix)->nonzeros, expected.count);
    ck_assert_double_eq(weir_matrix_describe(matrix)->largest, largest);
    if (largest >= DBL_MIN)
        ck_assert_double_eq_tol(log2(weir_matrix_describe(matrix)->typical), mean_log - 0.5, 0.51);
    free(found.items);
}

void assert_file_is(weir_session *session, const char *path, entry_list expected)
{
    weir_matrix *matrix = NULL;
    ASSERT_OK(weir_matrix_open(session, path, &matrix));
    assert_matrix_is(session, matrix, expected);
    weir_matrix_destroy(matrix);
    close_session(session);
}

void assert_refused(weir_session *session, const char *path, const char *cause)
{
    weir_matrix *matrix = NULL;
    weir_status status = weir_matrix_open(session, path, &matrix);
    ck_assert_msg(!matrix, "opened a file that should give \"%s\"", cause);
    ck_assert_int_eq(weir_session_close(session, status), WEIR_BAD_INPUT);
    const char *message = weir_error_message();
    ck_assert_msg(strstr(message, path) && strstr(message, cause), "\"%s\" lacks \"%s\"", message,
                  cause);
}
