/* Laying out the default variant's patches and tables, and moving them to the device. */
#include "stencil/weighted.h"

#include "core/memory.h"
#include "core/sort.h"
#include "stencil/patches.h"

enum {
    WARP = 32,
    GPU_BLOCK = 384,
    GPU_DIRECT_BLOCK = 128,
    PATCH_RUNS = 3, /* long runs of memory gain more than a short border */
    FEW_WAVES = 4,
    MAX_TAIL_PIECES = 8,
    CPU_BLOCK = 256,
    CPU_COLUMN_RUNS = 8, /* but three runs of whole columns should fit in a core's cache */
    FEW_LEVELS = 8       /* fewer make no use of lying side by side */
};

typedef struct layout {
    const weft_device *device;
    const weft_stencil *stencil;
    weft_point_list rows;
    weft_weighted *w;
    weft_patches patches;
} layout;

static bool has_columns(const weft_weighted *w) {
    return w->out_stride == 1 && w->shape.levels >= FEW_LEVELS;
}

static bool may_stage(const layout *l) {
    const weft_weighted *w = l->w;
    return !has_columns(w) && (!weft_is_gpu(l->device) || (w->reads <= WEFT_MAX_STAGED_READS &&
                                                           w->outputs <= WEFT_MAX_STAGED_OUTPUTS));
}

static int64_t blocks_of_wave(const layout *l, int block) {
    return l->device->multiprocessors * weft_max(1, GPU_BLOCK / block);
}

/* A GPU works through its blocks in waves, and of a few the last should be as full as the others.
 */
static int patch_rows(const layout *l, int block) {
    int64_t slots = blocks_of_wave(l, block);
    int64_t waves = weft_ceil_div(l->rows.count, slots * block);
    if (!weft_is_gpu(l->device) || waves < 2 || waves > FEW_WAVES)
        return block;
    return (int)weft_round_up(weft_ceil_div(l->rows.count, slots * waves), WEFT_SEGMENT);
}

/* The stage is shared out by how many points of each input there are for each row, with a margin
 * for the patch's border. */
static bool limit_needs(const layout *l, weft_patch_limits *limits) {
    const weft_stencil *s = l->stencil;
    const int32_t *count = s->grid->count;
    double shares[WEFT_MOST_FIELDS], total = 0;
    int block = l->w->block, rounds = 0;
    for (int input = 0; input < s->fields.inputs; input++)
        total += shares[input] = 0.8 + 1.2 * count[s->fields.from[input]] / count[s->fields.to];
    for (int input = 0; input < s->fields.inputs; input++) {
        int width = s->first[input + 1] - s->first[input];
        double share = shares[input] / total;
        int own = (int)weft_max(1, (int)(share * WEFT_MAX_ROUNDS));
        rounds += own;
        limits->needs[input] = weft_is_gpu(l->device) ? own * block : (int)(share * WEFT_CPU_STAGE);
        if (limits->needs[input] < WEFT_SEGMENT * width)
            return false;
    }
    return rounds <= WEFT_MAX_ROUNDS;
}

static weft_status find_patches(layout *l) {
    weft_weighted *w = l->w;
    int runs = has_columns(w) && !weft_is_gpu(l->device) ? CPU_COLUMN_RUNS : PATCH_RUNS;
    weft_patch_limits limits = {.rows = w->is_staged ? patch_rows(l, w->block) : w->block};
    limits.run = (int)weft_ceil_div(limits.rows / WEFT_SEGMENT, runs);
    w->is_staged = w->is_staged && limit_needs(l, &limits);
    for (int input = 0; !w->is_staged && input < w->inputs; input++)
        limits.needs[input] = INT32_MAX;
    weft_patches_free(&l->patches);
    WEFT_TRY(weft_patches_find(l->stencil, l->rows, limits, &l->patches));
    w->patches = l->patches.count;
    return WEFT_OK;
}

/* Rows that share little leave the patches half empty, and gain nothing from a stage. */
static bool staging_pays(const layout *l) {
    const weft_weighted *w = l->w;
    int64_t stage = 1;
    for (int input = 0; input < w->inputs; input++)
        stage += l->patches.max_needs[input];
    int64_t bytes = stage * WEFT_GPU_STAGES * (int64_t)weft_type_bytes(w->shape.type);
    return (int64_t)(w->patches - 1) * w->block <= 3 * (int64_t)l->rows.count &&
           (!weft_is_gpu(l->device) || bytes <= l->device->shared_or_l2_bytes);
}

