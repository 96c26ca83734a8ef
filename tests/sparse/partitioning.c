/* Partitioning between ranks, against a plain product in the given order. All values are small
 * integers, so every order of summing gives the same bits. */
#include "support/harness.h"

#include "comm/scotch.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

typedef enum flaw {
    NONE,
    ONE_SIDED,
    COMPONENTS,
    EMPTY_ROWS,
    DENSE_ROW,
    NO_ENTRIES,
    SHORT_BLOCK,
    FLAWS,
    ORDERED,
    RANDOM
} flaw;

/* A shuffled box of side x side x layers points, with `block` rows at each. */
typedef struct mesh {
    int side, layers, block;
    flaw flaw;
    int base;
    int64_t rows, first;
    int64_t *numbers, *points; /* each is the other's inverse */
    weft_csr csr;
} mesh;

static int64_t list_neighbours(const mesh *m, int64_t number, int64_t *found) {
    int64_t point = m->points[number], count = 0, plane = (int64_t)m->side * m->side;
    int64_t steps[] = {1, m->side, plane}, extents[] = {m->side, m->side, m->layers};
    dice d = {(uint64_t)number + 1};
    if (m->flaw == NO_ENTRIES || (m->flaw == EMPTY_ROWS && number % 5 == 0))
        return 0;
    found[count++] = number;
    for (int axis = 0; axis < (m->flaw == COMPONENTS ? 2 : 3); axis++) {
        int64_t place = point / steps[axis] % extents[axis];
        if (place > 0 && m->flaw != ONE_SIDED)
            found[count++] = m->numbers[point - steps[axis]];
        if (place + 1 < extents[axis])
            found[count++] =
                m->flaw == RANDOM ? roll(&d, plane * m->layers) : m->numbers[point + steps[axis]];
    }
    return count;
}

static int64_t list_columns(const mesh *m, int64_t row, int64_t *columns) {
    int64_t found[7], count = 0, neighbours = list_neighbours(m, row / m->block, found);
    for (; m->flaw == DENSE_ROW && row == 7 && count < m->rows; count++)
        columns[count] = count + m->base;
    for (int64_t at = 0; at < neighbours * m->block; at++)
        if (found[at / m->block] * m->block + at % m->block < m->rows)
            columns[count++] = found[at / m->block] * m->block + at % m->block + m->base;
    return count;
}

/* The split cuts blocks, and rank 1 of three or more has no rows. */
static int64_t first_row_of(const weft_context *ctx, int64_t rows, int rank) {
    rank -= rank == 2 && ctx->ranks > 2;
    return rank == ctx->ranks ? rows : rows * rank / ctx->ranks + (rank > 0);
}

static void make_mesh(const weft_context *ctx, mesh *m) {
    int64_t points = (int64_t)m->side * m->side * m->layers;
    dice d = {19};
    m->numbers = scratch(points, sizeof(int64_t));
    m->points = scratch(points, sizeof(int64_t));
    for (int64_t point = 0; point < points; point++) {
        int64_t other = m->flaw == ORDERED ? point : roll(&d, point + 1);
        m->numbers[point] = m->numbers[other];
        m->numbers[other] = point;
    }
    for (int64_t point = 0; point < points; point++)
        m->points[m->numbers[point]] = point;
    m->rows = points * m->block - (m->flaw == SHORT_BLOCK);
    m->first = first_row_of(ctx, m->rows, ctx->rank);
    int64_t rows = first_row_of(ctx, m->rows, ctx->rank + 1) - m->first;
    int64_t room = 7 * rows * m->block + m->rows;
    int64_t *starts = scratch(rows + 1, sizeof *starts), *columns = scratch(room, sizeof *columns);
    double *values = scratch(room, sizeof *values);
    starts[0] = m->base;
    for (int64_t row = 0; row < rows; row++)
        starts[row + 1] =
            starts[row] + list_columns(m, m->first + row, columns + starts[row] - m->base);
    for (int64_t at = 0; at < room; at++)
        values[at] = (double)(1 + roll(&d, 9));
    m->csr = (weft_csr){sizeof m->csr, rows,     m->rows,  starts,   columns,
                        values,        WEFT_I64, WEFT_I64, WEFT_F64, m->base};
}

