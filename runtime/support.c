/* Bookkeeping memory, hashing, time and sizes. */
#include <weir/support.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>
#ifdef WEIR_XXHASH_DISPATCHES
#include <xxh_x86dispatch.h> /* redirects the calls below */
#endif

enum {
    FIRST_CAPACITY = 8
};

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("weir: the system has no memory left; lower --memory\n", stderr);
        abort();
    }
    return memory;
}

void *weir_allocate(int64_t count, size_t size)
{
    return or_abort(calloc((size_t)weir_max(count, 1), size ? size : 1));
}

void *weir_duplicate(const void *data, int64_t count, size_t size)
{
    void *copy = weir_allocate(count, size);
    if (count > 0 && size > 0)
        memcpy(copy, data, (size_t)count * size);
    return copy;
}

char *weir_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_abort(length < 0 ? NULL : text);
}

void *weir_grow(void *items, int64_t count, size_t size)
{
    bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    if (!items || full)
        items = or_abort(realloc(items, (size_t)weir_max(2 * count, FIRST_CAPACITY) * size));
    memset((char *)items + (size_t)count * size, 0, size);
    return items;
}

uint64_t weir_hash(const void *data, int64_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, (size_t)bytes, seed);
}

double weir_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

weir_size_text weir_size(int64_t bytes)
{
    static const char units[] = "KMGTP";
    int unit = 0;
    int64_t count = bytes / WEIR_KIB + (bytes % WEIR_KIB > 0);
    /* A larger unit is taken when it is exact, or when it keeps two digits. */
    while (units[unit + 1] && count > 0 && (count % 1024 == 0 || count >= 10 * WEIR_KIB)) {
        count = weir_divide_up(count, 1024);
        unit++;
    }
    weir_size_text size;
    if (bytes < WEIR_KIB)
        snprintf(size.text, sizeof size.text, "%" PRId64 " bytes", bytes);
    else
        snprintf(size.text, sizeof size.text, "%" PRId64 "%c", count, units[unit]);
    return size;
}
