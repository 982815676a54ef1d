/* Converts by one 64 x 64-bit product with a truncated power of ten, after Eisel and Lemire. The
 * product's error is bounded, so it decides the rounding unless it lands next to a tie. Those rare
 * numbers, and the subnormal and overflowing ones, go to the C library. */
#include "filters/io/decimal.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 uint128;

enum {
    MOST_POWER = 345,  /* turns the least subnormal into 17 digits, with some to spare */
    EXACT_DIGITS = 19, /* any this many fit in 64 bits */
    ROUND_TRIP_DIGITS = 17,
    FRACTION_BITS = 52,
    EXPONENT_BIAS = 1023,
};

/* A power of ten is `bits` times 2^`exponent`, rounded down, with the top bit set. */
typedef struct power {
    uint64_t bits;
    int exponent;
} power;

struct decimal_table {
    power powers[2 * MOST_POWER + 1];
    locale_t plain;
};

/* `digits` times 10^`exponent`, or a little more if further digits were `dropped`. */
typedef struct decimal {
    uint64_t digits;
    int64_t exponent;
    bool dropped;
} decimal;

/* Carries 124 bits from step to step, so the 64 that are kept are off by barely more than 1. */
static void fill_powers(power *one, int step)
{
    uint128 bits = (uint128)1 << 123;
    int exponent = -123;
    for (int i = 0; i <= MOST_POWER; i++) {
        one[i * step] = (power){(uint64_t)(bits >> 60), exponent + 60};
        bits = step > 0 ? bits * 10 : (bits << 4) / 10;
        exponent -= step > 0 ? 0 : 4;
        for (; bits >> 124; exponent++)
            bits >>= 1;
    }
}

decimal_table *decimal_table_create(void)
{
    decimal_table *table = weir_allocate(1, sizeof *table);
    fill_powers(table->powers + MOST_POWER, 1);
    fill_powers(table->powers + MOST_POWER, -1);
    table->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return table;
}

void decimal_table_destroy(decimal_table *table)
{
    if (!table)
        return;
    freelocale(table->plain);
    free(table);
}

/* Returns false where the product cannot decide. */
static inline bool to_double(const decimal_table *table, decimal number, double *value)
{
    if (number.digits == 0) {
        *value = 0;
        return true;
    }
    if (number.exponent < -MOST_POWER || number.exponent > MOST_POWER)
        return false;

    power ten = table->powers[MOST_POWER + number.exponent];
    int zeros = __builtin_clzll(number.digits);
    uint64_t product = (uint64_t)((uint128)(number.digits << zeros) * ten.bits >> 64);
    int spare = 10 + (int)(product >> 63);
    uint64_t half = (uint64_t)1 << (spare - 1);
    uint64_t rest = product & (2 * half - 1);

    /* The true product is larger by less than 3, plus 2^zeros <= 16 for dropped digits. */
    uint64_t error = number.dropped ? 20 : 3;
    int biased = ten.exponent + 64 - zeros + spare + FRACTION_BITS + EXPONENT_BIAS;
    if (half - rest <= error || biased < 1 || biased >= 2 * EXPONENT_BIAS)
        return false;

    /* The leading 1, and any carry from rounding, add to the exponent. */
    uint64_t bits = ((uint64_t)(biased - 1) << FRACTION_BITS) + (product >> spare) + (rest > half);
    memcpy(value, &bits, sizeof bits);
    return true;
}

static bool is_exponent_mark(char c)
{
    return (c | 0x20) == 'e' || (c | 0x20) == 'd';
}

static double ask_library(const decimal_table *table, const char *text, const char *end)
{
    char copy[DECIMAL_MAX_INPUT + 1];
    int64_t length = weir_min(end - text, DECIMAL_MAX_INPUT);
    for (int64_t i = 0; i < length; i++)
        copy[i] = is_exponent_mark(text[i]) ? 'e' : text[i];
    copy[length] = '\0';
    return strtod_l(copy, NULL, table->plain);
}

/* Appends digits to `*digits`, which may wrap. */
static inline const char *take_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; at < end && decimal_is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

/* The same for long runs: eight at a time, joining neighbours within a word. */
static inline const char *take_many_digits(const char *at, const char *end, uint64_t *digits)
{
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word ^= 0x3030303030303030U;
        if (((word + 0x7676767676767676U) | word) & 0x8080808080808080U)
            break;
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
        *digits = *digits * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    }
    return take_digits(at, end, digits);
}

