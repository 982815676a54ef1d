/* The message of each thread's latest failure. */
#include "runtime/task.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[WEIR_MESSAGE_BYTES];

void weir_error_set(const char *format, ...)
{
    char text[WEIR_MESSAGE_BYTES]; /* the arguments may point into `message` */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *weir_error_message(void)
{
    return message;
}

void error_clear(void)
{
    message[0] = '\0';
}
