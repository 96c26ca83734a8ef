/* Parsing, loading and checking the SpMV cases. */
#include "spmv_cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *data_folder(void) {
    const char *folder = getenv("WEFT_TEST_DATA");
    return folder && *folder ? folder : "../shared/data";
}

static int cut_vectors(char *name) {
    char *last = strrchr(name, '/'), *end = NULL;
    long count = last && last[1] == 'x' ? strtol(last + 2, &end, 10) : 0;
    if (count < 1 || count > 9999 || *end)
        return 0;
    *last = 0;
    return (int)count;
}

spmv_case parse_case(const char *name) {
    spmv_case c = {.type = WEFT_F64};
    char bare[2048];
    bool is_file = strncmp(name, "file:", 5) == 0;
    snprintf(bare, sizeof bare, "%s", name + (is_file ? 5 : 0));
    char *ranks = strrchr(bare, '@');
    if (ranks && ranks[1] && !ranks[1 + strspn(ranks + 1, "0123456789")]) {
        c.ranks = (int)strtol(ranks + 1, NULL, 10);
        *ranks = 0;
    }
    char *last = strrchr(bare, '/');
    c.is_unsymmetric = last && strcmp(last, "/unsymmetric") == 0;
    c.is_constant = last && strcmp(last, "/constant") == 0;
    if (c.is_unsymmetric || c.is_constant)
        *last = 0;
    c.vectors = cut_vectors(bare);
    char *precision = strrchr(bare, '/');
    c.is_complex = precision && (strcmp(precision, "/c64") == 0 || strcmp(precision, "/c128") == 0);
    if (c.is_complex ||
        (precision && (strcmp(precision, "/f32") == 0 || strcmp(precision, "/f64") == 0))) {
        c.type =
            strcmp(precision, "/f32") == 0 || strcmp(precision, "/c64") == 0 ? WEFT_F32 : WEFT_F64;
        *precision = 0;
    }
    snprintf(c.source, sizeof c.source, "%s/matrices/%s.mtx.gz", data_folder(), bare);
    if (!is_file || access(bare, F_OK) == 0 || access(c.source, F_OK) != 0)
        snprintf(c.source, sizeof c.source, "%s", bare);
    return c;
}

static const char *field(const char *line, int number) {
    for (; number > 0 && strchr(line, '\t'); number--)
        line = strchr(line, '\t') + 1;
    return number == 0 ? line : "";
}

/* The index gives a norm of y for matrices, and none for right-hand sides. */
static void add_files(job *j, case_list *list) {
    enum {
        FIELD_KIND = 4,
        FIELD_NORM = 9
    };
    char path[4096], line[1024];
    snprintf(path, sizeof path, "%s/matrices/INDEX.tsv", data_folder());
    FILE *index = fopen(path, "re");
    if (!index) {
        job_complain(j, "leaving out the file cases: there is no %s (set WEFT_TEST_DATA)", path);
        return;
    }
    while (fgets(line, sizeof line, index) && list->count < MAX_DEFAULT_CASES)
        if (strncmp(field(line, FIELD_KIND), "complex", 7) != 0 &&
            strspn(field(line, FIELD_NORM), "0123456789") > 0)
            snprintf(list->names[list->count++], sizeof *list->names, "file:%.*s",
                     (int)strcspn(line, "."), line);
    fclose(index);
}

void list_spmv_cases(job *j, case_list *list) {
    static const char *const on_gpu[] = {"random:150000:11000000/f32",
                                         "random:150000:11000000/f64",
                                         "grid7:256/f64",
                                         "grid27:160/f64",
                                         "block3:80/f64",
                                         "grid7:256/f64/unsymmetric",
                                         "grid27:160/f64/unsymmetric",
                                         "block3:80/f64/unsymmetric",
                                         "grid7:256/f64/constant",
                                         "grid27:160/f64/constant",
                                         "cloud:4000000:24/f64",
                                         "mesh:poisson-4m/f64",
                                         "mesh:poisson-4m/c128",
                                         "mesh:poisson-4m-shuffled/f64",
                                         "mesh:elasticity-3m/f64",
                                         "mesh:elasticity-3m/f64/unsymmetric",
                                         "mesh:elasticity-3m-shuffled/f64",
                                         "rmat:22:16/f32",
                                         "rmat:22:16/f64",
                                         "random:4000000:64000000/f64",
                                         "grid5:300/f64",
                                         "grid7:256/f64/x8",
                                         "mesh:poisson-4m/f64/x8",
                                         "mesh:elasticity-3m/f64/x8",
                                         NULL};
    static const char *const on_cpu[] = {"random:150000:11000000/f64",
                                         "grid7:160/f64",
                                         "grid27:100/f64",
                                         "cloud:1000000:24/f64",
                                         "rmat:20:16/f64",
                                         "mesh:poisson-1m-shuffled/f64",
                                         "mesh:elasticity-750k-shuffled/f64",
                                         "grid7:160/f64@2",
                                         "random:150000:11000000/f64@2",
                                         "grid5:300/f64@2",
                                         "grid7:160/f64/unsymmetric",
                                         "grid27:100/f64/unsymmetric",
                                         "grid7:160/f64/constant",
                                         "grid27:100/f64/constant",
                                         NULL};
    bool gpu = j->info.device == WEFT_DEVICE_CUDA;
    add_cases(list, gpu ? on_gpu : on_cpu);
    if (gpu)
        add_files(j, list);
}