static weft_status choose_patches(layout *l, int block) {
    weft_weighted *w = l->w;
    bool on_gpu = weft_is_gpu(l->device);
    w->is_staged = may_stage(l);
    for (;; w->is_staged = false) {
        w->block = block != WEFT_AUTO ? block
                   : !on_gpu          ? CPU_BLOCK
                   : w->is_staged     ? (int)weft_round_up(patch_rows(l, GPU_BLOCK), WARP)
                                      : GPU_DIRECT_BLOCK;
        bool tried_staging = w->is_staged;
        WEFT_TRY(find_patches(l));
        if (!tried_staging || (w->is_staged && staging_pays(l)))
            break;
    }
    w->rows_side_by_side = on_gpu && !has_columns(w);
    w->marks_fresh = !on_gpu && has_columns(w);
    for (int input = 0; w->is_staged && input < w->inputs; input++)
        w->stage_first[input + 1] = w->stage_first[input] + l->patches.max_needs[input];
    return WEFT_OK;
}

static const int32_t *neighbours_in(const layout *l, int32_t patch, int row) {
    int64_t point = l->patches.points[l->patches.start[patch] + row];
    return l->stencil->neighbours + point * l->stencil->reads;
}

static int rows_of(const layout *l, int32_t patch) {
    return l->patches.start[patch + 1] - l->patches.start[patch];
}

/* Pairs of a point and the entry of the table that reads it, ascending. */
static int list_reads(const layout *l, int32_t patch, int input, weft_pair *reads) {
    const weft_weighted *w = l->w;
    int count = 0;
    for (int slot = w->first[input]; slot < w->first[input + 1]; slot++)
        for (int row = 0; row < rows_of(l, patch); row++)
            if (neighbours_in(l, patch, row)[slot] >= 0)
                reads[count++] =
                    (weft_pair){(uint64_t)neighbours_in(l, patch, row)[slot],
                                (uint64_t)weft_weighted_at(w, patch, row, w->reads, slot)};
    weft_sort_pairs(reads, reads + count, count);
    return count;
}

/* Places follow the order of the memory, so that the copies run along it. */
static void stage_patch(const layout *l, int32_t patch, weft_pair *reads) {
    const weft_weighted *w = l->w;
    int entries = w->block * w->reads, stage = w->stage_first[w->inputs];
    uint32_t *needs =
        memset(w->needs + (int64_t)patch * stage, 0xff, (size_t)stage * sizeof *needs);
    for (int i = 0; i < entries; i++)
        w->places[(int64_t)patch * entries + i] = (uint16_t)stage;
    for (int input = 0; input < w->inputs; input++) {
        int count = list_reads(l, patch, input, reads), place = w->stage_first[input] - 1;
        for (int i = 0; i < count; i++) {
            if (i == 0 || reads[i].key != reads[i - 1].key)
                needs[++place] =
                    weft_offset(&w->shape, l->stencil->fields.from[input], (int32_t)reads[i].key);
            w->places[reads[i].value] = (uint16_t)place;
        }
    }
}

static void mark_fresh(const layout *l, int32_t patch, weft_pair *reads) {
    const weft_weighted *w = l->w;
    memset(w->fresh + (int64_t)patch * w->block, 0, (size_t)w->block * sizeof *w->fresh);
    for (int input = 0; input < w->inputs; input++) {
        int count = list_reads(l, patch, input, reads);
        for (int i = 0; i < count; i++) {
            uint64_t row = reads[i].value / (uint64_t)w->reads,
                     slot = reads[i].value % (uint64_t)w->reads;
            if (slot < 32 && (i == 0 || reads[i].key != reads[i - 1].key))
                w->fresh[row] |= UINT32_C(1) << slot;
        }
    }
}

static bool measure_patch(const layout *l, int32_t patch) {
    const weft_weighted *w = l->w;
    if (!w->is_staged && !w->marks_fresh)
        return true;
    weft_pair *reads = weft_array(2 * (int64_t)w->block * w->reads, sizeof *reads);
    if (!reads)
        return false;
    (w->is_staged ? stage_patch : mark_fresh)(l, patch, reads);
    free(reads);
    return true;
}

static void fill_row(const layout *l, int32_t patch, int row) {
    const weft_weighted *w = l->w;
    const weft_stencil *s = l->stencil;
    int entries = w->reads * w->outputs;
    int32_t point =
        row < rows_of(l, patch) ? l->patches.points[l->patches.start[patch] + row] : WEFT_MISSING;
    w->targets[(int64_t)patch * w->block + row] =
        point < 0 ? WEFT_NO_OFFSET : weft_offset(&w->shape, s->fields.to, point);
    for (int entry = 0; entry < entries; entry++)
        weft_set_real(w->weights, w->shape.type, weft_weighted_at(w, patch, row, entries, entry),
                      point < 0 ? 0 : s->weights[(int64_t)point * entries + entry]);
    for (int input = 0; !w->is_staged && input < w->inputs; input++) {
        for (int slot = w->first[input]; slot < w->first[input + 1]; slot++) {
            int32_t neighbour = point < 0 ? WEFT_MISSING : neighbours_in(l, patch, row)[slot];
            w->offsets[weft_weighted_at(w, patch, row, w->reads, slot)] =
                neighbour < 0 ? WEFT_NO_OFFSET
                              : weft_offset(&w->shape, s->fields.from[input], neighbour);
        }
    }
}

