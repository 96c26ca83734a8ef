/* `weft convert`: a matrix or vectors, from any format that Weft reads to one that it writes. */
#include "arguments.h"
#include "cases/product.h"
#include "commands.h"
#include "paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct conversion {
    common_options common;
    const char *from, *to;
    int precision;
    bool takes_rhs, prints;
} conversion;

static bool ends_in(const char *path, const char *ending) {
    size_t length = strlen(path), wanted = strlen(ending);
    return length >= wanted && strcasecmp(path + length - wanted, ending) == 0;
}

/* A column is a vector to every format but .npz, which holds only sparse matrices. */
static bool goes_densely(const conversion *c, int64_t rows, int64_t cols) {
    return ends_in(c->to, ".npy") || ends_in(c->to, ".npy.gz") ||
           (cols == 1 && rows > 1 && !ends_in(c->to, ".npz"));
}

/* The library would write Matrix Market under any other ending. */
static bool write_vectors(job *j, const conversion *c, const weft_dense *vectors) {
    static const char *const endings[] = {".mtx",   ".mtx.gz",   ".npy",     ".npy.gz",
                                          ".petsc", ".petsc.gz", ".petsc64", ".petsc64.gz"};
    const char *slash = strrchr(c->to, '/');
    bool is_known = c->prints || !strchr(slash ? slash : c->to, '.');
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        is_known |= ends_in(c->to, endings[i]);
    return job_require(j, is_known, "%s: vectors are written as .mtx, .npy, .petsc or .petsc64",
                       c->to) &&
           job_check(j, weft_vectors_write(j->ctx, c->to, vectors));
}

static bool write_densely(job *j, const conversion *c, const product *p) {
    const weft_csr *csr = &p->csr;
    size_t bytes = product_bytes(p, 1), row_bytes = bytes * (size_t)csr->cols;
    char *values = calloc((size_t)csr->rows + 1, row_bytes + !row_bytes);
    for (int64_t row = 0, at = 0; values && row < csr->rows; row++)
        for (; at < index_at(csr->row_start, csr->start_type, row + 1); at++)
            memcpy(values + (size_t)row * row_bytes +
                       (size_t)index_at(csr->columns, csr->index_type, at) * bytes,
                   (const char *)csr->values + (size_t)at * bytes, bytes);
    weft_dense dense = WEFT_DENSE_INIT;
    dense.rows = csr->rows, dense.cols = csr->cols;
    dense.type = csr->value_type, dense.order = WEFT_ORDER_C, dense.values = values;
    bool ok = job_require(j, values != NULL, "out of host memory for the dense array") &&
              write_vectors(j, c, &dense);
    free(values);
    return ok;
}

static bool is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool write_rhs(job *j, const conversion *c, const product *p, int64_t *cols) {
    weft_dense b = WEFT_DENSE_INIT;
    bool ok =
        job_require(j, !is_stream(c->from), "%s is a pipe, and --rhs reads its file twice",
                    c->from) &&
        job_check(j, weft_vectors_read(j->ctx, c->from, p->csr.value_type, p->csr.rows, &b)) &&
        write_vectors(j, c, &b);
    *cols = b.cols;
    weft_dense_free(&b);
    return ok;
}

static void report(const conversion *c, int64_t rows, int64_t cols, int64_t entries, bool has_rhs) {
    if (!c->common.json) {
        fprintf(c->prints ? stderr : stdout,
                "wrote %s: %" PRId64 " x %" PRId64 ", %" PRId64 " entries%s\n", c->to, rows, cols,
                entries, has_rhs ? "; --rhs writes the right-hand side that follows them" : "");
        return;
    }
    json out = {0};
    json_open(&out, NULL);
    json_text(&out, "output", c->to);
    json_integer(&out, "rows", rows);
    json_integer(&out, "cols", cols);
    json_integer(&out, "entries", entries);
    json_close(&out);
}

static bool convert(job *j, const conversion *c, const product *p) {
    const weft_csr *csr = &p->csr;
    int64_t rows = (int64_t)job_sum(j, csr->rows), cols = csr->cols;
    int64_t entries = (int64_t)job_sum(j, index_at(csr->row_start, csr->start_type, csr->rows));
    int has_rhs = 0;
    bool is_dense = goes_densely(c, rows, cols);
    bool ok = c->takes_rhs ? write_rhs(j, c, p, &cols)
              : is_dense   ? write_densely(j, c, p)
                           : job_check(j, weft_rhs_find(j->ctx, c->from, &has_rhs)) &&
                               job_check(j, weft_csr_write(j->ctx, c->to, csr));
    if (ok && j->rank == 0)
        report(c, rows, cols, c->takes_rhs || is_dense ? rows * cols : entries, has_rhs);
    return ok;
}

static int parse(job *j, int argc, char **argv, conversion *c) {
    const option options[] = {
        {"--rhs", "write the right-hand sides that IN has beside its matrix",
         .flag = &c->takes_rhs},
        {"--precision", "to round the values to; by default f64", .choice = &c->precision,
         .choices = precision_names},
        {"--threads", "for each rank; by default its share of the cores",
         .number = &c->common.threads, .least = 1, .most = 1024},
        {"--json", "print JSON in place of the report", .flag = &c->common.json},
        {0}};
    command_line line = {
        "weft convert IN OUT [OPTIONS]",
        "Writes IN, which is any MATRIX of 'weft solve' or a column in such a format, in the "
        "format\n"
        "that OUT's name says: .mtx, .npz, .petsc, or .petsc64 for a PETSc with 64-bit indices,\n"
        "and gzipped with .gz after that. .npy is dense. - is Matrix Market on standard output.",
        "weft convert bcsstk16.tar.gz bcsstk16.petsc",
        options,
        "IN",
        .most_operands = 2};
    int status = parse_arguments(j, argc, argv, &line);
    if (status != KEEP_GOING)
        return status;
    if (!job_require(j, line.operand_count == 2,
                     "OUT is missing; 'weft convert --help' has more") ||
        !job_require(j, !would_replace(argv[1], argv[0]), "OUT would replace %s, the file of IN",
                     argv[1]))
        return EXIT_USAGE;
    c->from = argv[0], c->to = argv[1];
    return resolve_output(j, c->common, &c->to, &c->prints);
}

int run_convert(job *j, int argc, char **argv) {
    conversion c = {.common = COMMON_OPTIONS_INIT};
    int status = parse(j, argc, argv, &c);
    if (status != KEEP_GOING)
        return status;
    product p = {0};
    c.common.device = WEFT_DEVICE_CPU;
    bool ok = job_open(j, context_options(c.common)) &&
              product_load(j, &p, c.from, (weft_type)c.precision) && convert(j, &c, &p);
    job_clear_progress(j);
    product_free(j, &p);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
