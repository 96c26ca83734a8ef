/* Suite exchange. Two ranks lie along the first dimension of a periodic domain. */
#include "peers/halo.h"
#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANKS = 2,
    MAX_PLANS = 3
};

typedef struct trial {
    job *job;
    halo_problem problem;
    int dims; /* of the halo, or 0 for one contiguous message */
    size_t cells;
    double *host;
    weft_exchange *plans[MAX_PLANS];
} trial;

static bool describe(trial *t, const char *name) {
    halo_problem *p = &t->problem;
    int cube = (int)number_in_case(name, "halo3d:", "", 1024),
        square = (int)number_in_case(name, "halo2d:", "", 32768);
    int count = (int)(number_in_case(name, "contiguous:", "MiB", 1024) * (1 << 17) +
                      number_in_case(name, "contiguous:", "KiB", 1 << 20) * (1 << 7));
    t->dims = cube ? 3 : square ? 2 : 0;
    for (int dim = 0; dim < 3; dim++)
        p->extent[dim] = dim >= 3 - t->dims ? cube + square + 2 : 1;
    for (int code = 0; t->dims && code < 27; code++)
        if (code != 13 && (cube || code / 9 == 1))
            add_message(p, 3 - t->dims, (int[]){code / 9 - 1, code / 3 % 3 - 1, code % 3 - 1});
    if (count) {
        p->extent[2] = 2 * count;
        p->messages[p->count++] = (halo_message){
            {{0, 0, 0}, {1, 1, count}}, {{0, 0, count}, {1, 1, count}}, !p->rank, !p->rank};
    }
    t->cells = (size_t)p->extent[0] * (size_t)p->extent[1] * (size_t)p->extent[2];
    return job_require(t->job, p->count > 0,
                       "'%s' is not halo3d:S, halo2d:S, contiguous:NMiB or contiguous:NKiB", name);
}

/* The global number of the cell that `at` is, or is a ghost of. */
static double expected_at(const trial *t, size_t at, bool *is_ghost) {
    const halo_problem *p = &t->problem;
    *is_ghost = t->dims == 0 && at >= t->cells / 2;
    if (t->dims == 0)
        return (double)((*is_ghost ? at - t->cells / 2 : at) * RANKS +
                        (size_t)(*is_ghost ? !p->rank : p->rank));
    double global = 0;
    for (int dim = 2; dim >= 3 - t->dims; at /= (size_t)p->extent[dim--]) {
        int own = p->extent[dim] - 2, place = (int)(at % (size_t)p->extent[dim]) - 1;
        bool split = dim == 3 - t->dims;
        int total = split ? RANKS * own : own;
        *is_ghost |= place < 0 || place == own;
        global = global * total + (place + (split ? p->rank * own : 0) + total) % total;
    }
    return global;
}

static bool check(const trial *t, const contender *c) {
    job *j = t->job;
    size_t bytes = t->cells * sizeof(double), wrong = 0;
    bool is_ghost;
    for (size_t at = 0; at < t->cells; at++) {
        double value = expected_at(t, at, &is_ghost);
        t->host[at] = is_ghost ? -1 : value;
    }
    if (!job_check(j, weft_copy(j->ctx, t->problem.array, t->host, bytes)) ||
        !job_require(j, c->run(c->state), "%s failed", c->name) ||
        !job_check(j, weft_copy(j->ctx, t->host, t->problem.array, bytes)))
        return false;
    for (size_t at = 0; at < t->cells; at++)
        wrong += t->host[at] != expected_at(t, at, &is_ghost);
    return job_require(j, wrong == 0, "%s left %zu cells wrong", c->name, wrong);
}

