/* The CPU's GEMM: threads run the tile scheduler, each for one or more workers. */
#include "gemm/cpu/packed_math.h"

#include "device/cpu/cpu.h"

typedef struct tile {
    weft_tile_coord origin;
    int rows, cols;
} tile;

static tile tile_of(const weft_gemm_work *w, int number) {
    weft_tile_coord origin = weft_tile_origin(&w->tiling, number, 0);
    return (tile){origin, weft_min_int(w->tiling.height, w->product.left.extent - origin.row),
                  weft_min_int(w->tiling.width, w->product.right.extent - origin.col)};
}

static block block_of(const weft_product *p, const weft_gemm_operand *f, int matrix, int first,
                      int k) {
    const char *data =
        (const char *)f->data + matrix * f->matrix_stride * (int64_t)weft_type_bytes(p->type);
    block whole = {data, p->type, f->is_k_major ? f->leading : 1, f->is_k_major ? 1 : f->leading};
    return moved(whole, first, k);
}

static void store_column(const weft_product *p, const tile *t, int col, const real *sums) {
    real alpha = (real)(p->alpha_at ? *p->alpha_at : p->alpha);
    real beta = (real)(p->beta_at ? *p->beta_at : p->beta);
    int64_t at = weft_offset_in_c(p, t->origin.matrix, t->origin.row, t->origin.col + col);
    if (p->row_stride == 1 && !weft_is_half(p->c_type) && alpha != 0) {
        real *restrict c = (real *)p->c + at;
        for (int row = 0; row < t->rows; row++)
            c[row] = beta != 0 ? alpha * sums[row] + beta * c[row] : alpha * sums[row];
        return;
    }
    for (int row = 0; row < t->rows; row++, at += p->row_stride) {
        real value = alpha != 0 ? alpha * sums[row] : 0;
        if (beta != 0)
            value += beta * element_of(p->c, p->c_type, at);
        if (weft_is_half(p->c_type))
            ((uint16_t *)p->c)[at] = weft_round_to_half(p->c_type, (float)value);
        else
            ((real *)p->c)[at] = value;
    }
}

static real *slot_of(const weft_gemm_work *w, const weft_k_segment *s, int unit) {
    return (real *)w->partials +
           weft_slot_of(&w->tiling.partition, s, unit) * weft_packed_sums(&w->tiling);
}

/* The last iteration of a whole tile stores each panel of columns while it is in the cache. */
static void run_iteration(const weft_gemm_work *w, const weft_k_segment *s, int step, real *sums,
                          real *room) {
    const weft_product *p = &w->product;
    const tile t = tile_of(w, s->tile);
    int k = weft_iteration_at(s, step) * w->tiling.depth;
    int depth = weft_min_int(w->tiling.depth, p->depth - k);
    int64_t pitch = weft_packed_pitch(&w->tiling);
    bool ends_tile = step == w->tiling.partition.iterations - 1;
    pack_left(block_of(p, &p->left, t.origin.matrix, t.origin.row, k), t.rows, depth, room);
    block right = block_of(p, &p->right, t.origin.matrix, t.origin.col, k);
    for (int col = 0; col < t.cols; col += PANEL_COLS) {
        real *strip = sums + (ends_tile && step == 0 ? 0 : col * pitch);
        block panel =
            pack_right(moved(right, col, 0), t.cols - col, depth, room + pitch * w->tiling.depth);
        for (int row = 0; row < t.rows; row += PANEL_ROWS) {
            const real *left = room + (int64_t)row * depth;
            int next = PANEL_COLS + row / PANEL_ROWS;
            bool looks_ahead = panel.k_step == 1 && next < 2 * PANEL_COLS && col + next < t.cols;
            const real *ahead = looks_ahead ? moved(right, col + next, 0).data : left;
            microkernel((panels){left, panel, ahead, depth, strip + row, pitch, step > 0},
                        panel_pitch(t.rows, row));
        }
        for (int i = 0; ends_tile && i < weft_min_int(PANEL_COLS, t.cols - col); i++)
            store_column(p, &t, col + i, strip + i * pitch);
    }
}

