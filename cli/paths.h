/* Comparing file paths, so that no output overwrites an input. */
#ifndef WEFT_CLI_PATHS_H
#define WEFT_CLI_PATHS_H

#include <stdbool.h>

/* Whether `input` names a part of that file, as ARCHIVE:MEMBER does. */
bool is_within_file(const char *input, const char *file);

/* Whether writing `output` would lose the file that `input` names, or names a part of. A device
 * or a pipe has no contents to lose, so it never counts. */
bool would_replace(const char *output, const char *input);

#endif
