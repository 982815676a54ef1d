/* Opens a dataset of any HDF5 file and tells how it is stored, so that the caller can bypass HDF5
 * for the bulk of the work. Every rank opens the file for itself. */
#include "dataservice/dataset_list.h"
#include "dataservice/dataset_type.h"
#include "dataservice/hdf5_common.h"
#include "dataservice/recorder.h"
#include "dataservice/service.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_USER_BLOCK = 512
};

struct weir_dataset_reader {
    struct data_service *data;
    hid_t file, dataset;
    hid_t memory_type;
    char *path, *name;
    char *holder; /* the path of the file that holds the dataset */
    bool is_scalar;
    weir_dataset_facts facts;
};

bool weir_dataset_recognise(weir_file *file)
{
    for (int64_t at = 0; at < weir_file_size(file); at = weir_max(2 * at, SMALLEST_USER_BLOCK))
        if (hdf5_has_signature(file, at))
            return true;
    return false;
}

static weir_status damaged(const weir_dataset_reader *reader, const char *reason)
{
    if (hdf5_check_closed(reader->path, reason))
        return WEIR_BAD_INPUT;
    return weir_fail(WEIR_BAD_INPUT, "%s: the file is truncated or damaged; copy it again (%s)",
                     reader->path, reason);
}

static weir_status choose_only(weir_dataset_reader *reader)
{
    dataset_list list = dataset_list_of(reader->file);
    reader->name = list.first;
    if (list.is_damaged)
        return damaged(reader, "its datasets cannot be listed");
    if (list.count != 1)
        return weir_fail(WEIR_BAD_INPUT, "%s: it holds %s%s", reader->path, list.names,
                         list.count ? "; name one with `dataset`" : "");
    return WEIR_OK;
}

static weir_status open_named(weir_dataset_reader *reader)
{
    reader->dataset = H5Dopen2(reader->file, reader->name, H5P_DEFAULT);
    if (reader->dataset >= 0)
        return WEIR_OK;
    hdf5_reason reason = hdf5_last_reason();
    H5L_info_t link;
    if (H5Lget_info(reader->file, reader->name, &link, H5P_DEFAULT) >= 0 &&
        link.type != H5L_TYPE_HARD)
        return weir_fail(WEIR_BAD_INPUT, "%s: the link %s does not lead to a dataset", reader->path,
                         reader->name);
    dataset_list list = dataset_list_of(reader->file);
    free(list.first);
    if (list.is_damaged)
        return damaged(reader, reason.text);
    return weir_fail(WEIR_BAD_INPUT, "%s: there is no dataset '%s'; it holds %s", reader->path,
                     reader->name, list.names);
}

static weir_status find_type(weir_dataset_reader *reader, bool *is_plain)
{
    reader->memory_type = H5Dget_type(reader->dataset);
    dataset_type type = dataset_type_of(reader->memory_type);
    if (type.refusal)
        return weir_fail(WEIR_BAD_INPUT, "%s: %s holds %s; save it as integers or floats",
                         reader->path, reader->name, type.refusal);
    reader->facts.encoding = type.encoding;
    *is_plain = type.is_plain;
    if (!type.is_plain) {
        hdf5_close(reader->memory_type);
        reader->memory_type = H5Tcopy(hdf5_type(type.encoding.type));
    }
    return WEIR_OK;
}

static weir_grid grid_of(int axes, const hsize_t *sizes)
{
    weir_grid grid = {axes};
    for (int axis = 0; axis < axes; axis++)
        grid.sizes[axis] = (int64_t)sizes[axis];
    return grid;
}

static weir_status find_grid(weir_dataset_reader *reader)
{
    hid_t space = H5Dget_space(reader->dataset);
    hsize_t sizes[H5S_MAX_RANK] = {0};
    int axes = H5Sget_simple_extent_dims(space, sizes, NULL);
    reader->is_scalar = H5Sget_simple_extent_type(space) == H5S_SCALAR;
    hdf5_close(space);
    if (axes < 0)
        return damaged(reader, "the dataset's shape cannot be read");
    reader->facts.grid = axes > 0 ? grid_of(axes, sizes) : (weir_grid){1, {reader->is_scalar}};
    return WEIR_OK;
}

