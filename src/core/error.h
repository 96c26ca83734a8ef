/* Failing with a sentence, and passing a failure up. */
#ifndef WEFT_CORE_ERROR_H
#define WEFT_CORE_ERROR_H

#include "weft/base.h"

#include <inttypes.h>
#include <stdbool.h>

#ifdef __cplusplus
#define WEFT_INTERNAL extern "C"
#else
#define WEFT_INTERNAL
#endif

enum {
    WEFT_MESSAGE_BYTES = 1024
};

/* Sets the thread's last error. weft_last_error() may be among the arguments. */
WEFT_INTERNAL void weft_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A macro, so that compilers and analysers see which status comes back. */
#define WEFT_FAIL(status, ...) (weft_set_error(__VA_ARGS__), (status))

#define WEFT_TRY(call)                                                                             \
    do {                                                                                           \
        weft_status tried_ = (call);                                                               \
        if (tried_ != WEFT_OK)                                                                     \
            return tried_;                                                                         \
    } while (0)

#define WEFT_REQUIRE(pointer)                                                                      \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null", #pointer);                           \
    } while (0)

#endif
