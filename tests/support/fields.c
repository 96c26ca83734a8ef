/* Random views of arrays, and their reference values. */
#include "support/fields.h"

#include "core/random.h"
#include "support/fake_gpu.h"

enum {
    GUARDS = 3
};

shape random_shape(dice *d, bool may_be_opaque) {
    shape s = {(weft_type)roll(d, WEFT_BYTES + may_be_opaque),
               .dims = (int)roll(d, WEFT_MOST_DIMS + 1)};
    s.element_bytes = s.type == WEFT_BYTES ? 1 + roll(d, 24) : (int64_t)weft_type_bytes(s.type);
    static const int longest[] = {0, 3000, 60, 14, 7, 4, 3};
    for (int dim = 0; dim < s.dims; dim++)
        s.extent[dim] = roll(d, 60) ? 1 + roll(d, longest[s.dims]) : 0;
    return s;
}

shape line_shape(weft_type type, int64_t count) {
    return (shape){type, (int64_t)weft_type_bytes(type), 1, {count}};
}

static int nth_fastest(const weft_view *view, int nth) {
    return view->order == WEFT_ORDER_FORTRAN ? nth : view->dims - 1 - nth;
}

/* Element `number` of those that the dimensions in `dims` span. */
static int64_t offset_in(const weft_view *view, uint64_t dims, int64_t number) {
    int64_t offset = 0;
    for (int nth = 0; nth < view->dims; nth++) {
        int dim = nth_fastest(view, nth);
        if (dims & WEFT_DIM(dim) && view->extent[dim] > 0) {
            offset += number % view->extent[dim] * view->stride[dim];
            number /= view->extent[dim];
        }
    }
    return offset;
}

static void list_offsets(field *f, const int64_t *points) {
    uint64_t whole = points ? f->list.whole_dims : ~UINT64_C(0);
    f->offsets = scratch(f->count, sizeof *f->offsets);
    f->values = scratch(f->elements, sizeof *f->values);
    for (int64_t i = 0; i < f->count; i++) {
        int64_t each = points ? f->count / f->list.count : f->count;
        f->offsets[i] = f->view.offset + offset_in(&f->view, whole, i % each) +
                        (points ? offset_in(&f->view, ~whole, points[i / each]) : 0);
    }
}

static field *new_field(shape s, weft_order order) {
    field *f = scratch(1, sizeof *f);
    f->view = (weft_view){sizeof f->view, .element_bytes = s.element_bytes, .type = s.type,
                          .order = order, .dims = s.dims};
    memcpy(f->view.extent, s.extent, sizeof s.extent);
    f->count = 1;
    for (int dim = 0; dim < s.dims; dim++)
        f->count *= s.extent[dim];
    return f;
}

/* With dice, a dimension may be padded, spread out or run backwards. */
static void lay_out(field *f, dice *d) {
    weft_view *view = &f->view;
    weft_view memory = *view;
    memory.order = d && !roll(d, 5) ? !view->order : view->order;
    int64_t span = 1;
    view->offset = GUARDS;
    for (int nth = 0; nth < view->dims; nth++) {
        int dim = nth_fastest(&memory, nth);
        int64_t step = d && !roll(d, 6) ? 2 : 1, extent = weft_max(1, view->extent[dim]);
        bool backwards = d && !roll(d, 6);
        view->stride[dim] = span * step * (backwards ? -1 : 1);
        view->offset += backwards ? (extent - 1) * span * step : 0;
        span *= extent * step + (d && !roll(d, 3));
    }
    f->elements = span + GUARDS + GUARDS;
}

field *dense_field(shape s, weft_order order) {
    field *f = new_field(s, order);
    lay_out(f, NULL);
    list_offsets(f, NULL);
    return f;
}

static int64_t *choose_points(dice *d, int64_t count, int64_t among, bool may_repeat) {
    int64_t *points = scratch(among, sizeof *points);
    bool shuffled = roll(d, 4);
    for (int64_t i = 0; i < among; i++) {
        int64_t other = shuffled ? roll(d, i + 1) : i;
        points[i] = points[other];
        points[other] = i;
    }
    for (int64_t i = 0; may_repeat && shuffled && i < count; i++)
        points[i] = roll(d, among);
    return points;
}

static void *as_indices(const field *f, const int64_t *points, int64_t divisor, int64_t modulus) {
    void *indices = scratch(f->list.count, 8);
    for (int64_t i = 0; i < f->list.count; i++)
        weft_set_index(indices, f->list.index_type, i,
                       points[i] / divisor % modulus + f->list.base);
    return indices;
}

/* One dimension becomes an index list. Its points may spread over a second, as blocks do. */
static const int64_t *pick_points(field *f, dice *d, bool may_repeat) {
    weft_view *view = &f->view;
    int picked = (int)roll(d, view->dims);
    int64_t count = view->extent[picked], among = view->extent[picked] = count + 1 + roll(d, 3);
    f->list = (weft_index_list){
        sizeof f->list, count, .index_type = roll(d, 2) ? WEFT_I32 : WEFT_I64,
        .base = (int)roll(d, 2), .whole_dims = WEFT_DIM(view->dims) - 1 - WEFT_DIM(picked)};
    int64_t fastest = among;
    if (view->dims < WEFT_MOST_DIMS && roll(d, 2)) {
        among *= view->extent[view->dims++] = 2;
        fastest = view->order == WEFT_ORDER_FORTRAN ? fastest : 2;
        /* Such a list from 1 can pass for a mistaken whole_dims, which a plan refuses. */
        f->list.base &= view->order != WEFT_ORDER_FORTRAN || f->list.whole_dims != WEFT_DIM(0);
    }
    const int64_t *points = choose_points(d, count, among, may_repeat);
    bool in_blocks = roll(d, 2) && (view->order == WEFT_ORDER_C || !f->list.base || picked == 0);
    f->list.indices = as_indices(f, points, 1, in_blocks ? fastest : among);
    f->list.blocks = in_blocks ? as_indices(f, points, fastest, among) : NULL;
    view->picks = &f->list;
    return points;
}