/* Notes a filter that callers can undo. Any other is left to HDF5, which must then have it. */
static weir_status find_codec(weir_dataset_reader *reader, hid_t settings, int number)
{
    weir_dataset_facts *facts = &reader->facts;
    unsigned flags = 0, width = 0;
    size_t values = 1;
    char name[32] = "";
    H5Z_filter_t filter = H5Pget_filter2(settings, (unsigned)number, &flags, &values, &width,
                                         sizeof name, name, NULL);
    bool shuffles = filter == H5Z_FILTER_SHUFFLE && width == weir_type_bytes(facts->encoding.type);
    bool is_known = shuffles || filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_FLETCHER32;
    if (is_known && facts->codec_count < WEIR_MAX_CODECS) {
        weir_codec other =
            filter == H5Z_FILTER_DEFLATE ? WEIR_CODEC_DEFLATE : WEIR_CODEC_FLETCHER32;
        facts->codecs[facts->codec_count++] = shuffles ? WEIR_CODEC_SHUFFLE : other;
        return WEIR_OK;
    }
    facts->has_plain_chunks = false;
    if (H5Zfilter_avail(filter) > 0)
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT,
                     "%s: %s is compressed with filter %d (%.*s), which this HDF5 lacks; set "
                     "HDF5_PLUGIN_PATH to a folder that has its plugin",
                     reader->path, reader->name, (int)filter, (int)strcspn(name, ";\n"), name);
}

