/* Reductions and updates in a graph, against sums in long double. */
#include "support/graphs.h"

#include "core/view.h"

#include <math.h>

typedef struct operand {
    weft_view view;
    void *host; /* the whole array, as it began */
    size_t bytes;
} operand;

/* A box within a larger array, in either order and perhaps backwards. */
static operand random_operand(weft_context *ctx, weft_type type, int dims, const int64_t *extent,
                              dice *d) {
    int64_t whole[3], first[3], count = 1;
    for (int dim = 0; dim < dims; dim++) {
        first[dim] = roll(d, 3) / 2;
        count *= whole[dim] = extent[dim] + 2 * first[dim];
    }
    operand o = {WEFT_VIEW_INIT, scratch(count, 8), (size_t)count * weft_type_bytes(type)};
    for (int64_t i = 0; i < count; i++)
        weft_set_real(o.host, type, i, roll_real(d) + 0.25 * ctx->rank);
    EXPECT_OK(weft_view_dense(on_device(ctx, o.host, o.bytes), type, (weft_order)roll(d, 2), dims,
                              whole, &o.view));
    EXPECT_OK(weft_view_part(&o.view, first, extent, &o.view));
    if (dims > 0 && extent[0] > 0 && roll(d, 4) == 0) {
        o.view.offset += (extent[0] - 1) * o.view.stride[0];
        o.view.stride[0] *= -1;
    }
    return o;
}

static int64_t position_of(const weft_view *v, int64_t number) {
    int64_t at = v->offset;
    for (int dim = 0; dim < v->dims; number /= v->extent[dim++])
        at += number % v->extent[dim] * v->stride[dim];
    return at;
}

static double element_of(const operand *o, int64_t number) {
    return weft_real_at(o->host, o->view.type, position_of(&o->view, number));
}

static double *new_scalar(weft_graph *graph, double value) {
    double *scalar;
    EXPECT_OK(weft_graph_add_scalar(graph, value, &scalar));
    return scalar;
}

static double value_of(weft_graph *graph, const double *scalar) {
    double value;
    EXPECT_OK(weft_graph_get_scalar(graph, scalar, &value));
    return value;
}

enum {
    SUM,
    DOT,
    SQUARES,
    SIZES,
    LEAST,
    GREATEST,
    LARGEST,
    KINDS
};

static void reduce_all_ways(weft_context *ctx, const weft_view *x, const weft_view *y,
                            double *got) {
    weft_graph *graph = new_graph(ctx);
    double *s[KINDS];
    for (int kind = 0; kind < KINDS; kind++)
        s[kind] = new_scalar(graph, -7);
    EXPECT_OK(weft_graph_add_reduction(graph, NULL, x, WEFT_SUM, s[SUM], NULL));
    EXPECT_OK(weft_graph_add_dot(graph, NULL, x, y, s[DOT], NULL));
    EXPECT_OK(weft_graph_add_norm(graph, NULL, x, WEFT_NORM_2, s[SQUARES], NULL));
    EXPECT_OK(weft_graph_add_norm(graph, NULL, x, WEFT_NORM_1, s[SIZES], NULL));
    EXPECT_OK(weft_graph_add_reduction(graph, NULL, x, WEFT_MIN, s[LEAST], NULL));
    EXPECT_OK(weft_graph_add_reduction(graph, NULL, x, WEFT_MAX, s[GREATEST], NULL));
    EXPECT_OK(weft_graph_add_norm(graph, NULL, x, WEFT_NORM_MAX, s[LARGEST], NULL));
    build_graph(graph, NULL);
    EXPECT_OK(weft_graph_run(graph, 3));
    for (int kind = 0; kind < KINDS; kind++)
        got[kind] = value_of(graph, s[kind]);
    weft_graph_destroy(&graph);
}