/* Reads again a number with too many digits, keeping the first that count. */
static decimal keep_leading_digits(const char *at, const char *end, int64_t exponent)
{
    decimal number = {0, exponent, false};
    for (int kept = 0; at < end; at++) {
        if (*at == '.')
            continue;
        if (kept < EXACT_DIGITS) {
            number.digits = number.digits * 10 + (uint64_t)(*at - '0');
            kept += number.digits != 0;
        } else {
            number.exponent++;
            number.dropped = true;
        }
    }
    return number;
}

static inline const char *take_sign(const char *at, const char *end, bool *negative)
{
    *negative = at < end && *at == '-';
    return at + (*negative | (at < end && *at == '+'));
}

/* Leaves a mark that has no digits unread. */
static inline const char *take_exponent(const char *mark, const char *end, int64_t *exponent)
{
    if (mark == end || !is_exponent_mark(*mark))
        return mark;
    bool negative;
    const char *first = take_sign(mark + 1, end, &negative);
    const char *at = first;
    int64_t size = 0;
    for (; at < end && decimal_is_digit(*at); at++)
        size = weir_min(size * 10 + (*at - '0'), INT32_MAX);
    *exponent += negative ? -size : size;
    return at > first ? at : mark;
}

const char *decimal_parse(const decimal_table *table, const char *text, const char *end,
                          double *value)
{
    bool negative;
    const char *first = take_sign(text, end, &negative);
    decimal number = {0};
    const char *at = take_digits(first, end, &number.digits);
    int64_t count = at - first;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = take_many_digits(fraction, end, &number.digits);
        number.exponent = fraction - at;
        count += at - fraction;
    }
    if (count == 0)
        return NULL;
    if (count > EXACT_DIGITS)
        number = keep_leading_digits(first, at, number.exponent);
    at = take_exponent(at, end, &number.exponent);

    double size;
    if (!to_double(table, number, &size))
        size = ask_library(table, first, at);
    *value = copysign(size, 0.5 - negative);
    return at;
}

char *decimal_format_integer(uint64_t value, char *out)
{
    char reversed[EXACT_DIGITS + 1];
    int count = 0;
    do {
        reversed[count++] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    while (count > 0)
        *out++ = reversed[--count];
    return out;
}

/* A positive value in 17 digits. They are off by at most 0.52, and the nearest other double is
 * more than 1.11 away, so they always read back. */
static decimal to_digits(const decimal_table *table, double size)
{
    int exponent;
    uint64_t bits = (uint64_t)(frexp(size, &exponent) * 0x1p53) << 11;
    decimal number = {.exponent = (int)floor((exponent - 1) * M_LN2 / M_LN10) - ROUND_TRIP_DIGITS};
    do {
        number.exponent++;
        power ten = table->powers[MOST_POWER - number.exponent];
        uint128 doubled = (uint128)bits * ten.bits >> (63 - exponent - ten.exponent);
        number.digits = (uint64_t)(doubled + 1) / 2;
    } while (number.digits > 100000000000000000U);
    return number;
}

/* Drops up to two digits if the value still reads back, and then the zeros. */
static decimal shorten(const decimal_table *table, decimal number, double size)
{
    decimal shorter[] = {{(number.digits + 50) / 100, number.exponent + 2},
                         {(number.digits + 5) / 10, number.exponent + 1}};
    for (size_t i = 0; i < sizeof shorter / sizeof *shorter; i++) {
        double back;
        if (to_double(table, shorter[i], &back) && back == size) {
            number = shorter[i];
            break;
        }
    }
    for (; number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

/* Writes the digits with a point after the first `whole`, which is negative for leading zeros. */
static char *place_point(const char *digits, int64_t count, int64_t whole, char *out)
{
    if (whole <= 0)
        out = mempcpy(out, "0.000", (size_t)(2 - whole));
    for (int64_t i = 0; i < count; i++) {
        if (i > 0 && i == whole)
            *out++ = '.';
        *out++ = digits[i];
    }
    return out;
}

char *decimal_format(const decimal_table *table, double value, char *out)
{
    double size = fabs(value);
    if (value < 0)
        *out++ = '-';
    if (size < 0x1p53 && size == (double)(int64_t)size)
        return decimal_format_integer((uint64_t)size, out);

    decimal number = shorten(table, to_digits(table, size), size);
    char digits[EXACT_DIGITS + 1];
    int64_t count = decimal_format_integer(number.digits, digits) - digits;
    int64_t whole = count + number.exponent;
    if (whole >= -3 && whole <= count)
        return place_point(digits, count, whole, out);

    out = place_point(digits, count, 1, out);
    *out++ = 'e';
    *out++ = whole > 0 ? '+' : '-';
    return decimal_format_integer((uint64_t)llabs(whole - 1), out);
}
