/* The matrix generators: their patterns, definiteness and independence of the ranks. */
#include "support/samples.h"

#include <math.h>

/* The whole matrix, made by this rank alone on three threads. */
static sample generate_alone(const char *name) {
    weft_context_options options = {sizeof options, WEFT_DEVICE_CPU, WEFT_AUTO, .threads = 3};
    weft_context *alone;
    weft_csr csr = WEFT_CSR_INIT;
    describe_case("%s", name);
    EXPECT_OK(weft_context_create(&options, &alone));
    EXPECT_OK(weft_csr_load(alone, name, WEFT_F64, &csr));
    const int32_t *row_start = csr.row_start, *columns = csr.columns;
    sample s = {csr.rows, csr.cols, row_start[csr.rows],
                .entries = scratch(row_start[csr.rows], sizeof(entry))};
    for (int64_t row = 0; row < csr.rows; row++) {
        for (int32_t i = row_start[row]; i < row_start[row + 1]; i++) {
            EXPECT(columns[i] >= 0 && columns[i] < csr.cols &&
                   (i == row_start[row] || columns[i] > columns[i - 1]));
            s.entries[i] = (entry){row, columns[i], ((const double *)csr.values)[i]};
        }
    }
    weft_csr_free(&csr);
    weft_context_destroy(&alone);
    return s;
}

static void no_entry_depends_on_the_ranks(weft_context *ctx) {
    static const char *const names[] = {"random:1000:30000", "random:50x7000:900",
                                        "random:3:9",        "random:9:0",
                                        "grid5:1",           "grid5:31",
                                        "grid7:9",           "grid27:8",
                                        "block3:5",          "cloud:1:0",
                                        "cloud:20000:12",    "cloud:30:29",
                                        "rmat:1:1",          "rmat:11:16",
                                        "mesh:poisson-100",  "mesh:elasticity-1k-shuffled"};
    for (int i = 0; i < LENGTH(names); i++) {
        sample whole = generate_alone(names[i]);
        weft_csr part = WEFT_CSR_INIT;
        int64_t *starts;
        EXPECT_OK(weft_csr_load(ctx, names[i], WEFT_F64, &part));
        EXPECT_OK(weft_starts_from_counts(ctx, part.rows, &starts));
        EXPECT(starts[ctx->ranks] == whole.rows && part.cols == whole.cols);
        weft_csr want = csr_of(&whole, starts[ctx->rank], starts[ctx->rank + 1], WEFT_I32, 0);
        size_t count = (size_t)((const int32_t *)want.row_start)[want.rows];
        EXPECT(memcmp(part.row_start, want.row_start, ((size_t)want.rows + 1) * sizeof(int32_t)) ==
               0);
        EXPECT(memcmp(part.columns, want.columns, count * sizeof(int32_t)) == 0);
        EXPECT(memcmp(part.values, want.values, count * sizeof(double)) == 0);
        free(starts);
        weft_csr_free(&part);
    }
}

/* Cholesky's method finds positive pivots only in a positive definite matrix. */
static void expect_symmetric_and_definite(const sample *s) {
    int64_t n = s->rows;
    double *a = scratch(n * n, sizeof *a);
    for (const entry *e = s->entries; e < s->entries + s->count; e++)
        a[e->row * n + e->column] = e->value;
    for (const entry *e = s->entries; e < s->entries + s->count; e++)
        EXPECT(a[e->column * n + e->row] == e->value);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double rest = a[i * n + j];
            for (int64_t k = 0; k < j; k++)
                rest -= a[i * n + k] * a[j * n + k];
            EXPECT(i != j || rest > 0);
            a[i * n + j] = i == j ? sqrt(rest) : rest / a[j * n + j];
        }
    }
}

