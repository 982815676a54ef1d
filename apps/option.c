/* Turns the text of one option into its value. All of the text must make sense. */
#include "apps/option.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Small enough that sums of a few sizes cannot overflow. */
#define LARGEST_SIZE ((int64_t)1 << 60)

static weir_status set_text(const app_option *option, const char *text, const char **field)
{
    if (text[0] == '\0')
        return weir_fail(WEIR_BAD_INPUT, "%s is empty", option->name);
    *field = text;
    return WEIR_OK;
}

static weir_status set_count(const app_option *option, const char *text, int64_t *field)
{
    char *end = NULL;
    errno = 0;
    int64_t count = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno || count < 1 || count > option->most)
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not a whole number from 1 to %" PRId64,
                         option->name, text, option->most);
    *field = count;
    return WEIR_OK;
}

/* Reads the number that starts `text` and returns what follows it. Where strtod would take a sign,
 * a space, a word or hexadecimal, the number is NaN. */
static const char *read_decimal(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    bool starts_well = isdigit((unsigned char)text[0]) || text[0] == '.';
    if (!starts_well || end == text || text + strspn(text, "0123456789.eE+-") < end)
        *number = NAN;
    return end;
}

static weir_status set_real(const app_option *option, const char *text, double *field)
{
    double number = 0;
    if (*read_decimal(text, &number) || !isfinite(number) || (number == 0 && !option->takes_zero))
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not %sa positive number, such as 1e-8",
                         option->name, text, option->takes_zero ? "0 or " : "");
    *field = number;
    return WEIR_OK;
}

/* The bytes in a unit such as "", "B", "K", "mb" or "GiB"; 0 for anything else. */
static double unit_bytes(const char *unit)
{
    static const char prefixes[] = "KMGTP";
    if (unit[0] == '\0' || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)unit[0]));
    const char *rest = unit + 1;
    if (!prefix || (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
        return 0;
    return pow(1024, (double)(prefix - prefixes + 1));
}

static weir_status set_size(const app_option *option, const char *text, int64_t *field)
{
    double number = 0;
    const char *unit = read_decimal(text, &number);
    double bytes = number * unit_bytes(unit);
    if (isnan(bytes) || bytes < 1)
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not a size, such as 512M or 1.5G",
                         option->name, text);
    if (bytes > (double)LARGEST_SIZE)
        return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is too large a size", option->name, text);
    *field = (int64_t)ceil(bytes);
    return WEIR_OK;
}

static weir_status set_choice(const app_option *option, const char *text, int *field)
{
    const char *word = option->value;
    for (int position = 0; *word; position++) {
        size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncmp(word, text, length) == 0) {
            *field = position;
            return WEIR_OK;
        }
        word += length + (word[length] == '|');
    }
    return weir_fail(WEIR_BAD_INPUT, "%s: '%s' is not one of %s", option->name, text,
                     option->value);
}

weir_status app_option_set(const app_option *option, const char *text, void *arguments)
{
    void *field = (char *)arguments + option->offset;
    switch (option->kind) {
    case APP_TEXT:
        return set_text(option, text, field);
    case APP_COUNT:
        return set_count(option, text, field);
    case APP_SIZE:
        return set_size(option, text, field);
    case APP_REAL:
        return set_real(option, text, field);
    case APP_CHOICE:
        return set_choice(option, text, field);
    case APP_FLAG:
        *(bool *)field = true;
        break;
    }
    return WEIR_OK;
}
