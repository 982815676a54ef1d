/* Finds out what array a file holds. */
#ifndef WEIR_FILTERS_IO_ARRAY_OPEN_H
#define WEIR_FILTERS_IO_ARRAY_OPEN_H

#include "filters/io/array/source.h"

#include <weir/io.h>

/* Collective. Close the source on failure too. */
weir_status source_open(weir_session *session, const weir_read_params *params,
                        array_source **source);
void source_close(array_source *source);

#endif
