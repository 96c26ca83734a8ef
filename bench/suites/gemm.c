/* Suite gemm. C = A B^T, row-major and packed. Each call takes the next of several copies of B, so
 * that it comes from memory and not from the cache. */
#include "cases/dense_case.h"
#include "modules.h"
#include "suite.h"

#include <stdio.h>
#include <string.h>

/* The fixed plans that a case compares Weft's choice with. Each has tiles of 128 x 256 x 64. */
typedef struct variant {
    const char *name;
    weft_gemm_schedule schedule;
    weft_gemm_reduction reduction;
    weft_tile_order order;
    int claim;
} variant;

static const variant forced[] = {{"weft", .schedule = WEFT_SCHEDULE_STREAMK},
                                 {"tiles-same-kernel", .schedule = WEFT_SCHEDULE_TILES},
                                 {0}};

static const variant costs[] = {
    {"weft", WEFT_SCHEDULE_STREAMK, .reduction = WEFT_REDUCTION_LAST_ARRIVER},
    {"streamk-second-kernel", WEFT_SCHEDULE_STREAMK, .reduction = WEFT_REDUCTION_SECOND_KERNEL},
    {"streamk-barrier", WEFT_SCHEDULE_STREAMK, .reduction = WEFT_REDUCTION_BARRIER},
    {"streamk-atomic", WEFT_SCHEDULE_STREAMK, .reduction = WEFT_REDUCTION_ATOMIC},
    {"splitk", WEFT_SCHEDULE_SPLITK, .reduction = WEFT_REDUCTION_LAST_ARRIVER},
    {"tiles", .schedule = WEFT_SCHEDULE_TILES},
    {"tiles-row-major", WEFT_SCHEDULE_TILES, .order = WEFT_TILES_ROW_MAJOR},
    {"tiles-morton", WEFT_SCHEDULE_TILES, .order = WEFT_TILES_MORTON},
    {"queue-of-1", WEFT_SCHEDULE_QUEUE, .claim = 1},
    {"queue-of-4", WEFT_SCHEDULE_QUEUE, .claim = 4},
    {0}};

static const variant by_default[] = {{.name = "weft"}, {0}};

static void list_cases(job *j, case_list *list) {
    static const char *const on_cpu[] = {"1024x768x4096/f32", "1024x768x4096/f64",
                                         "16x11008x4096/f32", "64x64x65536/f64", NULL};
    static const char *const on_gpu[] = {"forced:2176x2048x8192/bf16",
                                         "forced:3072x3072x3072/bf16",
                                         "forced:1280x3584x4096/bf16",
                                         "1024x768x4096/bf16",
                                         "4096x4096x4096/bf16",
                                         "1024x50257x768/bf16",
                                         "4095x4097x4099/bf16",
                                         "4096x4096x4096/f64",
                                         "4096x4096x4096/f32",
                                         "512x512x512/bf16",
                                         "8192x8192x512/bf16",
                                         "300x2112x7168/bf16",
                                         "512x512x512/f64",
                                         "1000x1000x1000/f64",
                                         "2048x2048x2048/f32",
                                         "16x11008x4096/f32",
                                         "100000x32x32/f64",
                                         "1000000x8x8/f64",
                                         "16x16x1000000/f64",
                                         NULL};
    static const int tokens[11] = {1, 16, 64, 128, 200, 320, 512, 777, 1100, 2048, 4096};
    static const int weights[5][2] = {
        {10240, 2560}, {11008, 4096}, {14336, 4096}, {13824, 5120}, {28672, 8192}};
    bool has_gpu = j->info.device == WEFT_DEVICE_CUDA;
    add_cases(list, has_gpu ? on_gpu : on_cpu);
    for (int i = 0; has_gpu && i < 110; i++)
        snprintf(list->names[list->count++], sizeof *list->names, "llm:%dx%dx%d/bf16",
                 tokens[i / 10], weights[i % 10 / 2][i % 2], weights[i % 10 / 2][1 - i % 2]);
}

typedef struct runner {
    const gemm_problem *problem;
    weft_gemm *gemm;
    int turn;
} runner;

static bool run(void *state) {
    runner *r = state;
    const gemm_problem *p = r->problem;
    return weft_gemm_run(r->gemm, 1, p->a, next_copy_of_b(p, &r->turn), 0, p->c) == WEFT_OK;
}

static void destroy(void *state) {
    weft_gemm_destroy(&((runner *)state)->gemm);
}

/* Their count divides the calls of a graph, so that no copy follows itself. */
static bool copy_b(job *j, const dense_case *d, gemm_problem *p) {
    size_t bytes = (size_t)dense_bytes(&d->b);
    p->copy_bytes = (bytes + 255) / 256 * 256;
    for (p->copies = 2; p->copies < GRAPH_CALLS; p->copies++)
        if (GRAPH_CALLS % p->copies == 0 && p->copies * (int64_t)bytes >= 4 * j->info.cache_bytes)
            break;
    bool ok = job_check(j, weft_malloc(j->ctx, (size_t)p->copies * p->copy_bytes, &p->b));
    for (int turn = 0, i = 0; ok && i < p->copies; i++)
        ok = job_check(j, weft_copy(j->ctx, next_copy_of_b(p, &turn), d->device_b, bytes));
    return ok;
}