static void expect_reductions(weft_context *ctx, const operand *x, const operand *y) {
    long double sums[SIZES + 1] = {0};
    double expected[KINDS] = {[LEAST] = INFINITY, [GREATEST] = -INFINITY}, got[KINDS];
    for (int64_t n = 0; n < weft_view_points(&x->view, 0); n++) {
        double value = element_of(x, n);
        long double terms[] = {value, (long double)value * element_of(y, n),
                               (long double)value * value, fabs(value)};
        for (int kind = SUM; kind <= SIZES; kind++)
            expected[kind] = (double)(sums[kind] += terms[kind]);
        expected[LEAST] = fmin(expected[LEAST], value);
        expected[GREATEST] = fmax(expected[GREATEST], value);
        expected[LARGEST] = fmax(expected[LARGEST], fabs(value));
    }
    EXPECT_OK(weft_reduce_reals(ctx, expected, SIZES + 1, WEFT_SUM));
    EXPECT_OK(weft_reduce_reals(ctx, expected + LEAST, 1, WEFT_MIN));
    EXPECT_OK(weft_reduce_reals(ctx, expected + GREATEST, 2, WEFT_MAX));
    expected[SQUARES] = sqrt(expected[SQUARES]);
    reduce_all_ways(ctx, &x->view, &y->view, got);
    for (int kind = 0; kind < KINDS; kind++)
        EXPECT(kind > SIZES ? got[kind] == expected[kind]
                            : fabs(got[kind] - expected[kind]) <= 1e-13 * expected[SIZES]);
}

static void expect_update(weft_context *ctx, const operand *x, const operand *y, const operand *w,
                          int form) {
    weft_graph *graph = new_graph(ctx);
    weft_factor a = {sizeof a, 3, new_scalar(graph, 2), new_scalar(graph, -4)},
                b = {sizeof b, 2, NULL, NULL};
    EXPECT_OK(form == 3
                  ? weft_graph_add_hadamard(graph, NULL, &a, &x->view, &y->view, &w->view, NULL)
                  : weft_graph_add_update(graph, NULL, &a, form == 1 ? NULL : &x->view, &b,
                                          form == 2 ? NULL : &y->view, &w->view, NULL));
    build_graph(graph, NULL);
    EXPECT_OK(weft_graph_run(graph, 1));
    void *expected = memcpy(scratch(1, w->bytes + 1), w->host, w->bytes);
    for (int64_t n = 0; n < weft_view_points(&w->view, 0); n++) {
        double first = -1.5 * (form == 1 ? 1 : element_of(x, n)), second = element_of(y, n);
        weft_set_real(expected, w->view.type, position_of(&w->view, n),
                      form == 3   ? first * second
                      : form == 2 ? first
                                  : first + 2 * second);
    }
    EXPECT(memcmp(from_device(ctx, w->view.array, w->bytes), expected, w->bytes) == 0);
    weft_graph_destroy(&graph);
}

/* The first shapes need a second fold, and more tiles than there are teams. */
static void any_strides_give_the_right_numbers(weft_context *ctx) {
    static const int64_t large[][3] = {{300, 1, 70}, {95, 95, 3}, {1, 1, 70001}};
    for (int seed = 0; seed < 24; seed++) {
        dice d = {(uint64_t)seed};
        weft_type type = seed % 2 ? WEFT_F32 : WEFT_F64;
        int dims = seed < LENGTH(large) ? 3 : (int)roll(&d, 4);
        int64_t extent[3];
        describe_case("seed %d", seed);
        for (int dim = 0; dim < 3; dim++)
            extent[dim] =
                seed < LENGTH(large) ? large[seed][dim] : roll(&d, 12) * (ctx->rank % 3 != 1);
        operand x = random_operand(ctx, type, dims, extent, &d),
                y = random_operand(ctx, type, dims, extent, &d),
                w = seed % 3 ? random_operand(ctx, type, dims, extent, &d) : y;
        expect_reductions(ctx, &x, &y);
        expect_update(ctx, &x, &y, &w, seed / 2 % 4);
        release_scratch(ctx);
    }
}

static weft_view pair_of(weft_context *ctx, double first, double second) {
    weft_view view = WEFT_VIEW_INIT;
    EXPECT_OK(weft_view_dense(on_device(ctx, (double[]){first, second}, 16), WEFT_F64, WEFT_ORDER_C,
                              1, (int64_t[]){2}, &view));
    return view;
}

static void a_norm_neither_overflows_nor_underflows(weft_context *ctx) {
    const double scales[] = {1e300, 1e-300, 0x1p480 / 3.5, 0x1p-480 / 3.5};
    for (int i = 0; i < LENGTH(scales); i++) {
        weft_view x = pair_of(ctx, 3 * scales[i], -4 * scales[i]);
        double got[KINDS];
        reduce_all_ways(ctx, &x, &x, got);
        EXPECT(fabs(got[SQUARES] / scales[i] - 5 * sqrt(ctx->ranks)) < 1e-14);
    }
}

