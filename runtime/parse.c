/* Numbers, sizes and choices from text, in the C locale whatever the program has set. */
#include <weir/parse.h>

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* Returns the locale that this thread had, for leave_c_locale. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
    freelocale(uselocale(previous));
}

bool weir_parse_digits(const char *text, uint64_t *value)
{
    if (text[0] == '\0' || text[strspn(text, DIGITS)] != '\0')
        return false;
    errno = 0;
    *value = strtoull(text, NULL, 10);
    return errno == 0;
}

/* Reads the number that starts `text` and returns what follows it. Where strtod would take a sign,
 * a space, a word or hexadecimal, the number is NaN. */
static const char *read_decimal(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    if (strspn(text, DIGITS ".") == 0 || end == text || text + strspn(text, DIGITS ".eE+-") < end)
        *number = NAN;
    return end;
}

bool weir_parse_real(const char *text, double *value)
{
    locale_t previous = enter_c_locale();
    const char *rest = read_decimal(text + (text[0] == '-' || text[0] == '+'), value);
    leave_c_locale(previous);
    if (text[0] == '-')
        *value = -*value;
    return *rest == '\0' && isfinite(*value);
}

/* The bytes in a unit such as "", "B", "K", "mb" or "GiB"; NaN for anything else. */
static double unit_bytes(const char *unit)
{
    static const char prefixes[] = "KMGTP";
    if (unit[0] == '\0' || strcasecmp(unit, "B") == 0)
        return 1;
    const char *rest = unit + 1;
    if (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0)
        return NAN;
    for (int power = 1; prefixes[power - 1]; power++) {
        if (strncasecmp(unit, &prefixes[power - 1], 1) == 0)
            return ldexp(1, 10 * power);
    }
    return NAN;
}

bool weir_parse_size(const char *text, double *value)
{
    locale_t previous = enter_c_locale();
    double unit = unit_bytes(read_decimal(text, value));
    leave_c_locale(previous);
    *value *= unit;
    return !isnan(*value);
}

int weir_parse_choice(const char *text, const char *choices)
{
    const char *word = choices;
    for (int position = 0; *word; position++) {
        size_t length = strcspn(word, "|");
        if (length > 0 && strlen(text) == length && strncmp(word, text, length) == 0)
            return position;
        word += length + (word[length] == '|');
    }
    return -1;
}

/* Starts from the digits that the type always holds: with fewer, %g would write 100 as 1e+02. */
static weir_real_text format_real(double value, bool is_single)
{
    weir_real_text real;
    locale_t previous = enter_c_locale();
    for (int digits = is_single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(real.text, sizeof real.text, "%.*g", digits, value);
        if ((is_single ? strtof(real.text, NULL) : strtod(real.text, NULL)) == value)
            break;
    }
    leave_c_locale(previous);
    return real;
}

weir_real_text weir_real(double value)
{
    return format_real(value, false);
}

weir_real_text weir_real_single(float value)
{
    return format_real(value, true);
}