static weft_row_partition_info info_of(const weft_row_partition *partition) {
    weft_row_partition_info info = WEFT_ROW_PARTITION_INFO_INIT;
    EXPECT_OK(weft_row_partition_get_info(partition, &info));
    return info;
}

static int64_t *numbers_of(const weft_row_partition *partition) {
    int64_t *numbers = scratch(info_of(partition).local_rows, sizeof *numbers);
    EXPECT_OK(weft_row_partition_get_rows(partition, numbers));
    return numbers;
}

/* Element i of x is i, so the moved x shows where each row came from. */
static void check_moves(weft_context *ctx, const mesh *m, weft_row_partition *partition,
                        double *moved) {
    weft_row_partition_info info = info_of(partition);
    const int64_t *numbers = numbers_of(partition);
    double *x = scratch(m->csr.rows, sizeof *x);
    for (int64_t row = 0; row < m->csr.rows; row++)
        x[row] = (double)(m->first + row);
    EXPECT_OK(weft_row_partition_forward(
        partition, on_device(ctx, x, (size_t)m->csr.rows * sizeof *x), moved));
    for (int64_t row = 0; row < info.local_rows; row++) {
        int64_t given = numbers[row] - m->base, place = given % m->block;
        EXPECT(moved[row] == (double)given && (row == 0 || numbers[row - 1] < numbers[row]));
        if (info.is_renumbered && m->flaw != NO_ENTRIES && m->flaw != EMPTY_ROWS)
            EXPECT((info.first_row + row) % m->block == place && row >= place &&
                   numbers[row - place] == numbers[row] - place);
    }
}

static void check_product(weft_context *ctx, const mesh *m, weft_row_partition *partition) {
    weft_row_partition_info info = info_of(partition);
    double *x = scratch(info.local_rows, sizeof *x), *y = scratch(info.local_rows, sizeof *y);
    double *back = scratch(m->csr.rows, sizeof *back);
    weft_matrix *matrix;
    weft_matrix_info planned = WEFT_MATRIX_INFO_INIT;
    check_moves(ctx, m, partition, x);
    EXPECT_OK(weft_matrix_from_partition(partition, &m->csr, NULL, &matrix));
    EXPECT_OK(weft_matrix_multiply(matrix, 1, x, 0, y));
    EXPECT_OK(weft_row_partition_backward(partition, y, back));
    const int64_t *starts = m->csr.row_start, *columns = m->csr.columns;
    for (int64_t row = 0; row < m->csr.rows; row++) {
        double sum = 0;
        for (int64_t at = starts[row] - m->base; at < starts[row + 1] - m->base; at++)
            sum += ((const double *)m->csr.values)[at] * (double)(columns[at] - m->base);
        EXPECT(back[row] == sum);
    }
    EXPECT_OK(weft_matrix_get_info(matrix, &planned));
    EXPECT_OK(weft_reduce(ctx, &planned.received_bytes, 1, WEFT_SUM));
    EXPECT(planned.first_row == info.first_row && planned.received_bytes == 8 * info.sent);
    weft_matrix_destroy(&matrix);
}

static void partitions_keep_the_product(weft_context *ctx) {
    weft_row_partition_options options = WEFT_ROW_PARTITION_OPTIONS_INIT;
    options.always = weft_scotch_require(ctx) == WEFT_OK;
    for (flaw f = NONE; f < FLAWS; f++) {
        describe_case("flaw %d", (int)f);
        mesh m = {7, 8, f == NONE || f == SHORT_BLOCK ? 3 : 1, f, .base = (int)f % 2};
        weft_row_partition *partition, *again;
        make_mesh(ctx, &m);
        EXPECT_OK(weft_row_partition_create(ctx, &m.csr, &options, &partition));
        weft_row_partition_info info = info_of(partition);
        EXPECT(info.is_renumbered == (options.always && ctx->ranks > 1));
        EXPECT(!info.is_renumbered || info.block_size == m.block);
        check_product(ctx, &m, partition);
        if (f == NONE) {
            EXPECT_OK(weft_row_partition_create(ctx, &m.csr, &options, &again));
            EXPECT(info_of(again).local_rows == info.local_rows &&
                   !memcmp(numbers_of(again), numbers_of(partition), 8 * (size_t)info.local_rows));
            weft_row_partition_destroy(&again);
        }
        weft_row_partition_destroy(&partition);
    }
}

