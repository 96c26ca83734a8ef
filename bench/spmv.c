#include "product.h"
#include "ranks.h"
#include "spmv_cases.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef struct peer {
    const char *name;
    bool on_gpu, on_ranks;
    bool looked_for;
    spmv_peer_fn *make;
} peer;

static peer peers[] = {
    {"cusparse", .on_gpu = true},
    {"mkl", .on_gpu = false},
    {"petsc", .on_ranks = true},
};

/* A module stays loaded, since its library may have started threads. */
static void load_peer(job *j, peer *p) {
    char path[4096];
    const char *program = own_path(), *slash = strrchr(program, '/');
    snprintf(path, sizeof path, "%.*sweft-peer-%s.so", slash ? (int)(slash + 1 - program) : 0,
             program, p->name);
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    void *entry = module ? dlsym(module, "make_spmv_contenders") : NULL;
    if (job_require(j, entry != NULL, "going on without %s: %s", p->name, entry ? "" : dlerror()))
        memcpy(&p->make, &entry, sizeof entry);
    p->looked_for = true;
}

static int add_peers(const bench *b, const product *p, contender *contenders) {
    job *j = b->job;
    spmv_problem problem = {p->csr, p->info, p->x, p->y, b->stream, j->info.threads};
    bool wide = p->csr.start_type != WEFT_I32 || p->csr.index_type != WEFT_I32;
    if (!job_require(j, !wide, "going on without peers, which take only 32-bit indices here"))
        return 0;
    int count = 0;
    for (peer *at = peers; at < peers + sizeof peers / sizeof *peers; at++) {
        if (at->on_gpu != (j->info.device == WEFT_DEVICE_CUDA) ||
            (at->on_ranks ? !j->uses_mpi : j->ranks > 1))
            continue;
        if (!at->looked_for)
            load_peer(j, at);
        if (at->make)
            count += at->make(&problem, contenders + count);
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

static bool measure(bench *b, const char *name, result *r) {
    spmv_case c = parse_case(name);
    job *j = b->job;
    product p = {0};
    contender contenders[MOST_CONTENDERS] = {{"weft", run_weft, NULL, &p}};
    bool ok = bench_measure_bandwidth(b) && product_load(j, &p, c.source, c.type) &&
              product_plan(j, &p, WEFT_MODE_AUTO, b->format) && product_make_vectors(j, &p, NULL);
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