enum {
    TABLES = 6
};

typedef struct table {
    void **array;
    int64_t bytes;
} table;

static void list_tables(weft_weighted *w, table tables[TABLES]) {
    int64_t rows = (int64_t)w->patches * w->block, slots = rows * w->reads;
    int64_t real_bytes = (int64_t)weft_type_bytes(w->shape.type);
    tables[0] = (table){(void **)&w->targets, 4 * rows};
    tables[1] = (table){&w->weights, slots * w->outputs * real_bytes};
    tables[2] = (table){(void **)&w->offsets, w->is_staged ? 0 : 4 * slots};
    tables[3] = (table){(void **)&w->places, w->is_staged ? 2 * slots : 0};
    tables[4] = (table){(void **)&w->needs, INT64_C(4) * w->patches * w->stage_first[w->inputs]};
    tables[5] = (table){(void **)&w->fresh, w->marks_fresh ? 4 * rows : 0};
}

static weft_status fill(const layout *l) {
    weft_weighted *w = l->w;
    table tables[TABLES];
    bool failed = false;
    list_tables(w, tables);
    for (table *t = tables; t < tables + TABLES; t++) {
        WEFT_TRY(WEFT_ALLOCATED(!t->bytes || (*t->array = weft_array(t->bytes, 1))));
        w->bytes += t->bytes;
    }
#pragma omp parallel for num_threads(l->device->threads) reduction(|| : failed)
    for (int32_t patch = 0; patch < w->patches; patch++) {
        for (int row = 0; row < w->block; row++)
            fill_row(l, patch, row);
        failed = failed || !measure_patch(l, patch);
    }
    return failed ? WEFT_FAIL(WEFT_ERR_MEMORY, "no memory to lay out a patch") : WEFT_OK;
}

/* Few patches keep a GPU busy only if they are split by levels too. */
static int choose_levels(const layout *l) {
    const weft_weighted *w = l->w;
    int64_t wanted = (int64_t)l->device->multiprocessors * (w->is_staged ? 1 : 16);
    int64_t pieces = weft_is_gpu(l->device) && !has_columns(w) ? wanted / w->patches : 1;
    return (int)weft_ceil_div(w->shape.levels, weft_max(1, pieces));
}

static void find_tail(const layout *l) {
    weft_weighted *w = l->w;
    int64_t slots = blocks_of_wave(l, w->block);
    w->tail = (int32_t)(w->patches % slots);
    w->tail_pieces = w->tail ? (int)weft_min(slots / w->tail, MAX_TAIL_PIECES) : 1;
}

weft_status weft_weighted_lay_out(const weft_device *device, const weft_stencil *stencil,
                                  weft_field_shape shape, weft_point_list rows, weft_launch *launch,
                                  weft_weighted *w) {
    const weft_signature *fields = &stencil->fields;
    *w = (weft_weighted){shape, fields->inputs, fields->outputs, stencil->reads,
                         .out_stride = shape.nproma[fields->to]};
    memcpy(w->first, stencil->first, sizeof w->first);
    for (int input = 0; input < w->inputs; input++)
        w->in_stride[input] = shape.nproma[fields->from[input]];
    layout l = {device, stencil, rows, .w = w};
    weft_status status = choose_patches(&l, launch->block);
    if (status == WEFT_OK)
        status = fill(&l);
    launch->block = w->block;
    find_tail(&l);
    if (status == WEFT_OK && launch->levels == WEFT_AUTO)
        launch->levels = choose_levels(&l);
    weft_patches_free(&l.patches);
    return status;
}

weft_status weft_weighted_upload(const weft_stream *stream, weft_weighted *w) {
    table tables[TABLES];
    int moved = 0;
    weft_status status = WEFT_OK;
    list_tables(w, tables);
    for (; status == WEFT_OK && moved < TABLES; moved++)
        status = weft_device_adopt(stream, tables[moved].array, (size_t)tables[moved].bytes);
    for (int i = 0; status != WEFT_OK && i < TABLES; i++) {
        (i < moved ? stream->device->ops->release : free)(*tables[i].array);
        *tables[i].array = NULL;
    }
    return status;
}

void weft_weighted_free(void (*release)(void *), weft_weighted *w) {
    table tables[TABLES];
    list_tables(w, tables);
    for (table *t = tables; t < tables + TABLES; t++)
        release(*t->array);
    *w = (weft_weighted){0};
}