static bool plan(job *j, const dense_case *d, const variant *v, bool is_for_costs,
                 weft_gemm **gemm) {
    weft_gemm_problem problem = dense_problem(d);
    weft_gemm_options options = WEFT_GEMM_OPTIONS_INIT;
    if (v->schedule != WEFT_SCHEDULE_AUTO)
        options = (weft_gemm_options){sizeof options,
                                      v->schedule,
                                      v->reduction,
                                      v->order,
                                      is_for_costs ? 128 : WEFT_AUTO,
                                      128,
                                      256,
                                      64,
                                      WEFT_AUTO,
                                      v->claim ? v->claim : WEFT_AUTO,
                                      is_for_costs ? 1 : WEFT_AUTO,
                                      0};
    return job_check(j, weft_gemm_create(j->ctx, &problem, &options, gemm));
}

static int add_peer(job *j, const gemm_problem *p, contender *contenders) {
    static module modules[] = {{.name = "openblas"}, {.name = "cublaslt"}};
    gemm_peer_fn *make;
    find_entry(j, &modules[j->info.device == WEFT_DEVICE_CUDA], "make_gemm_contenders", &make);
    return make ? make(p, contenders) : 0;
}

static bool note_figures(job *j, const dense_case *d, const weft_gemm *gemm, result *r) {
    weft_gemm_info info = WEFT_GEMM_INFO_INIT;
    if (!job_check(j, weft_gemm_get_info(gemm, &info)))
        return false;
    r->size = 2 * d->c.rows * d->c.cols * d->a.cols;
    r->plan_bytes = info.workspace_bytes + info.repacked_bytes;
    snprintf(r->layout, sizeof r->layout, "%s", info.description);
    return true;
}

static bool race(bench *b, dense_case *d, const gemm_problem *p, const variant *variants,
                 result *r) {
    job *j = b->job;
    runner runners[MAX_CONTENDERS] = {{0}};
    contender contenders[MAX_CONTENDERS];
    int count = 0;
    bool ok = true;
    for (; ok && variants[count].name; count++) {
        double start = seconds_now();
        runners[count].problem = p;
        contenders[count] = (contender){variants[count].name, run, destroy, &runners[count]};
        ok = plan(j, d, &variants[count], variants == costs, &runners[count].gemm);
        r->plan_seconds = count == 0 ? seconds_now() - start : r->plan_seconds;
    }
    count += ok && variants == by_default ? add_peer(j, p, contenders + count) : 0;
    for (const contender *c = contenders; ok && c < contenders + count; c++)
        ok = dense_poison(j, d) && job_require(j, c->run(c->state), "%s failed", c->name) &&
             dense_check(j, d, c->name, &(double){0});
    ok = ok && bench_race(b, contenders, count, r) && note_figures(j, d, runners[0].gemm, r);
    destroy_contenders(contenders, count);
    return ok;
}

static bool measure(bench *b, const char *name, result *r) {
    const char *colon = strchr(name, ':');
    const variant *variants = strncmp(name, "forced:", 7) == 0  ? forced
                              : strncmp(name, "costs:", 6) == 0 ? costs
                                                                : by_default;
    int64_t sizes[3] = {0};
    const char *rest = parse_sizes(colon ? colon + 1 : name, sizes);
    int type = 0;
    while (rest && dense_type_names[type] &&
           (*rest != '/' || strcmp(rest + 1, dense_type_names[type]) != 0))
        type++;
    bool fits = rest && dense_type_names[type];
    for (int i = 0; i < 3; i++)
        fits = fits && sizes[i] >= 1 && sizes[i] <= 1 << 20;
    if (!job_require(b->job, fits, "%s is not MxNxK/PRECISION, with sizes from 1 to 2^20", name))
        return false;
    dense_case d = dense_shaped(sizes, dense_types[type], WEFT_ORDER_FORTRAN);
    gemm_problem p = {(int)sizes[0],       (int)sizes[1],
                      (int)sizes[2],       d.a.type,
                      .stream = b->stream, .threads = b->job->info.threads,
                      .time = bench_sample};
    bool ok = dense_place(b->job, &d) && copy_b(b->job, &d, &p);
    p.a = d.device_a;
    p.c = d.device_c;
    ok = ok && race(b, &d, &p, variants, r);
    r->fits_in_cache = p.copies * (int64_t)p.copy_bytes < b->job->info.cache_bytes;
    weft_free(b->job->ctx, p.b);
    dense_free(b->job, &d);
    return ok;
}

const suite gemm_suite = {"gemm", "flops", list_cases, on_one_rank, measure};
