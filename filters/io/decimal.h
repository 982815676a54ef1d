/* Doubles to and from decimal text, correctly rounded and whatever the locale. */
#ifndef WEIR_FILTERS_IO_DECIMAL_H
#define WEIR_FILTERS_IO_DECIMAL_H

#include <weir/support.h>

enum {
    DECIMAL_MAX_INPUT = 1100, /* characters of a number that decimal_parse takes */
    DECIMAL_MAX_OUTPUT = 24,  /* and that decimal_format writes */
};

/* Read-only once made, so all workers share one. */
typedef struct decimal_table decimal_table;

decimal_table *decimal_table_create(void);
void decimal_table_destroy(decimal_table *table); /* takes NULL */

static inline bool decimal_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Reads [sign] digits [. digits] [E or D [sign] digits] and returns where that stops, or NULL if
 * the text starts otherwise. A number that is too large gives an infinity. */
const char *decimal_parse(const decimal_table *table, const char *text, const char *end,
                          double *value);

/* Writes a finite value so that it reads back exactly, and returns the end. There is no NUL. */
char *decimal_format(const decimal_table *table, double value, char *out);
char *decimal_format_integer(uint64_t value, char *out);

#endif