static weft_status make_plan(const trial *t, weft_transport transport, weft_exchange **plan) {
    const halo_problem *p = &t->problem;
    weft_exchange_options options = WEFT_EXCHANGE_OPTIONS_INIT;
    weft_halo halo = {sizeof halo, t->dims, {RANKS, 1, 1}, {1, 1, 1}, 1, {1, 1, 1}};
    weft_view view = WEFT_VIEW_INIT;
    int64_t extent[] = {p->extent[0], p->extent[1], t->dims ? p->extent[2] : p->extent[2] / 2};
    int dims = t->dims ? t->dims : 1;
    options.transport = transport;
    weft_view_dense(p->array, WEFT_F64, WEFT_ORDER_C, dims, extent + 3 - dims, &view);
    if (t->dims)
        return weft_exchange_create_halo(t->job->ctx, &halo, &view, 1, &options, plan);
    weft_status status = weft_exchange_create(t->job->ctx, &options, plan);
    if (status != WEFT_OK)
        return status;
    weft_exchange_add_send(*plan, &view, !p->rank, 0, NULL);
    view.offset = extent[2];
    weft_exchange_add_receive(*plan, &view, !p->rank, 0, NULL);
    return weft_exchange_commit(*plan);
}

static bool run_weft(void *plan) {
    return weft_exchange_run(plan) == WEFT_OK;
}

/* The default plan, and on a GPU one for each transport that would serve between hosts. */
static int add_plans(trial *t, contender *contenders, result *r) {
    static const char *const names[MAX_PLANS] = {"weft", "weft-staged", "weft-device"};
    job *j = t->job;
    int count = j->info.device == WEFT_DEVICE_CPU        ? 1
                : strcmp(j->info.mpi_gpu_support, "yes") ? 2
                                                         : 3;
    for (int i = 0; i < count; i++) {
        double start = seconds_now();
        if (!job_check(j, make_plan(t, (weft_transport)i, &t->plans[i])))
            return 0;
        r->plan_seconds = i == 0 ? job_most(j, seconds_now() - start) : r->plan_seconds;
        contenders[i] = (contender){names[i], run_weft, NULL, t->plans[i]};
    }
    weft_exchange_info info = WEFT_EXCHANGE_INFO_INIT;
    weft_exchange_get_info(t->plans[0], &info);
    r->size = info.sent_bytes;
    r->plan_bytes = info.buffer_bytes + info.table_bytes;
    r->fits_in_cache = (int64_t)(RANKS * t->cells * sizeof(double)) < j->info.cache_bytes;
    snprintf(r->layout, sizeof r->layout, "%s", info.description);
    return count;
}

static int add_peers(const trial *t, contender *contenders) {
#ifdef WEFT_WITH_CUDA
    if (t->job->info.device == WEFT_DEVICE_CUDA)
        return make_cuda_halo_contenders(&t->problem, contenders);
#endif
    return make_cpu_halo_contenders(&t->problem, contenders);
}

static bool race(const bench *b, trial *t, result *r) {
    contender contenders[MAX_CONTENDERS];
    int plans = add_plans(t, contenders, r),
        count = plans ? plans + add_peers(t, contenders + plans) : 0;
    bool ok = plans && job_require(t->job, count > plans, "the peers have no memory");
    for (int i = 0; ok && i < count; i++)
        ok = check(t, &contenders[i]);
    ok = ok && bench_race(b, contenders, count, r);
    destroy_contenders(contenders, count);
    return ok;
}

static bool measure(bench *b, const char *name, result *r) {
    job *j = b->job;
    trial t = {j, .problem = {.rank = j->rank, .stream = b->stream}};
    if (!describe(&t, name))
        return false;
    t.host = malloc(t.cells * sizeof(double));
    bool ok =
        job_require(j, t.host != NULL, "%s does not fit in memory", name) && t.host &&
        job_check(j, weft_malloc(j->ctx, t.cells * sizeof(double), (void **)&t.problem.array)) &&
        race(b, &t, r);
    for (int i = 0; i < MAX_PLANS; i++)
        weft_exchange_destroy(&t.plans[i]);
    weft_free(j->ctx, t.problem.array);
    free(t.host);
    return ok;
}

static void list_cases(job *j, case_list *list) {
    static const char *const on_cpu[] = {"halo3d:32", "halo3d:256", "halo2d:256", "halo2d:4096",
                                         NULL};
    static const char *const on_gpu[] = {"halo3d:32", "halo3d:256", "contiguous:8MiB", NULL};
    add_cases(list, j->info.device == WEFT_DEVICE_CPU ? on_cpu : on_gpu);
}

static int ranks_of(const job *j, const char *name) {
    (void)j, (void)name;
    return RANKS;
}

const suite exchange_suite = {"exchange", "sent_bytes", list_cases, ranks_of, measure};
