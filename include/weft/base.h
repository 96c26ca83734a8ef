/* Statuses, element types and the conventions that every other header follows.
 *
 * Collective calls must be made by every rank of the context, in the same order. Calls that do not
 * match fail on all ranks; see docs/limits.md. Objects may be destroyed in any order, and after
 * MPI_Finalize: each keeps alive the others that it needs.
 * Pointers are borrowed for the length of a call unless its comment says otherwise.
 * A struct that begins with `size` can grow in later releases: start from its _INIT macro.
 * An object may be used by one thread at a time. */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stddef.h>
#include <stdint.h>

#define WEFT_VERSION "0.2.0"

#ifdef __cplusplus
#define WEFT_API extern "C" __attribute__((visibility("default")))
#else
#define WEFT_API __attribute__((visibility("default")))
#endif

typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_ERR_ARGUMENT = 1,      /* a null pointer, a bad index, ranks that disagree */
    WEFT_ERR_MEMORY = 2,        /* on the host or on the device */
    WEFT_ERR_LIMIT = 3,         /* past a limit of docs/limits.md */
    WEFT_ERR_FILE = 4,          /* a file cannot be opened, read or written */
    WEFT_ERR_FORMAT = 5,        /* a file's contents are wrong or not supported */
    WEFT_ERR_NO_DEVICE = 6,     /* a GPU was asked for and there is none */
    WEFT_ERR_DEVICE = 7,        /* CUDA failed */
    WEFT_ERR_MPI = 8,           /* MPI failed */
    WEFT_ERR_PEER = 9,          /* another rank failed and sent no data */
    WEFT_ERR_TIMEOUT = 10,      /* an exchange has not ended in the time given */
    WEFT_ERR_CALLBACK = 11,     /* a callback reported a failure */
    WEFT_ERR_NOT_CONVERGED = 12 /* a solve has ended short of its tolerance */
} weft_status;

typedef enum weft_type {
    WEFT_F64 = 0,
    WEFT_F32 = 1,
    WEFT_I32 = 2,
    WEFT_I64 = 3,
    WEFT_BYTES = 4, /* opaque elements of a view, which can be moved but not reduced */
    WEFT_F16 = 5,   /* these two only in dense products; a view takes them as 2 bytes */
    WEFT_BF16 = 6,
    WEFT_C128 = 7, /* two f64: the real and the imaginary part. Only in sparse work. */
    WEFT_C64 = 8   /* likewise, two f32 */
} weft_type;

typedef enum weft_reduction {
    WEFT_SUM = 0,
    WEFT_MIN = 1,
    WEFT_MAX = 2
} weft_reduction;

/* In place of a number: Weft chooses. */
#define WEFT_AUTO (-1)

/* The version of the library that is loaded, which may be later than WEFT_VERSION. */
WEFT_API const char *weft_version(void);

/* The cause of this thread's last failure, as a sentence. Valid until its next failure. */
WEFT_API const char *weft_last_error(void);

/* For bindings, which see faults that C cannot. This thread's next failure has `cause` as its
 * sentence, on other ranks too. The caller then makes its call with null for the wrong argument. */
WEFT_API void weft_explain_failure(const char *cause);

#endif
