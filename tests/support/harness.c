/* The harness of the C tests. */
#include "support/harness.h"

#include "core/random.h"
#ifdef WEFT_WITH_MPI
#include "../../cli/leaks.h"
#include "weft/weft_mpi.h"
#endif

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    EXIT_SKIP = 77
};

typedef struct allocation {
    struct allocation *next;
    void *host, *device;
} allocation;

static const suite *suites;
static allocation *allocations;
static const char *current_test = "setting up";
static char current_case[256], folder[256];
static int own_rank;
static bool uses_mpi;

void register_suite(suite *added) {
    added->next = suites;
    suites = added;
}

const suite *registered_suites(void) {
    return suites;
}

static void stop_ranks(void) {
#ifdef WEFT_WITH_MPI
    if (uses_mpi)
        stop_mpi();
#endif
}

void fail_test(const char *file, int line, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED %s [%s] on rank %d\n  %s:%d: %s\n", current_test, current_case,
            own_rank, file, line, message);
    _exit(EXIT_FAILURE);
}

void skip_suite(const char *reason) {
    if (own_rank == 0)
        fprintf(stderr, "skipped: %s\n", reason);
    if (own_rank == 0 && *folder)
        rmdir(folder);
    stop_ranks();
    _exit(EXIT_SKIP);
}

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

static allocation *new_allocation(void) {
    allocation *added = calloc(1, sizeof *added);
    EXPECT(added);
    added->next = allocations;
    allocations = added;
    return added;
}

void *scratch(int64_t count, size_t element_bytes) {
    allocation *added = new_allocation();
    added->host = count ? calloc((size_t)count, element_bytes) : malloc(1);
    EXPECT(added->host);
    return added->host;
}

void *on_device(weft_context *ctx, const void *host, size_t bytes) {
    if (!weft_is_gpu(&ctx->device)) /* of the exact size, so that the sanitizer sees an overrun */
        return memcpy(scratch((int64_t)bytes, 1), host, bytes);
    allocation *added = new_allocation();
    EXPECT_OK(weft_malloc(ctx, bytes, &added->device));
    EXPECT_OK(weft_copy(ctx, added->device, host, bytes));
    return added->device;
}

void *from_device(weft_context *ctx, const void *array, size_t bytes) {
    void *host = scratch(1, bytes);
    EXPECT_OK(weft_device_copy(&ctx->stream, host, array, bytes));
    return host;
}

void release_scratch(weft_context *ctx) {
    while (allocations) {
        allocation *first = allocations;
        allocations = first->next;
        free(first->host);
        weft_free(ctx, first->device);
        free(first);
    }
}

const char *scratch_path(const char *name) {
    size_t bytes = strlen(folder) + strlen(name) + 2;
    char *path = scratch((int64_t)bytes, 1);
    snprintf(path, bytes, "%s/%s", folder, name);
    return path;
}

const char *test_data_folder(void) {
    const char *data = getenv("WEFT_TEST_DATA");
    data = data ? data : "../shared/data";
    if (access(data, R_OK) != 0 && !getenv("CI"))
        skip_suite("WEFT_TEST_DATA names no folder");
    return data;
}

int64_t roll(dice *d, int64_t sides) {
    return (int64_t)(weft_hash(d->state++) % (uint64_t)sides);
}

double roll_real(dice *d) {
    return (roll(d, 2) ? 1 : -1) * (1 - 0.999 * weft_uniform(d->state++));
}

weft_context *open_suite_context(const suite *s, weft_device_kind device, bool with_mpi) {
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    options.device = device;
    uses_mpi = with_mpi;
    weft_context *ctx = NULL;
    weft_status status = WEFT_ERR_MPI;
#ifdef WEFT_WITH_MPI
    if (uses_mpi) {
        start_mpi(s->needs_mpi_thread_multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED);
        MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
        status = weft_context_create_mpi(MPI_COMM_WORLD, &options, &ctx);
    }
#else
    (void)s;
#endif
    if (!uses_mpi)
        status = weft_context_create(&options, &ctx);
    if (status == WEFT_ERR_NO_DEVICE && !getenv("WEFT_TEST_NEEDS_GPU"))
        skip_suite(weft_last_error());
    EXPECT_OK(status);
    return ctx;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void run_suite(const suite *s, weft_context *ctx) {
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/weft-tests-XXXXXX", temporary ? temporary : "/tmp");
    EXPECT(ctx->rank != 0 || mkdtemp(folder));
    EXPECT_OK(weft_broadcast(ctx, folder, sizeof folder, 0));
    const weft_device untouched = ctx->device;
    const char *only = getenv("WEFT_TEST_ONLY");
    for (const test *t = s->tests; t->name; t++) {
        if (only && !strstr(t->name, only))
            continue;
        current_test = t->name;
        current_case[0] = 0;
        t->run(ctx);
        release_scratch(ctx);
        ctx->device = untouched;
        EXPECT_OK(weft_agree(ctx, WEFT_OK));
        if (ctx->rank == 0)
            printf("ok %s\n", t->name);
    }
    if (ctx->rank == 0)
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    weft_context_destroy(&ctx);
    stop_ranks();
}
