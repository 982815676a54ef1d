/* Values as users type them, in options, parameters and graph files. All of the text must make
 * sense, and the locale plays no part. These set no message, and are safe on any thread. */
#ifndef WEIR_PARSE_H
#define WEIR_PARSE_H

#include <weir/support.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Decimal digits alone. */
bool weir_parse_digits(const char *text, uint64_t *value);

/* A finite decimal number, such as "-1.5e3". */
bool weir_parse_real(const char *text, double *value);

/* A decimal number without a sign, and perhaps a binary unit: "512M", "1.5GiB", "4kb", "1e6". */
bool weir_parse_size(const char *text, double *value);

/* The position of `text` among words that are joined by '|', or -1. */
int weir_parse_choice(const char *text, const char *choices);

/* A number in the fewest digits that read back as it. Use as `weir_real(value).text`. */
typedef struct weir_real_text {
    char text[32];
} weir_real_text;
weir_real_text weir_real(double value);
weir_real_text weir_real_single(float value);

#ifdef __cplusplus
}
#endif

#endif
