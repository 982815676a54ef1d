/* A stdio stream on an output, and the cleaning of text that goes into one. */
#include "filters/io/watch/page.h"

#include <weir/io.h>

#include <stdlib.h>
#include <string.h>

static ssize_t write_buffer(void *context, const char *data, size_t bytes)
{
    watch_page *page = context;
    if (!page->failure && weir_output_write(page->output, page->bytes, data, (int64_t)bytes))
        page->failure = weir_format("%s", weir_error_message());
    page->bytes += (int64_t)bytes;
    return (ssize_t)bytes;
}

weir_status watch_page_create(weir_session *session, const char *path, const char *role,
                              watch_page **made)
{
    watch_page *page = weir_allocate(1, sizeof *page);
    page->stream = fopencookie(page, "w", (cookie_io_functions_t){.write = write_buffer});
    weir_status status = weir_output_create(session, path, &page->output);
    if (status == WEIR_OK)
        weir_output_set_apart(page->output, role);
    if (status == WEIR_OK && !page->stream)
        status = weir_fail(WEIR_FAILED, "%s: no memory left to write it", path);
    if (status != WEIR_OK)
        watch_page_destroy(page);
    *made = status == WEIR_OK ? page : NULL;
    return status;
}

weir_status watch_page_commit(watch_page *page)
{
    fflush(page->stream);
    if (page->failure)
        return weir_fail(WEIR_FAILED, "%s", page->failure);
    return weir_output_commit(page->output);
}

void watch_page_destroy(watch_page *page)
{
    if (!page)
        return;
    if (page->stream)
        fclose(page->stream);
    weir_output_destroy(page->output);
    free(page->failure);
    free(page);
}

void watch_print_escaped(FILE *stream, const char *text)
{
    char *valid = weir_valid_text(text);
    for (const char *byte = valid; *byte; byte++) {
        if (strchr("<>&\"'", *byte))
            fprintf(stream, "&#%d;", *byte);
        else
            fputc((unsigned char)*byte < ' ' ? ' ' : *byte, stream);
    }
    free(valid);
}