field *random_field(dice *d, shape s, bool may_repeat) {
    field *f = new_field(s, (weft_order)roll(d, 2));
    int64_t kind = roll(d, 4);
    if (kind == 0)
        return dense_field(s, f->view.order);
    const int64_t *points = kind == 1 && s.dims > 0 ? pick_points(f, d, may_repeat) : NULL;
    lay_out(f, d);
    list_offsets(f, points);
    return f;
}

static size_t array_bytes(const field *f) {
    return (size_t)(f->elements * f->view.element_bytes);
}

void *place_field(weft_context *ctx, field *f, bool on_gpu) {
    void *host = scratch((int64_t)array_bytes(f), 1);
    return f->view.array = on_gpu ? on_device(ctx, host, array_bytes(f)) : host;
}

void invent_values(field *f, uint64_t seed) {
    for (int64_t i = 0; i < f->elements; i++)
        f->values[i] = (int64_t)(weft_hash(weft_hash(seed) + (uint64_t)i) % 20001) - 10000;
}

static char *encode(const field *f) {
    char *bytes = malloc(array_bytes(f));
    EXPECT(bytes);
    for (int64_t i = 0; i < f->elements; i++) {
        if (f->view.type == WEFT_F64 || f->view.type == WEFT_F32)
            weft_set_real(bytes, f->view.type, i, (double)f->values[i]);
        else if (f->view.type != WEFT_BYTES)
            weft_set_index(bytes, f->view.type, i, f->values[i]);
        for (int64_t k = 0; f->view.type == WEFT_BYTES && k < f->view.element_bytes; k++)
            bytes[i * f->view.element_bytes + k] =
                (char)weft_hash((uint64_t)(f->values[i] * 32 + k));
    }
    return bytes;
}

void write_field(weft_context *ctx, const field *f) {
    char *bytes = encode(f);
    EXPECT_OK(weft_copy(ctx, f->view.array, bytes, array_bytes(f)));
    free(bytes);
}

void expect_field(weft_context *ctx, const field *f) {
    char *expected = encode(f), *found = malloc(array_bytes(f));
    EXPECT(found);
    EXPECT_OK(weft_copy(ctx, found, f->view.array, array_bytes(f)));
    size_t size = (size_t)f->view.element_bytes;
    for (int64_t i = 0; i < f->elements; i++)
        if (memcmp(expected + (size_t)i * size, found + (size_t)i * size, size) != 0)
            fail_test(__FILE__, __LINE__, "element %" PRId64 " of %" PRId64 " is not %" PRId64, i,
                      f->elements, f->values[i]);
    free(expected);
    free(found);
}

int count_transports(const weft_context *ctx) {
    if (!weft_is_gpu(&ctx->device) || ctx->ranks == 1)
        return 1;
    return is_fake_gpu(ctx) || strcmp(ctx->communicator->gpu_support, "yes") == 0 ? 3 : 2;
}

weft_exchange_options options_for_transport(const weft_context *ctx, int number) {
    static const weft_transport transports[] = {WEFT_TRANSPORT_STAGED, WEFT_TRANSPORT_IPC,
                                                WEFT_TRANSPORT_DEVICE};
    weft_exchange_options options = WEFT_EXCHANGE_OPTIONS_INIT;
    options.transport = transports[number % count_transports(ctx)];
    if (is_fake_gpu(ctx))
        expose_fake_memory(options.transport == WEFT_TRANSPORT_DEVICE);
    return options;
}

ring make_ring(weft_context *ctx, int64_t count, bool on_gpu,
               const weft_exchange_options *options) {
    ring r = {dense_field(line_shape(WEFT_F64, count), WEFT_ORDER_C),
              dense_field(line_shape(WEFT_F64, count), WEFT_ORDER_C), NULL};
    place_field(ctx, r.sent, on_gpu);
    place_field(ctx, r.received, on_gpu);
    EXPECT_OK(weft_exchange_create(ctx, options, &r.plan));
    EXPECT_OK(weft_exchange_add_send(r.plan, &r.sent->view, next_rank(ctx), 5, NULL));
    EXPECT_OK(weft_exchange_add_receive(r.plan, &r.received->view, previous_rank(ctx), 5, NULL));
    EXPECT_OK(weft_exchange_commit(r.plan));
    return r;
}

void load_ring(weft_context *ctx, const ring *r, uint64_t seed) {
    invent_values(r->received, ~seed);
    write_field(ctx, r->received);
    invent_values(r->sent, seed * 100 + (uint64_t)previous_rank(ctx));
    for (int64_t i = 0; i < r->sent->count; i++)
        r->received->values[r->received->offsets[i]] = r->sent->values[r->sent->offsets[i]];
    invent_values(r->sent, seed * 100 + (uint64_t)ctx->rank);
    write_field(ctx, r->sent);
}

weft_exchange_info exchange_info(const weft_exchange *plan) {
    weft_exchange_info info = WEFT_EXCHANGE_INFO_INIT;
    EXPECT_OK(weft_exchange_get_info(plan, &info));
    return info;
}

weft_transfer_info transfer_info(const weft_exchange *plan, int64_t number) {
    weft_transfer_info info = WEFT_TRANSFER_INFO_INIT;
    EXPECT_OK(weft_exchange_get_transfer(plan, number, &info));
    return info;
}