static void a_nan_of_one_rank_is_kept(weft_context *ctx) {
    weft_view x = pair_of(ctx, ctx->rank == ctx->ranks / 2 ? NAN : 1, 1e300);
    double got[KINDS];
    reduce_all_ways(ctx, &x, &x, got);
    for (int kind = 0; kind < KINDS; kind++)
        EXPECT(isnan(got[kind]));
}

/* The speed doubles in each step, so the time step is first capped and then halves. */
static void a_cfl_step_needs_no_host(weft_context *ctx) {
    weft_graph *graph = new_graph(ctx);
    weft_view u = pair_of(ctx, 0.5, ctx->rank == 0 ? -1 : 0);
    double *speed = new_scalar(graph, 0), *dt = new_scalar(graph, 0), *time = new_scalar(graph, 0);
    weft_view clock = WEFT_SCALAR_VIEW(time);
    weft_factor cfl = {sizeof cfl, 1, NULL, speed}, step = {sizeof step, 1, dt, NULL},
                two = {sizeof two, 2, NULL, NULL};
    EXPECT_OK(weft_graph_add_norm(graph, "speed", &u, WEFT_NORM_MAX, speed, NULL));
    EXPECT_OK(weft_graph_add_assignment(graph, "dt", &cfl, 0, 0.25, dt, NULL));
    EXPECT_OK(weft_graph_add_update(graph, "clock", &step, NULL, NULL, &clock, &clock, NULL));
    EXPECT_OK(weft_graph_add_update(graph, "growth", &two, &u, NULL, NULL, &u, NULL));
    build_graph(graph, NULL);
    EXPECT_OK(weft_graph_run(graph, 5));
    EXPECT(value_of(graph, time) == 0.75 + 0.125 + 0.0625);
    if (weft_is_gpu(&ctx->device) && ctx->ranks == 1)
        EXPECT(graph_info(graph).stretches == 1 && graph_info(graph).captured == 1);
    weft_graph_destroy(&graph);
}

static void views_that_do_not_suit_are_refused(weft_context *ctx) {
    weft_view x = pair_of(ctx, 1, 2), backwards = x, one = x, whole = x;
    weft_graph *graph = new_graph(ctx);
    backwards.offset = 1;
    backwards.stride[0] = -1;
    one.extent[0] = 1;
    whole.type = WEFT_I64;
    weft_factor inside = {sizeof inside, 1, x.array, NULL};
    EXPECT_ERROR(weft_graph_add_update(graph, "u", NULL, &backwards, NULL, NULL, &x, NULL),
                 WEFT_ERR_ARGUMENT, "u: w overlaps x");
    EXPECT_ERROR(weft_graph_add_update(graph, "u", &inside, NULL, NULL, NULL, &x, NULL),
                 WEFT_ERR_ARGUMENT, "lies within w");
    EXPECT_ERROR(weft_graph_add_dot(graph, "d", &x, &one, x.array, NULL), WEFT_ERR_ARGUMENT,
                 "y has another type or other extents");
    EXPECT_ERROR(weft_graph_add_norm(graph, "n", &whole, WEFT_NORM_2, x.array, NULL),
                 WEFT_ERR_ARGUMENT, "f64 or f32");
    EXPECT_ERROR(weft_graph_add_norm(graph, "n", &x, WEFT_NORM_2, NULL, NULL), WEFT_ERR_ARGUMENT,
                 "a scalar is null");
    EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT, "w overlaps x");
    weft_graph_destroy(&graph);
}

static void ranks_that_reduce_differently_fail_the_build(weft_context *ctx) {
    for (int lacks = 0; lacks < 2 && ctx->ranks > 1; lacks++) {
        weft_view x = pair_of(ctx, 1, 2);
        weft_graph *graph = new_graph(ctx);
        if (!lacks || ctx->rank == 0)
            EXPECT_OK(weft_graph_add_reduction(graph, "total", &x,
                                               ctx->rank == 1 ? WEFT_MAX : WEFT_SUM,
                                               new_scalar(graph, 0), NULL));
        EXPECT_ERROR(weft_graph_build(graph, NULL), WEFT_ERR_ARGUMENT,
                     lacks ? "how many" : "total: rank 0 has");
        weft_graph_destroy(&graph);
    }
}

SUITE(graph_vectors) = {TEST(any_strides_give_the_right_numbers),
                        TEST(a_norm_neither_overflows_nor_underflows),
                        TEST(a_nan_of_one_rank_is_kept),
                        TEST(a_cfl_step_needs_no_host),
                        TEST(views_that_do_not_suit_are_refused),
                        TEST(ranks_that_reduce_differently_fail_the_build),
                        {0}};
