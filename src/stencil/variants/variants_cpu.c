/* The selectable variants on the CPU. A vector of levels stands for a GPU thread's one level, and
 * prefetches stand for its asynchronous copies. */
#include "device/cpu/lanes.h"

#include "core/numbers.h"
#include "device/cpu/cpu.h"

#define UNROLL _Pragma("GCC unroll 54")
#include "stencil/variants/variants_math.h"

enum {
    MAX_TILE = 1024
};

/* Some levels, in a field whose levels may be known to be contiguous. */
typedef struct span {
    uint32_t level;
    int count;
    bool is_contiguous;
} span;

INLINE void compute_edges(const weft_variant_args *p, weft_scheme scheme, const site *s, span at,
                          lanes y[6]) {
    lanes x[MAX_VALUES];
    UNROLL for (int read = 0; read < weft_scheme_reads(scheme); read++) {
        const real *from = address_of_read(p, scheme, s, read, 0);
        size_t stride = at.is_contiguous ? 1 : stride_of_read(p, scheme, read);
        x[read] = at.is_contiguous ? load_lanes(from + at.level, 1, WIDTH)
                                   : load_any_lanes(from + at.level * stride, stride, at.count);
    }
    evaluate_edges(scheme, s, x, y);
}

INLINE void write_results(const weft_variant_args *p, weft_scheme scheme, const site *s, span at,
                          const lanes y[6]) {
    bool on_edges = scheme == WEFT_EDGE_NABLA4;
    size_t stride = at.is_contiguous ? 1 : p->t.shape.nproma[on_edges ? WEFT_EDGES : WEFT_VERTICES];
    lanes out[2] = {y[0]};
    if (!on_edges)
        interpolate(s, y, out);
    for (int o = 0; o < (on_edges ? 1 : 2); o++)
        store_lanes((real *)p->out[o] + s->target + at.level * stride, stride, at.count, out[o]);
}

INLINE void compute(const weft_variant_args *p, weft_scheme scheme, const site *s, span at) {
    lanes y[6];
    compute_edges(p, scheme, s, at, y);
    write_results(p, scheme, s, at, y);
}

INLINE void prefetch(const weft_variant_args *p, weft_scheme scheme, const site *s,
                     uint32_t level) {
    for (int read = 0; level < p->t.shape.levels && read < weft_scheme_reads(scheme); read++)
        __builtin_prefetch(address_of_read(p, scheme, s, read, level));
}

static uint32_t end_of_levels(const weft_variant_args *p, uint32_t level) {
    return (uint32_t)weft_min(p->t.shape.levels, level + weft_round_up(p->launch.levels, WIDTH));
}

INLINE void run_rows(const weft_variant_args *p, weft_scheme scheme, int64_t task) {
    const uint32_t *nproma = p->t.shape.nproma;
    bool is_contiguous = nproma[WEFT_VERTICES] == 1 && nproma[WEFT_EDGES] == 1;
    int64_t end_row = weft_min(p->rows.count, (task + 1) * p->launch.block);
    for (uint32_t first = 0, end; first < p->t.shape.levels; first = end) {
        end = end_of_levels(p, first);
        for (int64_t row = task * p->launch.block; row < end_row; row++) {
            site s;
            prepare_site(&p->t, scheme, p->variant.is_structured, point_of_row(p, row), &s);
            for (uint32_t level = first; level < end; level += WIDTH) {
                if (p->variant.loop == WEFT_PIPELINE)
                    prefetch(p, scheme, &s, level + 2 * LINE);
                if (is_contiguous && level + WIDTH <= end)
                    compute(p, scheme, &s, (span){level, WIDTH, true});
                else
                    compute(p, scheme, &s, (span){level, (int)weft_min(WIDTH, end - level), false});
            }
        }
    }
}

#define DEFINE_TASK(name, scheme)                                                                  \
    static void name(const void *args, int64_t task) {                                             \
        const weft_variant_args own =                                                              \
            *(const weft_variant_args *)args; /* which no store can alias */                       \
        run_rows(&own, scheme, task);                                                              \
    }

DEFINE_TASK(run_nabla4, WEFT_EDGE_NABLA4)
DEFINE_TASK(run_interpolation, WEFT_VERTEX_INTERPOLATION)
DEFINE_TASK(run_inlined, WEFT_INLINED)
DEFINE_TASK(run_ring, WEFT_RING)

/* Emulates a GPU's block, in an order in which each thread finds its neighbours' edges done. */
static void run_tile_levels(const weft_variant_args *p, int32_t tile, span at) {
    lanes cache[MAX_TILE][3];
    for (int thread = 0; thread < p->launch.block; thread++) {
        tile_thread own = thread_in_tile(p, tile, thread);
        site s;
        lanes y[6];
        if (own.vertex < 0)
            continue;
        prepare_site(&p->t, WEFT_CACHED, true, own.vertex, &s);
        if (p->variant.loop == WEFT_PIPELINE)
            prefetch(p, WEFT_CACHED, &s, at.level + LINE);
        compute_edges(p, WEFT_CACHED, &s, at, y);
        memcpy(cache[thread], y, sizeof *cache);
        if (!own.writes)
            continue;
        for (int j = 3; j < 6; j++)
            y[j] = cache[owner_in_tile(thread, j)][j - 3];
        write_results(p, WEFT_CACHED, &s, at, y);
    }
}

static void run_tile(const void *args, int64_t tile) {
    const weft_variant_args *p = args;
    for (uint32_t level = 0; level < p->t.shape.levels; level += WIDTH)
        run_tile_levels(p, (int32_t)tile,
                        (span){level, (int)weft_min(WIDTH, p->t.shape.levels - level), false});
}

weft_status WEFT_VARIANT(weft_variant_kernel)(const weft_stream *stream,
                                              const weft_variant_args *args) {
    static weft_task_fn *const tasks[] = {run_nabla4, run_interpolation, run_inlined, run_ring,
                                          run_tile};
    weft_cpu_run_long(stream,
                      args->variant.scheme == WEFT_CACHED
                          ? tile_lattice(args).count
                          : weft_ceil_div(args->rows.count, args->launch.block),
                      tasks[args->variant.scheme], args);
    return WEFT_OK;
}
