#include "modules.h"
#include "product.h"
#include "spmv_cases.h"

#include <stdio.h>

typedef struct peer {
    module module;
    bool on_gpu, on_ranks;
} peer;

static peer peers[] = {
    {{.name = "cusparse"}, .on_gpu = true},
    {{.name = "mkl"}, .on_gpu = false},
    {{.name = "petsc"}, .on_ranks = true},
};

static int add_peers(const bench *b, const product *p, contender *contenders) {
    job *j = b->job;
    spmv_problem problem = {p->csr, p->info, p->x, p->y, b->stream, j->info.threads};
    bool suits =
        p->csr.start_type == WEFT_I32 && p->csr.index_type == WEFT_I32 && product_parts(p) == 1;
    if (!job_require(j, suits,
                     "going on without peers, which take only reals and 32-bit indices here"))
        return 0;
    int count = 0;
    for (peer *at = peers; at < peers + sizeof peers / sizeof *peers; at++) {
        if (at->on_gpu != (j->info.device == WEFT_DEVICE_CUDA) ||
            (at->on_ranks ? !j->uses_mpi : j->ranks > 1))
            continue;
        spmv_peer_fn *make;
        find_entry(j, &at->module, "make_spmv_contenders", &make);
        count += make ? make(&problem, contenders + count) : 0;
    }
    return count;
}

static bool run_weft(void *state) {
    const product *p = state;
    return weft_matrix_multiply(p->matrix, 1, p->x, 0, p->y) == WEFT_OK;
}

static bool check_all(job *j, const product *p, const contender *contenders, int count) {
    for (const contender *c = contenders; c < contenders + count; c++) {
        double error;
        if (!product_poison(j, p) ||
            !job_require(j, c->run(c->state), "%s: %s failed", p->source, c->name) ||
            !product_check(j, p, c->name, &error))
            return false;
    }
    return true;
}

static void note_figures(const bench *b, const product *p, result *r) {
    /* No format can do with less than the values, x and y. */
    double least_bytes = (double)product_bytes(p, p->info.entries + p->info.rows + p->info.cols);
    result_add(r, "floor", "", least_bytes / b->copy_bytes_per_us);
    if (b->job->info.device == WEFT_DEVICE_CPU)
        result_add(r, "weft", b->job->uses_mpi ? "-ranks" : "-threads", result_time(r, "weft"));
    r->size = p->info.entries;
    r->plan_seconds = job_most(b->job, p->plan_seconds);
    r->plan_bytes = (int64_t)job_sum(b->job, p->info.held_bytes);
    r->fits_in_cache = job_sum(b->job, p->info.streamed_bytes) < b->job->info.cache_bytes;
    snprintf(r->layout, sizeof r->layout, "%s", p->info.description);
}

/* The same pattern, with values that no mirror image repeats. */
static void break_symmetry(const product *p) {
    const weft_csr *csr = &p->csr;
    int64_t count = product_parts(p) * index_at(csr->row_start, csr->start_type, csr->rows);
    for (int64_t at = 0; at < count; at++) {
        double factor = 1 + (double)(at % 1009) / 2048;
        if (product_is_single(p))
            ((float *)csr->values)[at] *= (float)factor;
        else
            ((double *)csr->values)[at] *= factor;
    }
}

static bool measure(bench *b, const char *name, result *r) {
    spmv_case c = parse_case(name);
    job *j = b->job;
    product p = {0};
    contender contenders[MOST_CONTENDERS] = {{"weft", run_weft, NULL, &p}};
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.format = b->format;
    bool ok = bench_measure_bandwidth(b) && product_load(j, &p, c.source, c.type);
    if (ok && c.is_unsymmetric)
        break_symmetry(&p);
    ok = ok && product_plan(j, &p, options) && product_make_vectors(j, &p) &&
         product_fill_x(j, &p, NULL);
    int count = ok ? 1 + add_peers(b, &p, contenders + 1) : 0;
    ok = ok && check_all(j, &p, contenders, count) && bench_race(b, contenders, count, r);
    if (ok)
        note_figures(b, &p, r);
    destroy_contenders(contenders, count);
    product_free(j, &p);
    return ok;
}

static int ranks_of(const job *j, const char *name) {
    (void)j;
    return parse_case(name).ranks;
}

const suite spmv_suite = {"spmv", "entries", list_spmv_cases, ranks_of, measure};
