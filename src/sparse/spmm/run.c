/* weft_spmm_run: checks the caller's arrays, and brings them to where the kernels can take them. */
#include "sparse/spmm/plan.h"

#include "core/memory.h"
#include "sparse/spmm/repack.h"

/* X or Y. A line is what lies without gaps: a row if it is row-major, and otherwise a vector. */
typedef struct operand {
    const char *name;
    char *given;
    int64_t rows, ld; /* in elements */
    bool is_read;
    weft_spmm_copies *copies;

    int64_t lines, line_length, element_bytes;
    bool is_staged;
} operand;

static weft_status measure(const weft_spmm *plan, operand *a) {
    bool by_rows = plan->info.order == WEFT_ORDER_C;
    a->lines = by_rows ? a->rows : plan->info.vectors;
    a->line_length = by_rows ? plan->info.vectors : a->rows;
    a->element_bytes = (int64_t)weft_type_bytes(plan->info.value_type);
    if (a->ld == WEFT_AUTO || a->rows == 0)
        a->ld = a->line_length;
    if (a->rows == 0)
        return WEFT_OK;
    if (!a->given)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s is null", a->name);
    int64_t most =
        weft_min(by_rows ? INT32_MAX : INT64_MAX, INT64_MAX / a->element_bytes / a->lines);
    if (a->ld < a->line_length || a->ld > most)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "ld%s is %" PRId64 ", and must be from %" PRId64 " to %" PRId64, a->name,
                         a->ld, a->line_length, most);
    return WEFT_OK;
}

static uintptr_t end_of(const operand *a) {
    return (uintptr_t)a->given +
           (uintptr_t)(((a->lines - 1) * a->ld + a->line_length) * a->element_bytes);
}

/* Two sets of columns of one array are apart, though each lies in the other's gaps. */
static bool overlap(const operand *x, const operand *y) {
    if (x->rows == 0 || y->rows == 0 || end_of(x) <= (uintptr_t)y->given ||
        end_of(y) <= (uintptr_t)x->given)
        return false;
    if (x->ld != y->ld)
        return true;
    const operand *low = (uintptr_t)x->given < (uintptr_t)y->given ? x : y,
                  *high = low == x ? y : x;
    int64_t size = x->element_bytes, pitch = x->ld * size;
    int64_t shift = (int64_t)((uintptr_t)high->given - (uintptr_t)low->given) % pitch;
    return shift < low->line_length * size || shift + high->line_length * size > pitch;
}

static size_t bytes_of(const operand *a) {
    return (size_t)(a->lines * a->line_length * a->element_bytes);
}

static bool has_gaps(const operand *a) {
    return a->ld != a->line_length;
}

static void copy_lines(const operand *a, char *to, int64_t to_ld, const char *from,
                       int64_t from_ld) {
    for (int64_t line = 0; line < a->lines; line++)
        memcpy(to + line * to_ld * a->element_bytes, from + line * from_ld * a->element_bytes,
               (size_t)(a->line_length * a->element_bytes));
}

/* A host array goes to the GPU without its gaps, which are not the library's to touch. */
static weft_status stage(const weft_context *ctx, operand *a) {
    weft_spmm_copies *copies = a->copies;
    weft_location location = WEFT_IN_DEVICE;
    if (a->rows > 0)
        WEFT_TRY(weft_locate(&ctx->device, a->name, a->given, &location));
    a->is_staged = location < WEFT_IN_MANAGED;
    if (!a->is_staged)
        return WEFT_OK;
    if (ctx->device.ops->is_capturing(&ctx->stream))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "work on host arrays cannot be captured in a CUDA graph");
    if (!copies->staged)
        WEFT_TRY(ctx->device.ops->allocate(bytes_of(a), &copies->staged));
    if (has_gaps(a) && !copies->packed)
        WEFT_TRY(WEFT_ALLOCATED(copies->packed = weft_array(1, bytes_of(a))));
    if (!a->is_read)
        return WEFT_OK;
    if (has_gaps(a))
        copy_lines(a, copies->packed, a->line_length, a->given, a->ld);
    return weft_device_copy(&ctx->stream, copies->staged, has_gaps(a) ? copies->packed : a->given,
                            bytes_of(a));
}

static weft_status unstage(const weft_context *ctx, const operand *a) {
    WEFT_TRY(weft_device_copy(&ctx->stream, has_gaps(a) ? a->copies->packed : a->given,
                              a->copies->staged, bytes_of(a)));
    if (has_gaps(a))
        copy_lines(a, a->given, a->ld, a->copies->packed, a->line_length);
    return WEFT_OK;
}

