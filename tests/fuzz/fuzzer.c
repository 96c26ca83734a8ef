/* libFuzzer's entry for each reader; WEFT_FUZZ_READER names one. run.py builds, seeds and runs it.
 * A reader may refuse anything, but with a sentence, and what it accepts must be sound. */
#include "arguments.h"
#include "core/error.h"
#include "core/numbers.h"
#include "io/archive/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

enum {
    HOST_BYTES = 16 << 20,
    MAX_WORDS = 32
};

typedef struct input {
    char *text; /* ends in a NUL */
    size_t bytes;
} input;

static weft_context *ctx;
static char path[64];
static int file;

static _Noreturn void give_up(const char *condition) {
    fprintf(stderr, "not true: %s; last error: %s\n", condition, weft_last_error());
    abort();
}

/* The linker puts this in the place of the real figure, so that large jobs are refused. */
double small_host(void) __asm__("__wrap_weft_host_memory_bytes");
double small_host(void) {
    return HOST_BYTES;
}

static const char *as_file(input in) {
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, in.text, in.bytes, 0) == (ssize_t)in.bytes);
    return path;
}

static bool is_accepted(weft_status status) {
    REQUIRE(status == WEFT_OK || *weft_last_error());
    weft_set_error("%s", "");
    return status == WEFT_OK;
}

static void load_matrix(const char *source, weft_type precision) {
    weft_csr csr = WEFT_CSR_INIT;
    if (!is_accepted(weft_csr_load_as_stored(ctx, source, precision, &csr)))
        return;
    for (int64_t row = 0, at = 0; row < csr.rows; row++) {
        int64_t end = weft_index_at(csr.row_start, csr.start_type, row + 1);
        REQUIRE(end >= at);
        for (int64_t last = -1; at < end; at++) {
            int64_t column = weft_index_at(csr.columns, csr.index_type, at);
            REQUIRE(column > last && column < csr.cols);
            last = column;
        }
    }
    weft_csr_free(&csr);
}

static void read_matrix(input in) {
    load_matrix(as_file(in), in.bytes % 2 ? WEFT_F32 : WEFT_F64);
}

/* Each member is "@@NAME:CONTENTS". */
static void add_members(weft_zip *zip, input in) {
    char *end = in.text + in.bytes;
    for (char *at = memmem(in.text, in.bytes, "@@", 2), *next; at; at = next) {
        next = memmem(at + 2, (size_t)(end - at - 2), "@@", 2);
        char *stop = next ? next : end, *colon = memchr(at, ':', (size_t)(stop - at));
        if (!colon)
            continue;
        *colon++ = 0;
        if (is_accepted(weft_zip_add_member(zip, at + 2, stop - colon)))
            is_accepted(weft_zip_write(zip, colon, (size_t)(stop - colon)));
    }
}

static void read_npz(input in) {
    weft_output output = {path, .file = fopen(path, "w")};
    weft_zip *zip;
    REQUIRE(output.file && weft_zip_start(&output, &zip) == WEFT_OK);
    add_members(zip, in);
    is_accepted(weft_zip_finish(zip));
    weft_zip_free(zip);
    weft_output_abandon(&output);
    load_matrix(path, WEFT_F64);
}

static void read_vector(input in) {
    static const weft_type types[] = {WEFT_F64, WEFT_F32, WEFT_C128, WEFT_C64};
    weft_type type = types[in.bytes % 4];
    void *values = malloc(3 * weft_type_bytes(type));
    is_accepted(weft_vector_read(ctx, as_file(in), type, 3, values));
    free(values);
}

static void read_dense(input in) {
    weft_dense dense = WEFT_DENSE_INIT;
    if (is_accepted(weft_dense_read(as_file(in), &dense)))
        REQUIRE(dense.rows >= 0 && dense.cols >= 0);
    weft_dense_free(&dense);
}

static void read_tasks(input in) {
    weft_graph *graph;
    if (is_accepted(weft_graph_read(ctx, as_file(in), &graph)) &&
        is_accepted(weft_graph_build(graph, NULL)))
        REQUIRE(weft_graph_check(graph) == WEFT_OK);
    weft_graph_destroy(&graph);
}

static void load_grid(const char *source, bool renumber) {
    weft_grid_options options = WEFT_GRID_OPTIONS_INIT;
    weft_grid *grid;
    options.renumber = renumber;
    if (!is_accepted(weft_grid_load(ctx, source, &options, &grid)))
        return;
    weft_stencil *stencil;
    is_accepted(weft_stencil_from_operator(grid, WEFT_NABLA4_THEN_INTERPOLATION, &stencil));
    weft_stencil_destroy(&stencil);
    weft_grid_destroy(&grid);
}

/* Any other name would be opened as a file. */
static void read_generator(input in) {
    if (strchr(in.text, ':') && !strchr(in.text, '/')) {
        load_matrix(in.text, WEFT_F64);
        load_grid(in.text, false);
    }
}

static void read_netcdf(input in) {
    static weft_grid *torus;
    weft_field field = {sizeof field, .name = "u_vert"};
    REQUIRE(torus || weft_grid_load(ctx, "torus:5x4", NULL, &torus) == WEFT_OK);
    load_grid(as_file(in), in.bytes % 8 == 0);
    is_accepted(weft_field_read(torus, path, &field));
    weft_field_free(&field);
}

/* NULs part the words. */
static void read_arguments(input in) {
    char *words[MAX_WORDS];
    int count = 0;
    for (size_t at = 0; at < in.bytes && count < MAX_WORDS; at += strlen(in.text + at) + 1)
        words[count++] = in.text + at;
    common_options common = COMMON_OPTIONS_INIT;
    const char *output = NULL;
    double rtol = 0;
    const option options[] = {COMMON_OPTIONS(common),
                              {"--output", "", .file = &output},
                              {"--rtol", "", .real = &rtol},
                              {0}};
    command_line line = {"", "", "", options, "MATRIX", .most_operands = 2};
    job quiet = {.rank = 1};
    if (parse_arguments(&quiet, count, words, &line) == KEEP_GOING)
        REQUIRE(rtol >= 0 && common.threads != 0 && line.operand_count > 0);
}

static const struct {
    const char *name;
    void (*read)(input in);
} readers[] = {{"matrix", read_matrix},
               {"petsc", read_matrix},
               {"boeing", read_matrix},
               {"archive", read_matrix},
               {"npz", read_npz},
               {"vector", read_vector},
               {"dense", read_dense},
               {"tasks", read_tasks},
               {"generator", read_generator},
               {"netcdf", read_netcdf},
               {"arguments", read_arguments},
               {0}},
  *reader;

static void start(void) {
    const char *name = getenv("WEFT_FUZZ_READER");
    for (reader = readers; name && reader->name && strcmp(name, reader->name) != 0;)
        reader++;
    REQUIRE(name && reader->name);
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    options.device = WEFT_DEVICE_CPU;
    options.threads = 1;
    REQUIRE(weft_context_create(&options, &ctx) == WEFT_OK);
    /* With a name, since netCDF wants one. */
    snprintf(path, sizeof path, "input-%s", name);
    FILE *made = fopen(path, "w");
    REQUIRE(made);
    file = fileno(made);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    if (!reader)
        start();
    input in = {calloc(bytes + 1, 1), bytes};
    REQUIRE(in.text);
    memcpy(in.text, data, bytes);
    reader->read(in);
    free(in.text);
    return 0;
}
