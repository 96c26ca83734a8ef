/* Suite plan: from a CSR in the device's memory to the end of the first product, against 100 of
 * cuSPARSE's products. */
#include "cases/product.h"
#include "modules.h"
#include "spmv_cases.h"

#include <string.h>

enum {
    PEER_PRODUCTS = 100
};

static void list_cases(job *j, case_list *list) {
    static const char *const on_gpu[] = {"grid7:256/f64",          "mesh:poisson-4m/f64",
                                         "mesh:elasticity-3m/f64", "mesh:poisson-4m-shuffled/f64",
                                         "rmat:22:16/f64",         NULL};
    static const char *const on_cpu[] = {"grid7:160/f64", "mesh:poisson-1m/f64",
                                         "mesh:elasticity-750k/f64", NULL};
    add_cases(list, j->info.device == WEFT_DEVICE_CUDA ? on_gpu : on_cpu);
}

/* Replaces the product's plan. */
static bool time_planning(const bench *b, const weft_csr *csr, product *p, result *r) {
    job *j = b->job;
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.format = b->format;
    weft_matrix_destroy(&p->planned);
    if (!product_poison(j, p))
        return false;
    double start = seconds_now(), error;
    weft_status status = weft_matrix_from_csr(j->ctx, csr, &options, &p->planned);
    p->matrix = p->planned;
    p->plan_seconds = seconds_now() - start;
    if (status == WEFT_OK)
        status = weft_matrix_multiply(p->matrix, 1, p->x, 0, p->y);
    if (status == WEFT_OK)
        status = weft_context_wait(j->ctx);
    result_add(r, "weft", "", 1e6 * (seconds_now() - start));
    return job_check(j, status) && job_check(j, weft_matrix_get_info(p->matrix, &p->info)) &&
           product_check(j, p, "weft", &error);
}

/* The first plan from the device may also load kernels and grow pools, so it stands apart. */
static bool time_weft(const bench *b, product *p, result *r) {
    weft_csr csr;
    result first = {0};
    bool ok = upload_csr(b->job, p, &csr) && time_planning(b, &csr, p, &first) &&
              time_planning(b, &csr, p, r);
    if (ok)
        result_add(r, "weft", "-first", result_time(&first, "weft"));
    free_uploaded_csr(b->job, &csr);
    return ok;
}

static bool run_many(void *state) {
    const contender *one = state;
    bool ok = true;
    for (int i = 0; ok && i < PEER_PRODUCTS; i++)
        ok = one->run(one->state);
    return ok;
}

static bool time_cusparse(const bench *b, const product *p, result *r) {
    static module cusparse = {.name = "cusparse"};
    job *j = b->job;
    if (j->info.device != WEFT_DEVICE_CUDA || p->csr.start_type != WEFT_I32 ||
        p->csr.index_type != WEFT_I32 || product_parts(p) != 1)
        return true;
    spmv_problem problem = {.csr = p->csr,
                            .split = p->info,
                            .x = p->x,
                            .y = p->y,
                            .stream = b->stream,
                            .threads = j->info.threads,
                            .only = "cusparse-alg1"};
    contender made[MAX_CONTENDERS];
    spmv_peer_fn *make;
    find_entry(j, &cusparse, "make_spmv_contenders", &make);
    int count = make ? make(&problem, made) : 0;
    bool ok = true;
    for (contender *one = made; one < made + count; one++) {
        contender many = {"cusparse-100", run_many, NULL, one};
        if (strcmp(one->name, problem.only) == 0)
            ok = check_product(j, p, &many) && bench_race_calls(b, &many, 1, r);
    }
    destroy_contenders(made, count);
    return ok;
}

static bool measure(bench *b, const char *name, result *r) {
    spmv_case c = parse_case(name);
    product p = {0};
    bool ok = prepare_product(b, &c, &p) && time_weft(b, &p, r) && time_cusparse(b, &p, r);
    if (ok)
        note_product(b->job, &p, r);
    product_free(b->job, &p);
    return ok;
}

const suite plan_suite = {"plan", "entries", list_cases, on_one_rank, measure};
