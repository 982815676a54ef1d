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
    bool owns_temporary;
    weir_output *_Atomic next; /* among those that own theirs */
};

/* Fails with the message for an errno value met while writing. */
weir_status output_fail(const weir_output *output, int error);

#endif
