/* Files long enough for several rounds on every rank, and vectors. Spellings and messages are
 * tested through the command, in test_files.py. */
#include "support/samples.h"

#include "core/locks.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

typedef struct text_file {
    const char *path;
    gzFile file; /* on rank 0 */
    int64_t lines;
} text_file;

static text_file start_file(const weft_context *ctx, bool compressed) {
    text_file f = {.path = scratch_path(compressed ? "a.mtx.gz" : "a.mtx")};
    EXPECT_OK(weft_agree(ctx, WEFT_OK)); /* nobody still reads the last one */
    f.file = ctx->rank == 0 ? gzopen(f.path, compressed ? "wb1" : "wbT") : NULL;
    return f;
}

#define WRITE_LINE(f, ...) ((f).lines++, (f).file ? (void)gzprintf((f).file, __VA_ARGS__) : (void)0)

static void end_file(const weft_context *ctx, text_file *f) {
    EXPECT(ctx->rank != 0 || gzclose(f->file) == Z_OK);
    EXPECT_OK(weft_agree(ctx, WEFT_OK));
}

static void expect_file_holds(weft_context *ctx, const char *path, const sample *s, dice *d) {
    weft_csr csr = WEFT_CSR_INIT;
    weft_matrix *matrix;
    EXPECT_OK(weft_csr_load(ctx, path, s->type, &csr));
    EXPECT_OK(weft_matrix_from_csr(ctx, &csr, NULL, &matrix));
    EXPECT(info_of(matrix).rows == s->rows && info_of(matrix).cols == s->cols &&
           info_of(matrix).entries == s->distinct);
    check_multiply(ctx, matrix, s, (product_case){1, 0, make_vector(s, s->cols, d), NULL}, true);
    weft_matrix_destroy(&matrix);
    weft_csr_free(&csr);
}

/* Entry `spoilt`, if there is one, gets a row past the end. Returns its line, or else the last. */
static int64_t write_coordinates(const weft_context *ctx, text_file *f, const sample *s,
                                 int64_t promised, int64_t spoilt) {
    int64_t marked = 0;
    WRITE_LINE(*f, "%%%%MatrixMarket matrix coordinate real general\n");
    WRITE_LINE(*f, "%" PRId64 " %" PRId64 " %" PRId64 "\n", s->rows, s->cols, promised);
    for (int64_t i = 0; i < s->count; i++) {
        if (i % 1000 == 500)
            WRITE_LINE(*f, i % 3 ? "\n" : "%% a note\n");
        entry e = s->entries[i];
        WRITE_LINE(*f, "%" PRId64 " %" PRId64 " %-50.17g\n", i == spoilt ? s->rows + 1 : e.row + 1,
                   e.column + 1, e.value);
        marked = i == spoilt ? f->lines : marked;
    }
    end_file(ctx, f);
    return marked ? marked : f->lines;
}

static void expect_fault_at(weft_context *ctx, const text_file *f, int64_t line,
                            const char *cause) {
    char words[256];
    snprintf(words, sizeof words, "%s, line %" PRId64 ": %s", f->path, line, cause);
    EXPECT_ERROR(weft_csr_load(ctx, f->path, WEFT_F64, &(weft_csr)WEFT_CSR_INIT), WEFT_ERR_FORMAT,
                 words);
}

static void long_files_and_the_lines_of_their_faults(weft_context *ctx) {
    dice d = {21};
    sample s = make_sample(SCATTERED, 5000, 4000, WEFT_F64, &d);
    scramble(&s, &d);
    ctx->device.threads = 1 + ctx->rank % 2 + (ctx->ranks == 1);
    for (int compressed = 0; compressed < 2; compressed++) {
        text_file f = start_file(ctx, compressed);
        write_coordinates(ctx, &f, &s, s.count, -1);
        expect_file_holds(ctx, f.path, &s, &d);
        for (int64_t spoilt = s.count / 3; spoilt < s.count; spoilt += s.count * 3 / 5) {
            f = start_file(ctx, compressed);
            expect_fault_at(ctx, &f, write_coordinates(ctx, &f, &s, s.count, spoilt),
                            "row 5001 is outside");
        }
        f = start_file(ctx, compressed);
        expect_fault_at(ctx, &f, write_coordinates(ctx, &f, &s, s.count + 1, -1),
                        "the file ends after");
        f = start_file(ctx, compressed);
        expect_fault_at(ctx, &f, write_coordinates(ctx, &f, &s, s.count / 2, s.count / 2),
                        "row 5001 is outside");
        f = start_file(ctx, compressed);
        expect_fault_at(ctx, &f, write_coordinates(ctx, &f, &s, s.count - 1, -1),
                        "there are more entries");
    }
}

