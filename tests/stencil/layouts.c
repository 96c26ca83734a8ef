/* The tables that a GPU would get, read on the host as its kernels read them. */
#include "support/meshes.h"

#include "stencil/stencil.h"
#include "stencil/weighted.h"

static const weft_device hopper = {
    .kind = WEFT_DEVICE_CUDA, .threads = 1, .multiprocessors = 5, .shared_or_l2_bytes = 227 << 10};

static uint32_t offset_read(const weft_weighted *w, int32_t patch, int row, int input, int slot) {
    int64_t at = weft_weighted_at(w, patch, row, w->reads, slot);
    int stage = w->stage_first[w->inputs];
    if (!w->is_staged)
        return w->offsets[at];
    if (w->places[at] == stage)
        return WEFT_NO_OFFSET;
    EXPECT(w->places[at] >= w->stage_first[input] && w->places[at] < w->stage_first[input + 1]);
    return w->needs[(int64_t)patch * stage + w->places[at]];
}

static void expect_rows(const weft_stencil *s, const weft_weighted *w) {
    unsigned char *seen = scratch(s->grid->count[s->fields.to], 1);
    int64_t count = 0;
    for (int64_t i = 0; i < (int64_t)w->patches * w->block; i++) {
        int32_t patch = (int32_t)(i / w->block), row = (int32_t)(i % w->block);
        int64_t point = w->targets[i];
        if (point == WEFT_NO_OFFSET)
            continue;
        EXPECT(!seen[point]++);
        count++;
        for (int input = 0; input < w->inputs; input++)
            for (int slot = w->first[input]; slot < w->first[input + 1]; slot++)
                EXPECT(offset_read(w, patch, row, input, slot) ==
                       (uint32_t)s->neighbours[point * s->reads + slot]);
        for (int entry = 0, entries = w->reads * w->outputs; entry < entries; entry++)
            EXPECT(((double *)w->weights)[weft_weighted_at(w, patch, row, entries, entry)] ==
                   s->weights[point * entries + entry]);
    }
    EXPECT(count == s->grid->count[s->fields.to]);
}

/* Returns the elements that the stages copy for each row. */
static double try_layout(weft_grid *grid, weft_operator which, int block) {
    weft_stencil *s = operator_on(grid, which);
    weft_point_list rows = {scratch(grid->count[s->fields.to], sizeof(int32_t)),
                            grid->count[s->fields.to]};
    weft_field_shape shape = {WEFT_F64, 8, {1 << 20, 1 << 20, 1 << 20}};
    weft_weighted w;
    int64_t rounds = 0, copies = 0;
    for (int32_t i = 0; i < rows.count; i++)
        rows.points[i] = i;
    EXPECT_OK(
        weft_weighted_lay_out(&hopper, s, shape, rows, &(weft_launch){block, WEFT_AUTO, 0}, &w));
    expect_rows(s, &w);
    for (int input = 0; input < w.inputs; input++)
        rounds += weft_ceil_div(w.stage_first[input + 1] - w.stage_first[input], w.block);
    for (int64_t i = 0; i < (int64_t)w.patches * w.stage_first[w.inputs]; i++)
        copies += w.needs[i] != WEFT_NO_OFFSET;
    EXPECT(w.is_staged && rounds <= WEFT_MAX_ROUNDS && w.block % 32 == 0);
    EXPECT((int64_t)w.patches * w.block < rows.count * 5 / 4 + w.block);
    weft_weighted_free(free, &w);
    weft_stencil_destroy(&s);
    return (double)copies / rows.count;
}

static void patches_are_compact_and_whole(weft_context *ctx) {
    static const char *const sources[] = {"torus:201x30", "icosahedron:R3B3"};
    for (int i = 0; i < 4; i++) {
        weft_grid *grid = load_grid(ctx, sources[i / 2], i % 2);
        for (weft_operator which = 0; weft_operator_name(which); which++) {
            describe_case("%s, numbering %d, %s", sources[i / 2], i % 2, weft_operator_name(which));
            double copies = try_layout(grid, which, i == 0 ? 128 : WEFT_AUTO);
            /* Of the 20 that a vertex reads, 5 are its own. The rest are its patch's border. */
            EXPECT(which != CHAIN || copies < 8);
        }
        weft_grid_destroy(&grid);
    }
}

SUITE(stencil_layouts) = {TEST(patches_are_compact_and_whole), {0}};
