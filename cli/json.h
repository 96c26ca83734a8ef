/* One JSON object, written to a line of standard output as it is built. */
#ifndef WEFT_CLI_JSON_H
#define WEFT_CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct json {
    int depth;
    bool needs_comma;
} json;

/* The outermost object and the items of a list have a null key. */
void json_open(json *out, const char *key);
void json_close(json *out);
void json_open_list(json *out, const char *key);
void json_close_list(json *out);

void json_text(json *out, const char *key, const char *text);
void json_integer(json *out, const char *key, int64_t value);
void json_real(json *out, const char *key, double value); /* null where it is not finite */
void json_bool(json *out, const char *key, bool value);

#endif