static void expect_kept(weft_context *ctx, const weft_csr *csr, const char *words) {
    weft_row_partition *partition;
    EXPECT_OK(weft_row_partition_create(ctx, csr, NULL, &partition));
    weft_row_partition_info info = info_of(partition);
    describe_case("%s", info.why);
    EXPECT(!info.is_renumbered && info.local_rows == csr->rows);
    EXPECT(strstr(info.why, ctx->ranks > 1 ? words : "one rank"));
    weft_row_partition_destroy(&partition);
}

static void partitions_only_where_it_pays(weft_context *ctx) {
    bool has_scotch = weft_scotch_require(ctx) == WEFT_OK;
    mesh shuffled = {20, 60, 1, .flaw = NONE}, arrow = {20, 30, 1, .flaw = DENSE_ROW};
    mesh tangled = {20, 30, 1, .flaw = RANDOM}, small = {5, 5, 1, .flaw = NONE};
    make_mesh(ctx, &tangled);
    expect_kept(ctx, &tangled.csr, has_scotch ? "too widely" : "PT-Scotch");
    make_mesh(ctx, &small);
    expect_kept(ctx, &small.csr, "sends only");
    small.csr.cols++;
    expect_kept(ctx, &small.csr, "not square");
    weft_row_partition *partition;
    make_mesh(ctx, &arrow);
    EXPECT_OK(weft_row_partition_create(ctx, &arrow.csr, NULL, &partition));
    EXPECT(!strstr(info_of(partition).why, "too widely"));
    weft_row_partition_destroy(&partition);
    make_mesh(ctx, &shuffled);
    EXPECT_OK(weft_row_partition_create(ctx, &shuffled.csr, NULL, &partition));
    weft_row_partition_info info = info_of(partition);
    describe_case("%s", info.why);
    EXPECT(info.is_renumbered == (has_scotch && ctx->ranks > 1));
    if (info.is_renumbered && ctx->ranks <= 7)
        EXPECT(4 * info.sent < shuffled.rows &&
               4 * info.local_rows * ctx->ranks < 5 * shuffled.rows);
    check_product(ctx, &shuffled, partition);
    weft_row_partition_destroy(&partition);
}

/* Slabs of so flat a grid would send most of x. */
static void partitions_cut_grids_into_boxes(weft_context *ctx) {
    for (int block = 1; block <= 3; block += 2) {
        mesh m = {block == 1 ? 55 : 34, 4, block, .flaw = ORDERED};
        weft_row_partition *partition;
        weft_row_partition_options options = WEFT_ROW_PARTITION_OPTIONS_INIT;
        make_mesh(ctx, &m);
        EXPECT_OK(weft_row_partition_create(ctx, &m.csr, &options, &partition));
        weft_row_partition_info info = info_of(partition);
        describe_case("%s", info.why);
        EXPECT(ctx->ranks == 1 || (info.is_renumbered && strstr(info.why, "boxes")));
        check_product(ctx, &m, partition);
        weft_row_partition_destroy(&partition);
        options.block_size = 7; /* which divides no line */
        EXPECT_OK(weft_row_partition_create(ctx, &m.csr, &options, &partition));
        EXPECT(!info_of(partition).is_renumbered);
        weft_row_partition_destroy(&partition);
    }
}