static int64_t real_count(const product *p) {
    return product_parts(p) * index_at(p->csr.row_start, p->csr.start_type, p->csr.rows);
}

static void set_real(const product *p, const void *array, int64_t at, double value) {
    if (product_is_single(p))
        ((float *)array)[at] = (float)value;
    else
        ((double *)array)[at] = value;
}

static void set_value(const product *p, int64_t at, double value) {
    set_real(p, p->csr.values, at, value);
}

/* Gives real elements an imaginary part. It depends on the real part alone, so a symmetric matrix
 * stays symmetric, and is not Hermitian. */
static void add_imaginary_parts(const product *p, const void *array, int64_t reals) {
    for (int64_t at = 0; at < reals; at += 2) {
        double re = product_real(p, array, at);
        if (product_real(p, array, at + 1) == 0)
            set_real(p, array, at + 1, 0.75 * re / (1 + re * re));
    }
}

/* The same pattern, with values that no mirror image repeats. */
static void break_symmetry(const product *p) {
    for (int64_t at = 0; at < real_count(p); at++)
        set_value(p, at, product_real(p, p->csr.values, at) * (1 + (double)(at % 1009) / 2048));
}

/* Of a grid, the Laplacian. Only its diagonal is positive to begin with. */
static void make_constant(job *j, const product *p) {
    const weft_csr *csr = &p->csr;
    int64_t longest = 0;
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t length = index_at(csr->row_start, csr->start_type, row + 1) -
                         index_at(csr->row_start, csr->start_type, row);
        longest = length > longest ? length : longest;
    }
    double diagonal = job_most(j, (double)longest) - 1;
    for (int64_t at = 0; at < real_count(p); at += product_parts(p))
        set_value(p, at, product_real(p, csr->values, at) > 0 ? diagonal : -1);
}

bool load_product(job *j, const spmv_case *c, product *p) {
    p->is_complex = c->is_complex;
    if (!product_load(j, p, c->source, c->type))
        return false;
    if (c->is_unsymmetric)
        break_symmetry(p);
    if (c->is_constant)
        make_constant(j, p);
    if (c->is_complex)
        add_imaginary_parts(p, p->csr.values, real_count(p));
    return true;
}

bool prepare_product(const bench *b, const spmv_case *c, product *p) {
    job *j = b->job;
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.format = b->format;
    bool ok = load_product(j, c, p) && product_plan(j, p, options) && product_make_vectors(j, p) &&
              product_fill_x(j, p, NULL);
    if (!ok || !c->is_complex)
        return ok;
    add_imaginary_parts(p, p->host_x, 2 * p->info.local_cols);
    return product_copy(j, p, p->x, p->host_x, p->info.local_cols);
}

bool check_product(job *j, const product *p, const contender *who) {
    double error;
    return product_poison(j, p) &&
           job_require(j, who->run(who->state), "%s: %s failed", p->source, who->name) &&
           product_check(j, p, who->name, &error);
}

void note_product(job *j, const product *p, result *r) {
    r->size = p->info.entries;
    r->plan_seconds = job_most(j, p->plan_seconds);
    r->plan_bytes = (int64_t)job_sum(j, p->info.held_bytes);
    r->fits_in_cache = job_sum(j, p->info.streamed_bytes) < j->info.cache_bytes;
    snprintf(r->layout, sizeof r->layout, "%s", p->info.description);
}

static bool upload(job *j, const void *from, size_t bytes, const void **to) {
    void *memory = NULL;
    bool ok = job_check(j, weft_malloc(j->ctx, bytes, &memory));
    *to = memory;
    return ok && job_check(j, weft_copy(j->ctx, memory, from, bytes));
}

static size_t index_bytes(weft_type type, int64_t count) {
    return (size_t)count * (type == WEFT_I32 ? 4 : 8);
}

bool upload_csr(job *j, const product *p, weft_csr *copy) {
    const weft_csr *csr = &p->csr;
    int64_t entries = index_at(csr->row_start, csr->start_type, csr->rows);
    *copy = *csr;
    copy->row_start = copy->columns = copy->values = NULL;
    return upload(j, csr->row_start, index_bytes(csr->start_type, csr->rows + 1),
                  &copy->row_start) &&
           upload(j, csr->columns, index_bytes(csr->index_type, entries), &copy->columns) &&
           upload(j, csr->values, product_bytes(p, entries), &copy->values);
}

void free_uploaded_csr(job *j, const weft_csr *copy) {
    weft_free(j->ctx, (void *)copy->row_start);
    weft_free(j->ctx, (void *)copy->columns);
    weft_free(j->ctx, (void *)copy->values);
}
