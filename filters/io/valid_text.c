/* Makes any bytes fit for JSON, HTML or DOT, which must be UTF-8. Jansson judges what is. */
#include <weir/io.h>

#include <jansson.h>
#include <string.h>

/* The bytes of the character that starts `text`, or 0 if it is malformed. */
static size_t character_bytes(const char *text)
{
    for (size_t bytes = 1; bytes <= strnlen(text, 4); bytes++) {
        json_t *character = json_stringn(text, bytes);
        if (character) {
            json_decref(character);
            return bytes;
        }
    }
    return 0;
}

char *weir_valid_text(const char *text)
{
    static const char replacement[] = "\xEF\xBF\xBD";
    char *valid = weir_allocate((int64_t)strlen(text) + 1, strlen(replacement));
    for (char *end = valid; *text;) {
        size_t bytes = character_bytes(text);
        end = bytes ? mempcpy(end, text, bytes) : stpcpy(end, replacement);
        text += bytes ? bytes : 1;
    }
    return valid;
}