/* Adds from the last unit to the first, so the result does not depend on which thread adds. */
static void add_pieces(const weft_gemm_work *w, const weft_k_segment *s) {
    const tile t = tile_of(w, s->tile);
    bool is_atomic = w->tiling.reduction == WEFT_REDUCTION_ATOMIC;
    int top = is_atomic ? s->first_unit : s->last_unit;
    for (int col = 0; col < t.cols; col++) {
        int64_t at = col * weft_packed_pitch(&w->tiling);
        real *restrict sums = slot_of(w, s, top) + at;
        for (int unit = top - 1; unit >= s->first_unit; unit--) {
            const real *piece = slot_of(w, s, unit) + at;
            for (int row = 0; row < t.rows; row++)
                sums[row] += piece[row];
        }
        store_column(&w->product, &t, col, sums);
        if (is_atomic)
            memset(sums, 0, (size_t)t.rows * sizeof *sums);
    }
}

static void add_atomically(const weft_gemm_work *w, const weft_k_segment *s, const real *sums) {
    const tile t = tile_of(w, s->tile);
    real *total = slot_of(w, s, s->first_unit);
    int64_t pitch = weft_packed_pitch(&w->tiling);
    for (int64_t first = 0; first < t.cols * pitch; first += pitch)
        for (int64_t at = first; at < first + t.rows; at++) {
#pragma omp atomic
            total[at] += sums[at];
        }
}

/* The counter goes back to 0 after `last`. */
static unsigned arrive(unsigned *counter, unsigned last) {
    unsigned before = __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL);
    if (before == last)
        __atomic_store_n(counter, 0, __ATOMIC_RELAXED);
    return before;
}

typedef struct thread_team {
    const weft_stream *stream;
    const weft_gemm_work *work;
    int threads;
} thread_team;

static void run_segment(const thread_team *c, const weft_k_segment *s, int thread) {
    const weft_gemm_work *w = c->work;
    unsigned others = (unsigned)(s->last_unit - s->first_unit);
    bool is_atomic = w->tiling.reduction == WEFT_REDUCTION_ATOMIC;
    real *own = (real *)w->scratch + thread * weft_packed_scratch(&w->tiling);
    real *sums = others && !is_atomic ? slot_of(w, s, s->unit) : own;
    for (int step = 0; step < s->count; step++) {
        run_iteration(w, s, step, sums, own + weft_packed_sums(&w->tiling));
        if (thread == 0 && c->stream->poll)
            c->stream->poll(c->stream->poll_argument);
    }
    if (others && is_atomic)
        add_atomically(w, s, own);
    if (others && !weft_reduces_later(&w->tiling) &&
        arrive(w->counters + WEFT_TILE_COUNTERS + s->first_unit, others) == others)
        add_pieces(w, s);
}

static void run_workers(const void *argument, int64_t thread) {
    const thread_team *c = argument;
    const weft_partition *p = &c->work->tiling.partition;
    unsigned *queue = c->work->counters + WEFT_QUEUE_COUNTER;
    for (int worker = (int)thread; worker < p->workers; worker += c->threads) {
        for (weft_tile_scheduler scheduler = weft_tile_scheduler_start(p, worker);;) {
            if (weft_tile_scheduler_needs_ticket(p, &scheduler))
                weft_tile_scheduler_take_ticket(p, &scheduler, arrive(queue, weft_last_ticket(p)));
            weft_k_segment s = weft_tile_scheduler_next(p, &scheduler);
            if (s.count == 0)
                break;
            run_segment(c, &s, (int)thread);
        }
    }
}

static void finish_tile(const void *argument, int64_t number) {
    const weft_gemm_work *w = argument;
    weft_k_segment s = weft_streamk_tile(&w->tiling.partition, (int)number);
    if (s.first_unit != s.last_unit)
        add_pieces(w, &s);
}

/* The end of the first parallel pass is the barrier. */
void WEFT_VARIANT(weft_packed_run)(const weft_stream *stream, const weft_gemm_work *work) {
    thread_team c = {stream, work, weft_packed_threads(stream->device, &work->tiling)};
    weft_cpu_run_long(stream, c.threads, run_workers, &c);
    if (weft_reduces_later(&work->tiling))
        weft_cpu_run_long(stream, work->tiling.partition.streamk_tiles, finish_tile, work);
}
