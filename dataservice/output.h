/* An output file on its way to its name. */
#ifndef WEIR_DATASERVICE_OUTPUT_H
#define WEIR_DATASERVICE_OUTPUT_H

#include <weir/file.h>

#include <limits.h>

struct weir_output {
    weir_session *session;
    char *path;   /* as the user gave it, for messages */
    char *target; /* rank 0: with links followed */
    char temporary[PATH_MAX];
    int descriptor;
    struct write_behind *behind; /* or NULL */
    int64_t charged;             /* to the budget, for that */
    bool owns_temporary;
    bool is_claimed;
    char *part;                /* of the claim, or NULL for the whole file */
    const char *role;          /* if it is set apart, or NULL */
    bool is_withdrawn;         /* rank 0: it may not be committed */
    weir_output *_Atomic next; /* among the unfinished */
};

/* Fails with the message for an errno value met while writing. */
weir_status output_fail(const weir_output *output, int error);

/* Collective. Makes what all ranks have written visible to rank 0. */
weir_status output_share(weir_output *output);

/* Writes `bytes` of an open file, from `from` on, at `offset`. */
weir_status output_copy(weir_output *output, int64_t offset, int descriptor, int64_t from,
                        int64_t bytes);

/* Claims the disk space of the file as it is, or of `bytes` if that is more. */
weir_status output_allocate(weir_output *output, int64_t bytes);

#endif
