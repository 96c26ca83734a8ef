/* Comparing file paths, so that no output overwrites an input. */
#ifndef WEFT_CLI_PATHS_H
#define WEFT_CLI_PATHS_H

#include <stdbool.h>

/* Whether two paths lead to one file, or will once it is written. A device or a pipe has no
 * contents to lose, so it never counts. */
bool is_same_file(const char *first, const char *second);

/* Whether `input` names a part of that file, as ARCHIVE:MEMBER does. */
bool is_within_file(const char *input, const char *file);

#endif
