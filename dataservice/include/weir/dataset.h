/* Datasets of any HDF5 file, as opposed to Weir's own stores: finding, reading and adding them. */
#ifndef WEIR_DATASET_H
#define WEIR_DATASET_H

#include <weir/file.h>
#include <weir/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* HDF5 takes one caller at a time. The calls below hold this lock themselves. Hold it around any
 * other library that calls HDF5. */
void weir_hdf5_lock(void);
void weir_hdf5_unlock(void);

enum {
    WEIR_MAX_FILE_AXES = 32,
    WEIR_MAX_CODECS = 8,
    WEIR_DATASET_OFFSET = 4096,
};

/* The sizes of an array in a file, slowest axis first. */
typedef struct weir_grid {
    int axes;
    int64_t sizes[WEIR_MAX_FILE_AXES];
} weir_grid;

/* A part of such an array. */
typedef struct weir_box {
    int64_t first[WEIR_MAX_FILE_AXES];
    weir_grid grid;
} weir_box;

/* How a sample is stored. */
typedef struct weir_encoding {
    weir_type type;
    bool is_half;    /* a 16-bit float, whose `type` is WEIR_U16 */
    bool is_swapped; /* in the other byte order than this machine's */
} weir_encoding;

typedef enum weir_codec {
    WEIR_CODEC_DEFLATE,
    WEIR_CODEC_SHUFFLE,
    WEIR_CODEC_FLETCHER32,
} weir_codec;

typedef struct weir_dataset_facts {
    const char *name;
    const char *path; /* of the file that holds the samples, which a link may have led to */
    weir_encoding encoding;
    weir_grid grid;  /* a scalar has one axis */
    int64_t offset;  /* where the samples lie end to end in that file, or -1 */
    weir_grid chunk; /* with no axes unless it is chunked */

    /* Whether a caller can decode the chunks, by undoing these steps from last to first. */
    bool has_plain_chunks;
    int codec_count;
    weir_codec codecs[WEIR_MAX_CODECS];
} weir_dataset_facts;

typedef struct weir_dataset_reader weir_dataset_reader;

/* Whether the file has HDF5's signature, at the start or after a user block. */
bool weir_dataset_recognise(weir_file *file);

/* Whether it is an HDF5 file that is surely not one of Weir's stores. */
bool weir_dataset_is_foreign(weir_file *file);

/* Of the facts, only the name, encoding, grid and chunk are set. `refusal` says what the samples
 * are if no type holds them, and is otherwise NULL. */
typedef void weir_dataset_visitor(void *context, const weir_dataset_facts *facts,
                                  const char *refusal);

/* Visits each dataset of a file, on this rank and under the lock. Soft and external links count
 * only in a file that has no dataset of its own. */
weir_status weir_dataset_survey(const char *path, weir_dataset_visitor *visitor, void *context);

/* Opens a dataset of numbers, on this rank. A NULL `name` stands for the file's only dataset. */
weir_status weir_dataset_open(weir_session *session, const char *path, const char *name,
                              weir_dataset_reader **opened);
void weir_dataset_close(weir_dataset_reader *reader); /* takes NULL */

/* Valid until the reader is closed. */
const weir_dataset_facts *weir_dataset_describe(const weir_dataset_reader *reader);

/* On any thread. Has HDF5 read a box, in C order and the facts' encoding. HDF5 keeps no chunks, but
 * takes up to three times the size of one while it decodes it. */
weir_status weir_dataset_read(weir_dataset_reader *reader, const weir_box *box, void *data);

typedef struct weir_stored_chunk {
    void *data;
    int64_t capacity;
    int64_t bytes;    /* set; 0 if the chunk is absent or too large, and must be read as a box */
    uint32_t skipped; /* set; bit i says that codec i was not applied */
} weir_stored_chunk;

/* On any thread. Reads the chunk that starts at `first`, as it is stored. */
weir_status weir_dataset_read_chunk(weir_dataset_reader *reader, const int64_t *first,
                                    weir_stored_chunk *chunk);

/* Collective. Makes a fresh output the start of an HDF5 file, and refuses a name that the file now
 * at its path could not take. The caller then writes samples from WEIR_DATASET_OFFSET on. */
weir_status weir_dataset_begin(weir_output *output, const char *name);

/* Collective, in place of weir_output_commit. Makes those samples a contiguous dataset. Whatever
 * else an HDF5 file at the path holds is kept, at the cost of copying it and the samples. */
weir_status weir_dataset_commit(weir_output *output, const char *name, weir_type type,
                                const weir_grid *grid);

#ifdef __cplusplus
}
#endif

#endif
