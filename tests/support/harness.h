/* The harness of the C tests: suites, assertions, scratch memory and seeded random numbers. */
#ifndef WEFT_TESTS_HARNESS_H
#define WEFT_TESTS_HARNESS_H

#include "comm/setup/context.h"
#include "core/numbers.h"
#include "weft/weft.h"

#include <stdlib.h>
#include <string.h>

typedef struct test {
    const char *name;
    void (*run)(weft_context *ctx);
} test;

#define TEST(function)                                                                             \
    { #function, function }

typedef struct suite {
    const char *name;
    const test *tests; /* ends with an empty one */
    bool needs_mpi_thread_multiple;
    const struct suite *next;
} suite;

void register_suite(suite *added);
/* The first of a list. */
const suite *registered_suites(void);

/* Starts MPI if `with_mpi`, and skips the suite if the device is missing. */
weft_context *open_suite_context(const suite *s, weft_device_kind device, bool with_mpi);
/* Runs its tests, then destroys the context and stops MPI. */
void run_suite(const suite *s, weft_context *ctx);

#define DEFINE_SUITE(name, needs_mpi_thread_multiple)                                              \
    extern const test name##_tests[];                                                              \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static suite added = {#name, name##_tests, needs_mpi_thread_multiple, NULL};               \
        register_suite(&added);                                                                    \
    }                                                                                              \
    const test name##_tests[]

/* SUITE(name) = {TEST(a), TEST(b), {0}}; registers a suite before main. CTest runs it on the
 * devices and ranks that the CMakeLists.txt of its folder gives. */
#define SUITE(name) DEFINE_SUITE(name, false)
/* The same, with MPI initialised at MPI_THREAD_MULTIPLE. */
#define MULTITHREADED_SUITE(name) DEFINE_SUITE(name, true)

/* Both end the whole job, since the other ranks would otherwise wait for this one. */
_Noreturn void fail_test(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void skip_suite(const char *reason);

/* Names the case at hand for any failure that follows. */
void describe_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define EXPECT(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, "%s", #condition))
#define EXPECT_OK(call)                                                                            \
    ((call) == WEFT_OK ? (void)0                                                                   \
                       : fail_test(__FILE__, __LINE__, "%s: %s", #call, weft_last_error()))
#define EXPECT_ERROR(call, status, words)                                                          \
    ((call) == (status) && strstr(weft_last_error(), words)                                        \
         ? (void)0                                                                                 \
         : fail_test(__FILE__, __LINE__, "%s did not give %s with '%s'; last error: %s", #call,    \
                     #status, words, weft_last_error()))

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* Zeroed, and freed when the test ends or at release_scratch. */
void *scratch(int64_t count, size_t element_bytes);
/* Likewise, a copy on the context's device. */
void *on_device(weft_context *ctx, const void *host, size_t bytes);
/* Likewise, a copy on the host. */
void *from_device(weft_context *ctx, const void *array, size_t bytes);
void release_scratch(weft_context *ctx);

/* A path in a folder that all ranks share and that goes when the suite has passed. */
const char *scratch_path(const char *name);

/* The folder of the SuiteSparse matrices and ICON grids. Where it is absent this skips the suite,
 * but in CI it fails. */
const char *test_data_folder(void);

/* A seeded random number generator, which gives the same sequence on every rank. */
typedef struct dice {
    uint64_t state;
} dice;

int64_t roll(dice *d, int64_t sides);
/* Between -1 and 1, and never zero. */
double roll_real(dice *d);

#endif