static void long_arrays_with_each_symmetry(weft_context *ctx) {
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric"};
    for (int kind = 0; kind < 3; kind++) {
        dice d = {22};
        sample s = {501, kind ? 501 : 333, .type = WEFT_F64,
                    .entries = scratch(INT64_C(501) * 501, sizeof(entry))};
        text_file f = start_file(ctx, false);
        WRITE_LINE(f, "%%%%MatrixMarket matrix array real %s\n%" PRId64 " %" PRId64 "\n",
                   symmetries[kind], s.rows, s.cols);
        for (int64_t column = 0; column < s.cols; column++) {
            for (int64_t row = kind ? column + kind - 1 : 0; row < s.rows; row++) {
                double value = roll_real(&d);
                WRITE_LINE(f, "%.17g\n", value);
                s.entries[s.count++] = (entry){row, column, value};
                if (kind && row != column)
                    s.entries[s.count++] = (entry){column, row, kind == 2 ? -value : value};
            }
        }
        s.distinct = s.count;
        end_file(ctx, &f);
        expect_file_holds(ctx, f.path, &s, &d);
    }
}

static void round_trip(weft_context *ctx, const char *name, weft_type type, int64_t total) {
    const double special[] = {-0.0, INFINITY, -INFINITY, 0x1p-149,
                              type == WEFT_F32 ? 0x1.fffffep127 : 0x1p-1074};
    size_t size = weft_type_bytes(type);
    dice d = {23};
    char *all = scratch(total, size);
    for (int64_t i = 0; i < total; i++)
        weft_set_real(all, type, i,
                      i < LENGTH(special) ? special[i]
                                          : ldexp(roll_real(&d), (int)roll(&d, 200) - 100));
    /* Written by even shares, and read with all but one element on the last rank. */
    int64_t first = weft_share_start(total, ctx->ranks, ctx->rank),
            count = weft_share_start(total, ctx->ranks, ctx->rank + 1) - first;
    describe_case("%s, type %d, %" PRId64 " elements", name, type, total);
    EXPECT_OK(weft_vector_write(ctx, scratch_path(name), type, count, all + (size_t)first * size));
    first = ctx->rank > 0 && total > 0;
    count = ctx->rank == ctx->ranks - 1 ? total - first : ctx->rank == 0 && total > 0;
    void *back = scratch(count, size);
    EXPECT_OK(weft_vector_read(ctx, scratch_path(name), type, count, back));
    EXPECT(memcmp(back, all + (size_t)first * size, (size_t)count * size) == 0);
    EXPECT_ERROR(
        weft_vector_read(ctx, scratch_path(name), type, count + 1, scratch(count + 1, size)),
        WEFT_ERR_FORMAT, "are needed");
}

static void vectors_read_back_to_the_same_bits(weft_context *ctx) {
    static const int64_t totals[] = {0, 1, 6, 270001};
    for (int i = 0; i < 4 * LENGTH(totals); i++)
        round_trip(ctx, i % 2 ? "v.npy" : "v.mtx", i / 2 % 2 ? WEFT_F32 : WEFT_F64, totals[i / 4]);
    round_trip(ctx, "v.mtx.gz", WEFT_F64, 5000);
}

static void the_programs_locale_changes_nothing(weft_context *ctx) {
    bool found = setlocale(LC_ALL, "de_DE.UTF-8") || setlocale(LC_ALL, "fr_FR.UTF-8");
    if (!found && !getenv("CI"))
        skip_suite("no locale with a decimal comma is installed");
    EXPECT(found && *localeconv()->decimal_point == ',');
    round_trip(ctx, "v.mtx", WEFT_F64, 1000);
    FILE *file = fopen(scratch_path("v.mtx"), "re");
    EXPECT(file);
    for (int c = 0; c != EOF; c = fgetc(file))
        EXPECT(c != ',');
    fclose(file);
    setlocale(LC_ALL, "C");
}