/* Between the operand as it lies on the device and its column-major copy, in that direction. */
static weft_repack transposition(const weft_spmm *plan, const operand *a) {
    void *data = a->is_staged ? a->copies->staged : a->given;
    int64_t ld = a->is_staged ? a->line_length : a->ld;
    return (weft_repack){.to = {a->copies->for_kernels, 1, a->rows},
                         .from = plan->info.order == WEFT_ORDER_C ? (weft_multivector){data, ld, 1}
                                                                  : (weft_multivector){data, 1, ld},
                         .rows = a->rows,
                         .vectors = plan->info.vectors,
                         .type = plan->info.value_type};
}

/* The copy is in the plan's order, and row-major if the kernels take the operand so. */
static weft_repack way_to_kernels(const weft_spmm *plan, const operand *a) {
    weft_repack copy = transposition(plan, a);
    copy.picks = plan->matrix->order;
    if (!plan->transposes && plan->info.order == WEFT_ORDER_C)
        copy.to = (weft_multivector){copy.to.data, plan->info.vectors, 1};
    return copy;
}

static weft_status bring(const weft_spmm *plan, operand *a, weft_multivector *for_kernels) {
    const weft_context *ctx = plan->matrix->ctx;
    WEFT_TRY(stage(ctx, a));
    weft_repack copy = way_to_kernels(plan, a);
    *for_kernels = weft_spmm_copies_operands(plan) ? copy.to : copy.from;
    return weft_spmm_copies_operands(plan) && a->is_read ? weft_repack_run(&ctx->stream, &copy)
                                                         : WEFT_OK;
}

static weft_status prepare(weft_spmm *plan, operand *x, operand *y) {
    WEFT_TRY(weft_check_scalars(plan->matrix, plan->running.alpha_imaginary,
                                plan->running.beta_imaginary));
    WEFT_TRY(measure(plan, x));
    WEFT_TRY(measure(plan, y));
    if (overlap(x, y))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "x and y overlap");
    WEFT_TRY(weft_activate(plan->matrix->ctx));
    WEFT_TRY(bring(plan, x, &plan->running.x));
    return bring(plan, y, &plan->running.y);
}

static weft_status deliver(const weft_spmm *plan, const operand *x, const operand *y) {
    const weft_context *ctx = plan->matrix->ctx;
    if (weft_spmm_copies_operands(plan)) {
        weft_repack forth = way_to_kernels(plan, y), back = forth;
        back.picks = plan->matrix->places;
        back.to = forth.from;
        back.from = forth.to;
        WEFT_TRY(weft_repack_run(&ctx->stream, &back));
    }
    if (y->is_staged)
        return unstage(ctx, y);
    return x->is_staged ? ctx->device.ops->finish(&ctx->stream) : WEFT_OK;
}

weft_status weft_spmm_run(weft_spmm *plan, double alpha, const void *x, int64_t ldx, double beta,
                          void *y, int64_t ldy) {
    return weft_spmm_run_complex(plan, alpha, 0, x, ldx, beta, 0, y, ldy);
}

weft_status weft_spmm_run_complex(weft_spmm *plan, double alpha_re, double alpha_im, const void *x,
                                  int64_t ldx, double beta_re, double beta_im, void *y,
                                  int64_t ldy) {
    WEFT_REQUIRE(plan);
    operand in = {"x", (char *)x, plan->info.local_cols, ldx, true, .copies = &plan->x};
    operand out = {
        "y", y, plan->info.local_rows, ldy, beta_re != 0 || beta_im != 0, .copies = &plan->y};
    plan->running = (weft_spmm_pass){.count = plan->info.vectors,
                                     .alpha = alpha_re,
                                     .beta = beta_re,
                                     .alpha_imaginary = alpha_im,
                                     .beta_imaginary = beta_im};
    WEFT_TRY(weft_spmm_replay(plan, prepare(plan, &in, &out)));
    return deliver(plan, &in, &out);
}

weft_status weft_spmm_run_ordered(weft_spmm *plan, const void *x, void *y, weft_status status) {
    int count = plan->info.vectors;
    plan->running = (weft_spmm_pass){{(void *)x, count, 1}, {y, count, 1}, count, .alpha = 1};
    return weft_spmm_replay(plan, status);
}
