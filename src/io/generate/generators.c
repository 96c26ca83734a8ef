/* Reading a generator's name, and running it on this rank's share. */
#include "io/generate/generators.h"

#include "core/memory.h"
#include "core/random.h"
#include "io/assemble.h"
#include "io/generate/row_sink.h"

#include <math.h>

#define MAX_NUMBER INT64_C(1000000000000000)

typedef struct generator {
    const char *name;
    const char *usage;
    int numbers;
    weft_row_generator *make_rows; /* null for R-MAT */
    int dimensions, block;
    bool has_corners;
} generator;

static weft_status generate_mesh(const weft_generator_spec *spec, const weft_row_sink *sink,
                                 int threads) {
    return (spec->dimensions == 2 ? weft_generate_anisotropic : weft_generate_fem)(spec, sink,
                                                                                   threads);
}

static const generator generators[] = {
    {"random", "random:N:NNZ or random:MxN:NNZ, with NNZ at most M N", 2,
     .make_rows = weft_generate_random},
    {"grid5", "grid5:S", 1, weft_generate_grid, 2, 1, false},
    {"grid7", "grid7:S", 1, weft_generate_grid, 3, 1, false},
    {"grid27", "grid27:S", 1, weft_generate_grid, 3, 1, true},
    {"block3", "block3:S", 1, weft_generate_grid, 3, 3, true},
    {"cloud", "cloud:N:D, with D below N", 2, .make_rows = weft_generate_cloud},
    {"rmat", "rmat:SCALE:DEGREE, with SCALE at most 40", 2, .make_rows = NULL},
    {"mesh",
     "mesh:poisson-ROWS, mesh:elasticity-ROWS or mesh:beam-ROWS, then optionally -shuffled, or "
     "mesh:aniso-ROWS, with ROWS such as 5000, 750k or 4m and at least 100",
     1, .make_rows = generate_mesh},
};

static const generator *find_generator(const char *source) {
    size_t length = strcspn(source, ":");
    for (size_t i = 0; source[length] == ':' && i < sizeof generators / sizeof *generators; i++)
        if (strlen(generators[i].name) == length &&
            strncmp(source, generators[i].name, length) == 0)
            return &generators[i];
    return NULL;
}

bool weft_names_generator(const char *source) {
    return find_generator(source) != NULL;
}

void weft_hint_at_generators(const char *source) {
    bool resembles = strchr(source, ':') && !strchr(source, '/');
    for (size_t i = 0; i < sizeof generators / sizeof *generators; i++)
        resembles = resembles || strcmp(source, generators[i].name) == 0;
    for (size_t i = 0; resembles && i < sizeof generators / sizeof *generators; i++)
        weft_set_error("%s%s %.*s", weft_last_error(), i ? "," : "; the generators are",
                       (int)strcspn(generators[i].usage, " ,"), generators[i].usage);
}

static bool take_number(const char **at, char before, int64_t *number) {
    if (**at != before || (*at)[1] < '0' || (*at)[1] > '9')
        return false;
    char *end;
    *number = strtoll(*at + 1, &end, 10);
    *at = end;
    return *number <= MAX_NUMBER;
}

static bool read_numbers(const generator *kind, const char *name, weft_generator_spec *spec) {
    const char *at = name + strlen(kind->name);
    if (!take_number(&at, ':', &spec->number[0]))
        return false;
    spec->rows = spec->cols = spec->number[0];
    if (kind->make_rows == weft_generate_random && *at == 'x' &&
        !take_number(&at, 'x', &spec->cols))
        return false;
    return (kind->numbers == 1 || take_number(&at, ':', &spec->number[1])) && *at == 0;
}

static bool work_out_sizes(const generator *kind, weft_generator_spec *spec) {
    double first = (double)spec->number[0], second = (double)spec->number[1];
    if (kind->make_rows == weft_generate_random) {
        spec->entries = second;
        return first > 0 && spec->cols > 0 && second <= first * (double)spec->cols;
    }
    if (kind->make_rows == weft_generate_cloud) {
        spec->entries = first * (second + 1);
        return second < first;
    }
    double rows = kind->make_rows ? kind->block * pow(first, kind->dimensions) : exp2(first);
    if (first < 1 || rows > (kind->make_rows ? (double)MAX_NUMBER : 0x1p40))
        return false;
    spec->rows = spec->cols = llround(rows);
    spec->entries = rows * (!kind->make_rows    ? second
                            : kind->has_corners ? 27 * kind->block
                                                : 2 * kind->dimensions + 1);
    return true;
}