static void partitions_refuse_together(weft_context *ctx) {
    mesh m = {4, 4, 1, .flaw = NONE};
    make_mesh(ctx, &m);
    bool errs = ctx->rank == 0;
    weft_row_partition *partition;
    weft_matrix *matrix;
    weft_row_partition_options options = WEFT_ROW_PARTITION_OPTIONS_INIT;
    options.block_size = errs ? 0 : 1;
    EXPECT_ERROR(weft_row_partition_create(ctx, &m.csr, &options, &partition), WEFT_ERR_ARGUMENT,
                 "block_size");
    EXPECT_ERROR(weft_row_partition_create(ctx, errs ? NULL : &m.csr, NULL, &partition),
                 WEFT_ERR_ARGUMENT, "csr is null");
    options = (weft_row_partition_options){sizeof options, 1, 1};
    if (weft_scotch_require(ctx) != WEFT_OK && ctx->ranks > 1) {
        EXPECT_ERROR(weft_row_partition_create(ctx, &m.csr, &options, &partition), WEFT_ERR_FILE,
                     "PT-Scotch");
        options.always = 0;
    }
    EXPECT_OK(weft_row_partition_create(ctx, &m.csr, &options, &partition));
    double *x = scratch(m.rows, sizeof *x);
    EXPECT_ERROR(weft_row_partition_forward(partition, errs ? NULL : x, x), WEFT_ERR_ARGUMENT,
                 "given is null");
    m.csr.rows -= errs;
    EXPECT_ERROR(weft_matrix_from_partition(partition, &m.csr, NULL, &matrix), WEFT_ERR_ARGUMENT,
                 "was made for");
    weft_row_partition_destroy(&partition);
}

static rlim_t mapped_bytes(void) {
    char pages[64] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    EXPECT(file && fgets(pages, sizeof pages, file));
    fclose(file);
    return strtoul(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

/* Each vertex is joined to those at a few fixed distances, so the coarse graphs stay large. */
static weft_weighted_graph circulant_graph(const weft_context *ctx, int32_t vertices) {
    enum {
        DISTANCES = 8
    };
    weft_weighted_graph g = {vertices, scratch(vertices + 1, sizeof *g.edge_start),
                             scratch(vertices, sizeof *g.neighbours * 2 * DISTANCES),
                             scratch(vertices, sizeof *g.weights), .expands = true};
    int32_t total = vertices * ctx->ranks, at = 0;
    for (int32_t vertex = 0; vertex < vertices; vertex++) {
        int32_t own = ctx->rank * vertices + vertex;
        for (int32_t nth = 0, distance = 1; nth < DISTANCES; nth++, distance *= 3) {
            g.neighbours[at++] = (own + distance) % total;
            g.neighbours[at++] = (own + total - distance) % total;
        }
        g.edge_start[vertex + 1] = (uint32_t)at;
        g.weights[vertex] = 1;
    }
    return g;
}

/* PT-Scotch's allocations cannot be injected, so one rank gets a real limit, which then grows. */
static void a_rank_short_of_memory_leaves_none_waiting(weft_context *ctx) {
#ifdef __SANITIZE_ADDRESS__
    return; /* ASan ends the program when it cannot map memory. */
#endif
    if (ctx->ranks == 1 || weft_scotch_require(ctx) != WEFT_OK)
        return;
    weft_weighted_graph graph = circulant_graph(ctx, 40000 / ctx->ranks);
    int64_t *parts = scratch(graph.vertices, sizeof *parts);
    struct rlimit usual;
    EXPECT(getrlimit(RLIMIT_AS, &usual) == 0);
    weft_status status = WEFT_ERR_MEMORY;
    for (rlim_t room = 2 << 20; status == WEFT_ERR_MEMORY && room < 1 << 30; room += room / 4) {
        malloc_trim(0);
        struct rlimit tight = {mapped_bytes() + room, usual.rlim_max};
        EXPECT(ctx->rank > 0 || setrlimit(RLIMIT_AS, &tight) == 0);
        status = weft_scotch_partition(ctx, &graph, parts);
        EXPECT(setrlimit(RLIMIT_AS, &usual) == 0);
        EXPECT_OK(weft_require_same(ctx, status, "the status"));
    }
    EXPECT_OK(status);
}

SUITE(partitioning) = {TEST(partitions_keep_the_product),
                       TEST(partitions_only_where_it_pays),
                       TEST(partitions_cut_grids_into_boxes),
                       TEST(partitions_refuse_together),
                       TEST(a_rank_short_of_memory_leaves_none_waiting),
                       {0}};