static weir_status find_chunks(weir_dataset_reader *reader, hid_t settings, bool is_plain)
{
    weir_dataset_facts *facts = &reader->facts;
    hsize_t sizes[H5S_MAX_RANK] = {0};
    if (H5Pget_chunk(settings, H5S_MAX_RANK, sizes) != facts->grid.axes)
        return damaged(reader, "the chunks do not match the dataset");
    facts->chunk = grid_of(facts->grid.axes, sizes);
    unsigned options = 0;
    H5Pget_chunk_opts(settings, &options);
    facts->has_plain_chunks = is_plain && !(options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
    weir_status status = WEIR_OK;
    for (int number = 0; number < H5Pget_nfilters(settings) && status == WEIR_OK; number++)
        status = find_codec(reader, settings, number);
    return status;
}

static bool holds_dataset(const char *path, const char *name)
{
    hid_t access = hdf5_foreign_access();
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    bool holds = file >= 0 && H5Oexists_by_name(file, name, H5P_DEFAULT) > 0;
    hdf5_close(file);
    hdf5_close(access);
    return holds;
}

/* HDF5 looks for a file of samples in the current folder, or beside the one that names it. It would
 * give fill values for the part of a virtual dataset whose `source` it does not find. */
static weir_status declare_source(const weir_dataset_reader *reader, const char *name,
                                  const char *source)
{
    const char *slash = strrchr(reader->holder, '/');
    int folder_length = slash ? (int)(slash + 1 - reader->holder) : 0;
    const char *relative = name[0] == '/' ? strrchr(name, '/') + 1 : name;
    char *beside = strcmp(name, ".") == 0
                       ? weir_format("%s", reader->holder)
                       : weir_format("%.*s%s", folder_length, reader->holder, relative);
    weir_status status = weir_file_declare(name);
    if (status == WEIR_OK)
        status = weir_file_declare(beside);
    bool is_one_place =
        source[0] && !strchr(name, '%') && !strchr(source, '%') && !getenv("HDF5_VDS_PREFIX");
    if (status == WEIR_OK && is_one_place && !holds_dataset(beside, source) &&
        !holds_dataset(name, source))
        status = weir_fail(WEIR_BAD_INPUT,
                           "%s: the dataset is virtual, and its source '%s' in %s cannot be opened",
                           reader->holder, source, strcmp(name, ".") == 0 ? "the same file" : name);
    free(beside);
    return status;
}

static weir_status declare_sources(const weir_dataset_reader *reader, hid_t settings)
{
    bool is_virtual = H5Pget_layout(settings) == H5D_VIRTUAL;
    size_t count = (size_t)weir_max(H5Pget_external_count(settings), 0);
    if (is_virtual)
        H5Pget_virtual_count(settings, &count);
    weir_status status = weir_file_declare(reader->holder);
    for (size_t source = 0; source < count && status == WEIR_OK; source++) {
        char name[PATH_MAX] = "";
        char dataset[PATH_MAX] = "";
        if (is_virtual) {
            H5Pget_virtual_filename(settings, source, name, sizeof name - 1);
            H5Pget_virtual_dsetname(settings, source, dataset, sizeof dataset - 1);
        } else {
            H5Pget_external(settings, (unsigned)source, sizeof name - 1, name, NULL, NULL);
        }
        status = declare_source(reader, name, dataset);
    }
    return status;
}

static weir_status find_storage(weir_dataset_reader *reader, bool is_plain)
{
    ssize_t length = H5Fget_name(reader->dataset, NULL, 0);
    reader->holder = weir_allocate(length + 1, 1);
    H5Fget_name(reader->dataset, reader->holder, (size_t)(length + 1));

    hid_t settings = H5Dget_create_plist(reader->dataset);
    H5D_layout_t layout = H5Pget_layout(settings);
    weir_status status = settings < 0 ? damaged(reader, "its storage cannot be read")
                                      : declare_sources(reader, settings);
    if (status == WEIR_OK && layout == H5D_CHUNKED)
        status = find_chunks(reader, settings, is_plain);
    else if (layout == H5D_CONTIGUOUS && is_plain && H5Pget_external_count(settings) == 0 &&
             H5Dget_storage_size(reader->dataset) > 0)
        reader->facts.offset = (int64_t)H5Dget_offset(reader->dataset);
    hdf5_close(settings);
    return status;
}

static weir_status open_file(weir_dataset_reader *reader)
{
    hid_t access = hdf5_foreign_access();
    reader->file = H5Fopen(reader->path, H5F_ACC_RDONLY, access);
    hdf5_reason reason = hdf5_last_reason();
    hdf5_close(access);
    return reader->file < 0 ? damaged(reader, reason.text) : WEIR_OK;
}

static weir_status open_locked(weir_dataset_reader *reader)
{
    bool is_plain = false;
    weir_status status = open_file(reader);
    if (status == WEIR_OK && !reader->name)
        status = choose_only(reader);
    if (status == WEIR_OK)
        status = open_named(reader);
    if (status == WEIR_OK)
        status = find_type(reader, &is_plain);
    if (status == WEIR_OK)
        status = find_grid(reader);
    if (status == WEIR_OK)
        status = find_storage(reader, is_plain);
    return status;
}

weir_status weir_dataset_open(weir_session *session, const char *path, const char *name,
                              weir_dataset_reader **opened)
{
    weir_dataset_reader *reader = weir_allocate(1, sizeof *reader);
    *reader = (weir_dataset_reader){.data = session->data,
                                    .file = H5I_INVALID_HID,
                                    .dataset = H5I_INVALID_HID,
                                    .memory_type = H5I_INVALID_HID,
                                    .path = weir_format("%s", path),
                                    .name = name ? weir_format("%s", name) : NULL,
                                    .facts.offset = -1};
    weir_hdf5_lock();
    weir_status status = weir_file_declare(path);
    if (status == WEIR_OK)
        status = open_locked(reader);
    weir_hdf5_unlock();
    reader->facts.name = reader->name;
    reader->facts.path = reader->holder;
    if (status != WEIR_OK)
        weir_dataset_close(reader);
    *opened = status == WEIR_OK ? reader : NULL;
    return status;
}

struct survey {
    weir_dataset_reader reader; /* of each dataset in turn */
    weir_dataset_visitor *visitor;
    void *context;
    weir_status status;
};

static void survey_dataset(void *context, hid_t dataset, const char *name)
{
    struct survey *survey = context;
    survey->reader.dataset = dataset;
    if (survey->status == WEIR_OK)
        survey->status = find_grid(&survey->reader);
    hid_t stored = H5Dget_type(dataset);
    hid_t settings = H5Dget_create_plist(dataset);
    dataset_type type = dataset_type_of(stored);
    hsize_t sizes[H5S_MAX_RANK] = {0};
    int axes = H5Pget_chunk(settings, H5S_MAX_RANK, sizes);
    hdf5_close(settings);
    hdf5_close(stored);
    char *full_name = weir_format("/%s", name);
    weir_dataset_facts facts = {.name = full_name,
                                .encoding = type.encoding,
                                .grid = survey->reader.facts.grid,
                                .chunk = grid_of(axes > 0 ? axes : 0, sizes)};
    if (survey->status == WEIR_OK)
        survey->visitor(survey->context, &facts, type.refusal);
    free(full_name);
}

weir_status weir_dataset_survey(const char *path, weir_dataset_visitor *visitor, void *context)
{
    struct survey survey = {{.path = weir_format("%s", path)}, visitor, context};
    weir_hdf5_lock();
    survey.status = open_file(&survey.reader);
    if (survey.status == WEIR_OK) {
        dataset_list list = dataset_list_visit(survey.reader.file, survey_dataset, &survey);
        free(list.first);
        if (list.is_damaged)
            survey.status = damaged(&survey.reader, "its datasets cannot be listed");
    }
    hdf5_close(survey.reader.file);
    weir_hdf5_unlock();
    free(survey.reader.path);
    return survey.status;
}

bool weir_dataset_is_foreign(weir_file *file)
{
    if (!weir_store_recognise(file))
        return weir_dataset_recognise(file);
    weir_hdf5_lock();
    hid_t access = hdf5_foreign_access();
    hid_t opened = H5Fopen(weir_file_path(file), H5F_ACC_RDONLY, access);
    bool is_foreign = opened >= 0 && H5Aexists(opened, KIND_ATTRIBUTE) == 0;
    hdf5_close(opened);
    hdf5_close(access);
    weir_hdf5_unlock();
    return is_foreign;
}

void weir_dataset_close(weir_dataset_reader *reader)
{
    if (!reader)
        return;
    weir_hdf5_lock();
    hdf5_close(reader->memory_type);
    hdf5_close(reader->dataset);
    hdf5_close(reader->file);
    weir_hdf5_unlock();
    free(reader->path);
    free(reader->name);
    free(reader->holder);
    free(reader);
}

const weir_dataset_facts *weir_dataset_describe(const weir_dataset_reader *reader)
{
    return &reader->facts;
}

/* The wait for the lock counts as reading too, as it is a wait for another's read. */
static void begin_read(const weir_dataset_reader *reader)
{
    recorder_begin_file(reader->data->recorder, WEIR_TRACK_READ);
    weir_hdf5_lock();
}

static void end_read(const weir_dataset_reader *reader, int64_t bytes)
{
    weir_hdf5_unlock();
    recorder_end_file(reader->data->recorder, WEIR_TRACK_READ, "read", bytes);
    reader->data->read_bytes += bytes;
}

weir_status weir_dataset_read(weir_dataset_reader *reader, const weir_box *box, void *data)
{
    hsize_t first[H5S_MAX_RANK], sizes[H5S_MAX_RANK];
    size_t bytes = (size_t)weir_type_bytes(reader->facts.encoding.type);
    for (int axis = 0; axis < box->grid.axes; axis++) {
        first[axis] = (hsize_t)box->first[axis];
        sizes[axis] = (hsize_t)box->grid.sizes[axis];
        bytes *= sizes[axis];
    }
    memset(data, 0, bytes); /* HDF5 skips absent samples of a dataset that is never filled */

    begin_read(reader);
    hid_t in_file = H5Dget_space(reader->dataset);
    hid_t in_memory = H5Screate_simple(box->grid.axes, sizes, NULL);
    if (!reader->is_scalar)
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first, NULL, sizes, NULL);
    weir_status status = WEIR_OK;
    if (H5Dread(reader->dataset, reader->memory_type, in_memory, in_file, H5P_DEFAULT, data) < 0)
        status = weir_fail(WEIR_BAD_INPUT, "%s: %s is damaged, or a part of it is missing (%s)",
                           reader->path, reader->name, hdf5_last_reason().text);
    hdf5_close(in_memory);
    hdf5_close(in_file);
    /* HDF5 does not say what it read. Plain chunks come this way only if they are absent. */
    end_read(reader, reader->facts.has_plain_chunks ? 0 : (int64_t)bytes);
    return status;
}

weir_status weir_dataset_read_chunk(weir_dataset_reader *reader, const int64_t *first,
                                    weir_stored_chunk *chunk)
{
    hsize_t place[H5S_MAX_RANK];
    for (int axis = 0; axis < reader->facts.grid.axes; axis++)
        place[axis] = (hsize_t)first[axis];
    weir_status status = WEIR_OK;
    hsize_t bytes = 0;

    begin_read(reader);
    /* An absent chunk and a damaged index fail alike here. Reading the box tells them apart. */
    if (H5Dget_chunk_storage_size(reader->dataset, place, &bytes) < 0 ||
        bytes > (hsize_t)chunk->capacity)
        bytes = 0;
    if (bytes > 0 &&
        H5Dread_chunk(reader->dataset, H5P_DEFAULT, place, &chunk->skipped, chunk->data) < 0)
        status = damaged(reader, hdf5_last_reason().text);
    chunk->bytes = (int64_t)bytes;
    end_read(reader, chunk->bytes);
    return status;
}
