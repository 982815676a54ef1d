/* A filter's parameters are the fields of a struct. One line for each gives the default, the
 * parsing, the checks and the reference text. */
#ifndef WEIR_PARAM_H
#define WEIR_PARAM_H

#include <weir/error.h>
#include <weir/support.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_param_type {
    WEIR_PARAM_BOOL,
    WEIR_PARAM_INT,
    WEIR_PARAM_UNSIGNED, /* also an enum */
    WEIR_PARAM_INT64,
    WEIR_PARAM_UINT64,
    WEIR_PARAM_FLOAT,
    WEIR_PARAM_DOUBLE,
    WEIR_PARAM_TEXT, /* const char *; the text must last until the graph has run */
} weir_param_type;

typedef struct weir_param {
    const char *name;
    weir_param_type type;
    size_t offset, struct_size;
    double number;    /* the default, unless it is text */
    const char *text; /* the default of text; may be NULL */
    bool required;
    const char *help;
    const char *choices; /* words joined by '|'; an int or an enum gets the word's position */
    double least, most;  /* the range of a number, if least < most; INFINITY leaves an end open */
} weir_param;

// clang-format off
#define WEIR_PARAM_FIELD(holder, field)                                                            \
    .name = #field, .offset = offsetof(holder, field), .struct_size = sizeof(holder),              \
    .type = _Generic(((holder *)0)->field,                                                         \
        bool: WEIR_PARAM_BOOL, int: WEIR_PARAM_INT, unsigned: WEIR_PARAM_UNSIGNED,                 \
        long: WEIR_PARAM_INT64, long long: WEIR_PARAM_INT64,                                       \
        unsigned long: WEIR_PARAM_UINT64, unsigned long long: WEIR_PARAM_UINT64,                   \
        float: WEIR_PARAM_FLOAT, double: WEIR_PARAM_DOUBLE, const char *: WEIR_PARAM_TEXT)

/* WEIR_PARAM(struct params, gain, 1.0, "the factor"). Other members may follow the help, as in
 * WEIR_PARAM(struct params, radius, 1, "of the window", .least = 0, .most = 100). */
#define WEIR_PARAM(holder, field, preset, ...)                                                     \
    {WEIR_PARAM_FIELD(holder, field),                                                              \
     .number = _Generic((preset), char *: 0, const char *: 0, void *: 0, default: (preset)),       \
     .text = _Generic((preset), char *: (preset), const char *: (preset), default: NULL),          \
     .help = __VA_ARGS__}

/* The same for one that has no default. */
#define WEIR_REQUIRED(holder, field, ...)                                                          \
    {WEIR_PARAM_FIELD(holder, field), .required = true, .help = __VA_ARGS__}
// clang-format on

/* Stores the default in the parameter's field of `params`. */
void weir_param_reset(const weir_param *param, void *params);

/* Checks `text`, as a user typed it, and stores its value. A text parameter borrows it. */
weir_status weir_param_parse(const weir_param *param, const char *text, void *params);

/* What the parameter takes, such as "a whole number from 1 to 8". Release it with free(). */
char *weir_param_describe(const weir_param *param);

/* The value of its field as a user would type it, to release with free(); NULL for no text. */
char *weir_param_format(const weir_param *param, const void *params);

/* Checks a field that a program set: its range, its choices, and that required text is there. */
weir_status weir_param_check(const weir_param *param, const void *params);

#ifdef __cplusplus
}
#endif

#endif