static bool take_word(const char **at, const char *word) {
    bool matches = strncmp(*at, word, strlen(word)) == 0;
    *at += matches ? strlen(word) : 0;
    return matches;
}

typedef struct mesh_kind {
    const char *name;
    int dimensions, block, aspect;
} mesh_kind;

/* The rows are rounded to those of a box of nodes, whose lattice needs three each way. */
static void size_mesh(const mesh_kind *kind, double rows, weft_generator_spec *spec) {
    double face = rows / kind->block / kind->aspect;
    bool is_flat = kind->dimensions == 2;
    int64_t side = weft_max(3, llround(is_flat ? sqrt(face) : cbrt(face)));
    spec->dimensions = kind->dimensions;
    spec->block = kind->block;
    spec->number[0] = side;
    spec->number[1] = (side - 1) * kind->aspect + 1;
    spec->rows = spec->cols = kind->block * spec->number[1] * side * (is_flat ? 1 : side);
    spec->entries = (is_flat ? 5 : 16.5) * kind->block * (double)spec->rows;
}

static bool read_mesh(const char *at, weft_generator_spec *spec) {
    static const mesh_kind kinds[] = {{"mesh:poisson", 3, 1, 1},
                                      {"mesh:elasticity", 3, 3, 1},
                                      {"mesh:beam", 3, 3, 12},
                                      {"mesh:aniso", 2, 1, 1},
                                      {0}};
    const mesh_kind *kind = kinds;
    int64_t number;
    while (kind->name && !take_word(&at, kind->name))
        kind++;
    if (!kind->name || !take_number(&at, '-', &number))
        return false;
    double rows = (double)number * (take_word(&at, "k") ? 1e3 : take_word(&at, "m") ? 1e6 : 1);
    spec->is_shuffled = kind->dimensions == 3 && take_word(&at, "-shuffled");
    if (*at || rows < 100 || rows > (double)MAX_NUMBER)
        return false;
    size_mesh(kind, rows, spec);
    return true;
}

static weft_status read_recipe(const generator *kind, const char *name, weft_generator_spec *spec) {
    *spec = (weft_generator_spec){
        .dimensions = kind->dimensions, .block = kind->block, .has_corners = kind->has_corners};
    if (kind->make_rows == generate_mesh)
        return read_mesh(name, spec) ? WEFT_OK
                                     : WEFT_FAIL(WEFT_ERR_ARGUMENT, "expected %s", kind->usage);
    if (read_numbers(kind, name, spec) && work_out_sizes(kind, spec))
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "expected %s, in whole numbers that give 1 to 10^15 rows",
                     kind->usage);
}

static weft_status make_rows(const generator *kind, const weft_generator_spec *spec, int threads,
                             weft_row_sink *sink, weft_entries *entries, weft_csr *csr) {
    int64_t rows = sink->end_row - sink->first_row;
    WEFT_TRY(WEFT_NEW_ZEROED(sink->row_start, rows + 1));
    WEFT_TRY(kind->make_rows(spec, sink, threads));
    for (int64_t row = 1; row <= rows; row++) {
        entries->count += sink->row_start[row];
        sink->row_start[row] = (uint32_t)entries->count;
    }
    WEFT_TRY(weft_check_local_entries(entries->count));
    WEFT_TRY(WEFT_ALLOCATED(entries->columns =
                                weft_array(entries->count, weft_type_bytes(entries->index_type))));
    WEFT_TRY(WEFT_ALLOCATED(entries->payload = weft_array(entries->count, entries->payload_bytes)));
    sink->entries = entries;
    WEFT_TRY(kind->make_rows(spec, sink, threads));
    return weft_hand_over(rows, &sink->row_start, entries, csr);
}