#ifdef WEFT_WITH_NETCDF
static void *write_and_read_fields(void *path) {
    enum {
        CELLS = 32
    };
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    weft_context *ctx;
    weft_grid *grid;
    double values[CELLS];
    options.device = WEFT_DEVICE_CPU;
    options.threads = 1;
    EXPECT_OK(weft_context_create(&options, &ctx));
    EXPECT_OK(weft_grid_load(ctx, "torus:4x4", NULL, &grid));
    for (int round = 0; round < 200; round++) {
        weft_field field = {sizeof field, "psi", WEFT_CELLS, 1, values, 0};
        for (int cell = 0; cell < CELLS; cell++)
            values[cell] = round + cell;
        EXPECT_OK(weft_fields_write(grid, path, WEFT_F64, &field, 1));
        EXPECT_OK(weft_field_read(grid, path, &field));
        for (int cell = 0; cell < CELLS; cell++)
            EXPECT(field.values[cell] == round + cell);
        weft_field_free(&field);
    }
    weft_field large = {sizeof large, "psi", WEFT_CELLS, 1, values, 0};
    values[2] = 1e39;
    EXPECT_ERROR(weft_fields_write(grid, path, WEFT_F32, &large, 1), WEFT_ERR_LIMIT,
                 "cell 3, too large for f32");
    weft_grid_destroy(&grid);
    weft_context_destroy(&ctx);
    return NULL;
}

static void threads_take_turns_in_netcdf(weft_context *ctx) {
    pthread_t threads[3];
    char paths[LENGTH(threads)][512];
    if (ctx->communicator)
        return;
    for (int i = 0; i < LENGTH(threads); i++) {
        snprintf(paths[i], sizeof paths[i], "%s%d.nc", scratch_path("thread"), i);
        EXPECT(!pthread_create(&threads[i], NULL, write_and_read_fields, paths[i]));
    }
    for (int i = 0; i < LENGTH(threads); i++)
        EXPECT(!pthread_join(threads[i], NULL));
}

static void *load_damaged_grid(void *ctx) {
    weft_grid *grid;
    bool is_refused = weft_grid_load(ctx, scratch_path("damaged.nc"), NULL, &grid) != WEFT_OK;
    return is_refused ? ctx : NULL;
}

static void hdf5_prints_nothing_in_any_thread(weft_context *ctx) {
    pthread_t thread;
    void *refused = NULL;
    if (ctx->communicator)
        return;
    FILE *damaged = fopen(scratch_path("damaged.nc"), "we"), *log = tmpfile();
    EXPECT(damaged && log && fprintf(damaged, "\x89HDF\r\n\x1a\n%999d", 0) > 0 && !fclose(damaged));
    EXPECT(load_damaged_grid(ctx));
    int saved = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    if (!pthread_create(&thread, NULL, load_damaged_grid, ctx))
        pthread_join(thread, &refused);
    dup2(saved, STDERR_FILENO);
    EXPECT(refused && lseek(fileno(log), 0, SEEK_END) == 0);
    close(saved);
    fclose(log);
}

static void *stay_in_netcdf(void *entered) {
    weft_lock(WEFT_LOCK_NETCDF);
    pthread_barrier_wait(entered);
    usleep(50000);
    weft_unlock(WEFT_LOCK_NETCDF);
    return NULL;
}

static void a_child_finds_netcdf_free(weft_context *ctx) {
    pthread_barrier_t entered;
    pthread_t thread;
    int status;
    if (ctx->communicator)
        return;
    EXPECT(!pthread_barrier_init(&entered, NULL, 2));
    EXPECT(!pthread_create(&thread, NULL, stay_in_netcdf, &entered));
    pthread_barrier_wait(&entered);
    pid_t child = fork();
    if (child == 0) {
        alarm(60); /* so that a child that hangs does not outlive the test */
        weft_lock(WEFT_LOCK_NETCDF);
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT(!pthread_join(thread, NULL) && !pthread_barrier_destroy(&entered));
}
#endif

SUITE(files) = {TEST(long_files_and_the_lines_of_their_faults),
                TEST(long_arrays_with_each_symmetry),
                TEST(vectors_read_back_to_the_same_bits),
#ifdef WEFT_WITH_NETCDF
                TEST(threads_take_turns_in_netcdf),
                TEST(hdf5_prints_nothing_in_any_thread),
                TEST(a_child_finds_netcdf_free),
#endif
                {0}};
SUITE(locale) = {TEST(the_programs_locale_changes_nothing), {0}};