static void meshes_are_symmetric_and_definite(weft_context *ctx) {
    static const struct {
        const char *name;
        int rows, entries;
    } meshes[] = {{"grid5:12", 144, 5 * 144 - 4 * 12},
                  {"grid7:6", 216, 7 * 216 - 6 * 36},
                  {"grid27:6", 216, 16 * 16 * 16},
                  {"block3:4", 192, 9 * 10 * 10 * 10},
                  {"cloud:300:10", 300, 0},
                  {"mesh:poisson-200-shuffled", 216, 0},
                  {"mesh:elasticity-200", 192, 0},
                  {"mesh:beam-100", 675, 0},
                  {"mesh:aniso-144", 144, 5 * 144 - 4 * 12}};
    for (int i = ctx->rank; i < LENGTH(meshes); i += ctx->ranks) {
        sample s = generate_alone(meshes[i].name);
        EXPECT(s.rows == meshes[i].rows &&
               (meshes[i].entries == 0 || s.count == meshes[i].entries));
        expect_symmetric_and_definite(&s);
    }
}

static void random_generators_have_their_statistics(weft_context *ctx) {
    if (ctx->rank != 0)
        return;
    sample s = generate_alone("random:4000x1000:200000");
    double columns = 0;
    for (int64_t i = 0; i < s.count; i++)
        columns += (double)s.entries[i].column / (double)s.count;
    EXPECT(llabs(s.count - 200000) < 2000 && fabs(columns - 499.5) < 3);

    s = generate_alone("cloud:50000:24");
    int64_t nearby = 0, balance = 0;
    for (const entry *e = s.entries; e < s.entries + s.count; e++) {
        nearby += llabs(e->row - e->column) < 512;
        balance += e->row - e->column; /* which a neighbour missed on one side would upset */
    }
    EXPECT(fabs((double)s.count / 50000 - 25) < 0.25 && nearby > s.count * 2 / 3 && balance == 0);

    s = generate_alone("rmat:14:16");
    int64_t *lengths = scratch(s.rows, sizeof *lengths), fullest = 0;
    for (const entry *e = s.entries; e < s.entries + s.count; e++)
        fullest = ++lengths[e->row] > lengths[fullest] ? e->row : fullest;
    EXPECT(s.rows == 16384 && s.count > 220000 && s.count < 235000 && lengths[fullest] > 2000 &&
           fullest != 0);
}

/* Away from the fixed face, a translation of the body costs no force. */
static void finite_elements_have_their_null_space(weft_context *ctx) {
    if (ctx->rank != 0)
        return;
    sample s = generate_alone("mesh:elasticity-3k");
    double *forces = scratch(3 * s.rows, sizeof *forces);
    for (const entry *e = s.entries; e < s.entries + s.count; e++)
        forces[3 * e->row + e->column % 3] += e->value;
    for (int64_t i = s.rows; i < 3 * s.rows; i++)
        EXPECT(fabs(forces[i]) < 1e-11);
    EXPECT(s.rows == 3000 && s.count > 40 * s.rows && s.count < 45 * s.rows);
    EXPECT(generate_alone("mesh:elasticity-3k-shuffled").count == s.count);
}

static void bad_names_are_refused(weft_context *ctx) {
    static const char *const names[] = {"grid7:",
                                        "grid7:0",
                                        "grid7:-3",
                                        "grid7:4:4",
                                        "grid5:1e3",
                                        "random:3:10",
                                        "random:10",
                                        "random:0x4:0",
                                        "cloud:5:5",
                                        "rmat:41:1",
                                        "mesh:poisson",
                                        "mesh:poisson-9",
                                        "mesh:heat-1k",
                                        "mesh:poisson-1k-sorted",
                                        "grid27:99999999999999999999"};
    weft_csr csr = WEFT_CSR_INIT;
    for (int i = 0; i < LENGTH(names); i++)
        EXPECT_ERROR(weft_csr_load(ctx, names[i], WEFT_F64, &csr), WEFT_ERR_ARGUMENT, names[i]);
    EXPECT_ERROR(weft_csr_load(ctx, "grid7:90000", WEFT_F64, &csr), WEFT_ERR_LIMIT,
                 "use more ranks");
    EXPECT(!csr.row_start);
}

SUITE(generators) = {TEST(no_entry_depends_on_the_ranks),
                     TEST(meshes_are_symmetric_and_definite),
                     TEST(random_generators_have_their_statistics),
                     TEST(finite_elements_have_their_null_space),
                     TEST(bad_names_are_refused),
                     {0}};