/* These generators' rows are alike on average, so equal counts are equal work. */
static weft_status generate_by_rows(const weft_context *ctx, const generator *kind,
                                    const weft_generator_spec *spec, weft_entries *entries,
                                    weft_csr *csr) {
    weft_row_sink sink = {weft_share_start(spec->rows, ctx->ranks, ctx->rank),
                          weft_share_start(spec->rows, ctx->ranks, ctx->rank + 1),
                          .type = csr->value_type};
    weft_status status = make_rows(kind, spec, ctx->device.threads, &sink, entries, csr);
    free(sink.row_start);
    return weft_agree(ctx, status);
}

static weft_status generate_by_edges(const weft_context *ctx, const weft_generator_spec *spec,
                                     weft_entries *entries, weft_csr *csr) {
    int64_t edges = spec->rows * spec->number[1], repeats;
    int64_t first = weft_share_start(edges, ctx->ranks, ctx->rank);
    entries->count = weft_share_start(edges, ctx->ranks, ctx->rank + 1) - first;
    WEFT_TRY(weft_agree(ctx, weft_entries_reserve(entries, entries->count)));
    weft_generate_rmat(spec, first, ctx->device.threads, entries);
    return weft_assemble(ctx, spec->rows, NULL, entries, csr, &repeats);
}

static weft_status check_size(const weft_context *ctx, const generator *kind,
                              const weft_generator_spec *spec, const weft_entries *entries) {
    double share = spec->entries / ctx->ranks;
    int64_t rows = weft_ceil_div(spec->rows, ctx->ranks);
    WEFT_TRY(weft_check_local_indices(rows, "rows"));
    WEFT_TRY(weft_check_local_entries((int64_t)fmin(share, 0x1p62)));
    double entry_bytes = (double)(weft_type_bytes(entries->index_type) + entries->payload_bytes);
    return weft_require_memory(
        ctx, share * entry_bytes * (kind->make_rows ? 1 : 2.5) + 4 * (double)rows, "the matrix");
}

static weft_status generate(const weft_context *ctx, const char *name, weft_entries *entries,
                            weft_csr *csr) {
    const generator *kind = find_generator(name);
    uint64_t digest = 0;
    for (const char *at = name; *at; at++)
        digest = weft_hash(digest + (uint64_t)*at);
    WEFT_TRY(weft_require_same(ctx, (int64_t)digest, "the generator (by a hash of its name)"));
    weft_generator_spec spec;
    WEFT_TRY(read_recipe(kind, name, &spec));
    csr->cols = spec.cols;
    entries->index_type = weft_index_type_for(weft_max(spec.rows, spec.cols));
    WEFT_TRY(check_size(ctx, kind, &spec, entries));
    weft_report_progress(ctx, "generating", 0);
    WEFT_TRY(kind->make_rows ? generate_by_rows(ctx, kind, &spec, entries, csr)
                             : generate_by_edges(ctx, &spec, entries, csr));
    weft_report_progress(ctx, "generating", 1);
    return WEFT_OK;
}

weft_status weft_generate(const weft_context *ctx, const char *name, weft_type type,
                          weft_csr *csr) {
    weft_entries entries = {.payload_bytes = weft_type_bytes(type)};
    csr->value_type = type;
    weft_status status = generate(ctx, name, &entries, csr);
    weft_entries_free(&entries);
    return weft_in_file(name, status);
}

static weft_status place_nodes(const char *name, weft_dense *table) {
    const generator *kind = find_generator(name);
    weft_generator_spec spec;
    if (kind->make_rows != generate_mesh)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "only the mesh: generators have coordinates");
    WEFT_TRY(read_recipe(kind, name, &spec));
    table->rows = spec.rows / spec.block;
    table->cols = spec.dimensions;
    WEFT_TRY(WEFT_ALLOCATED(table->values = weft_array(table->rows * table->cols, sizeof(double))));
    (spec.dimensions == 2 ? weft_place_anisotropic_nodes : weft_place_fem_nodes)(&spec,
                                                                                 table->values);
    return WEFT_OK;
}

weft_status weft_generate_coordinates(const char *name, weft_dense *table) {
    return weft_in_file(name, place_nodes(name, table));
}
