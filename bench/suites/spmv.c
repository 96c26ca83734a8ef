/* Suite spmv: Weft's sparse matrix-vector product against those of its peers. */
#include "cases/vectors.h"
#include "modules.h"
#include "spmv_cases.h"

#include <stdio.h>
#include <string.h>

typedef struct peer {
    module module;
    bool on_gpu, on_ranks, takes_complex;
    bool is_spmm; /* a module remembers one entry, so each entry is a peer */
} peer;

static peer peers[] = {
    {{.name = "cusparse"}, .on_gpu = true, .takes_complex = true},
    {{.name = "cusparse"}, .on_gpu = true, .takes_complex = true, .is_spmm = true},
    {{.name = "mkl"}, .on_gpu = false},
    {{.name = "petsc"}, .on_ranks = true},
};

static int add_peers(const bench *b, const product *p, const vectors *v, contender *contenders) {
    job *j = b->job;
    spmv_problem problem = {p->csr,
                            p->info,
                            v ? v->x : p->x,
                            v ? v->y : p->y,
                            b->stream,
                            j->info.threads,
                            .vectors = v ? (int)v->host_x.cols : 1};
    bool suits = p->csr.start_type == WEFT_I32 && p->csr.index_type == WEFT_I32;
    if (!job_require(j, suits, "going on without peers, which take only 32-bit indices here"))
        return 0;
    int count = 0;
    for (peer *at = peers; at < peers + sizeof peers / sizeof *peers; at++) {
        if (at->on_gpu != (j->info.device == WEFT_DEVICE_CUDA) ||
            (at->on_ranks ? !j->uses_mpi : j->ranks > 1) || at->is_spmm != (v != NULL) ||
            (product_parts(p) == 2 && !at->takes_complex))
            continue;
        spmv_peer_fn *make;
        find_entry(j, &at->module, v ? "make_spmm_contenders" : "make_spmv_contenders", &make);
        count += make ? make(&problem, contenders + count) : 0;
    }
    return count;
}

static bool run_weft(void *state) {
    const product *p = state;
    return weft_matrix_multiply(p->matrix, 1, p->x, 0, p->y) == WEFT_OK;
}

/* The values of x do not change the time, so the caller's stands in for the ordered one. */
static bool run_weft_ordered(void *state) {
    const product *p = state;
    return weft_matrix_multiply_ordered(p->matrix, 1, p->x, 0, p->y) == WEFT_OK;
}

/* A reordered matrix is timed as a solver runs it, and as weft-lone in the caller's order. The
 * check of the latter covers both, since they run the same kernels. */
static int add_ordered(product *p, contender *contenders, int count) {
    if (!strstr(p->info.description, "reordered"))
        return count;
    contenders[count] = (contender){"weft-lone", run_weft, NULL, p};
    contenders[0].run = run_weft_ordered;
    return count + 1;
}

static void note_figures(const bench *b, const product *p, int count, result *r) {
    /* Only symmetric or repeated values can do with less than the values, x and y. */
    double least_bytes =
        (double)product_bytes(p, p->info.entries + count * (p->info.rows + p->info.cols));
    result_add(r, "floor", "", 1e6 * least_bytes / b->copy_bytes_per_second);
    if (b->job->info.device == WEFT_DEVICE_CPU)
        result_add(r, "weft", b->job->uses_mpi ? "-ranks" : "-threads", result_time(r, "weft"));
    note_product(b->job, p, r);
}

static bool run_weft_spmm(void *state) {
    return vectors_multiply(state) == WEFT_OK;
}

static bool check_several(job *j, const product *p, const vectors *v, const contender *who) {
    double error;
    return vectors_poison(j, p, v) &&
           job_require(j, who->run(who->state), "%s: %s failed", p->source, who->name) &&
           vectors_check(j, p, v, who->name, &error);
}

static bool measure_several(bench *b, const spmv_case *c, result *r) {
    job *j = b->job;
    product p = {0};
    vectors v = {0};
    contender contenders[MAX_CONTENDERS] = {{"weft", run_weft_spmm, NULL, &v}};
    bool ok = bench_measure_bandwidth(b) && prepare_product(b, c, &p) &&
              vectors_seed(j, &p, c->vectors, &v) && vectors_plan(j, &p, &v);
    int count = ok ? 1 + add_peers(b, &p, &v, contenders + 1) : 0;
    ok = ok && (count == 1 || vectors_keep_references(j, &p, &v));
    for (int i = 0; ok && i < count; i++)
        ok = check_several(j, &p, &v, &contenders[i]);
    ok = ok && bench_race(b, contenders, count, r);
    if (ok)
        note_figures(b, &p, c->vectors, r);
    destroy_contenders(contenders, count);
    vectors_free(j, &v);
    product_free(j, &p);
    return ok;
}

static bool measure(bench *b, const char *name, result *r) {
    spmv_case c = parse_case(name);
    if (c.vectors)
        return measure_several(b, &c, r);
    job *j = b->job;
    product p = {0};
    contender contenders[MAX_CONTENDERS] = {{"weft", run_weft, NULL, &p}};
    bool ok = bench_measure_bandwidth(b) && prepare_product(b, &c, &p);
    int count = ok ? 1 + add_peers(b, &p, NULL, contenders + 1) : 0;
    for (int i = 0; ok && i < count; i++)
        ok = check_product(j, &p, &contenders[i]);
    count = ok ? add_ordered(&p, contenders, count) : count;
    ok = ok && bench_race(b, contenders, count, r);
    if (ok)
        note_figures(b, &p, 1, r);
    destroy_contenders(contenders, count);
    product_free(j, &p);
    return ok;
}

static int ranks_of(const job *j, const char *name) {
    (void)j;
    return parse_case(name).ranks;
}

const suite spmv_suite = {"spmv", "entries", list_spmv_cases, ranks_of, measure};
