/* A GEMM plan's figures, description and option names. */
#include "gemm/plan/report.h"

#include "core/numbers.h"
#include "core/sized.h"
#include "core/text.h"

#define NAME_IN(names, value)                                                                      \
    ((unsigned)(value) < sizeof(names) / sizeof *(names) ? (names)[value] : NULL)

static const char *const kernel_names[] = {"packed", "portable", "sliced-k",
                                           "tall",   "hopper",   "hopper-narrow"};

const char *weft_gemm_schedule_name(weft_gemm_schedule schedule) {
    static const char *const names[] = {"auto", "tiles", "queue", "splitk", "streamk"};
    return NAME_IN(names, schedule);
}

const char *weft_gemm_reduction_name(weft_gemm_reduction reduction) {
    static const char *const names[] = {"auto", "last-arriver", "second-kernel", "barrier",
                                        "atomic"};
    return NAME_IN(names, reduction);
}

const char *weft_tile_order_name(weft_tile_order order) {
    static const char *const names[] = {"swizzled", "row-major", "morton"};
    return NAME_IN(names, order);
}

/* A team's tile at an edge may hold a block's tile that lies outside C; those do not count. */
static weft_gemm_info info_of(const weft_gemm *gemm) {
    const weft_tiling *t = &gemm->choice.tiling;
    const weft_product *p = &gemm->work.product;
    const weft_gemm_options *o = &gemm->request.options;
    weft_gemm_info info = WEFT_GEMM_INFO_INIT;
    info.schedule = o->schedule ? o->schedule : WEFT_SCHEDULE_TILES;
    info.reduction = o->reduction ? o->reduction : WEFT_REDUCTION_LAST_ARRIVER;
    info.workers = weft_gemm_workers(&gemm->request);
    info.kernel = "none";
    info.description = gemm->description;
    for (int i = 0; i < WEFT_MATRICES; i++) {
        const weft_footprint *f = &gemm->footprints[i];
        info.types[i] = i == WEFT_C ? gemm->request.product.c_type : gemm->request.product.type;
        int64_t bytes = (int64_t)weft_type_bytes(info.types[i]);
        info.elements[i] = f->bytes / bytes;
        info.leading[i] = f->matrix_bytes > f->line_bytes ? f->line_step / bytes : 0;
    }
    if (!gemm->workspace)
        return info;
    info.schedule = gemm->choice.schedule;
    info.reduction = t->reduction;
    info.kernel = kernel_names[t->kernel];
    info.tile_m = gemm->choice.is_swapped ? t->width : t->height;
    info.tile_n = gemm->choice.is_swapped ? t->height : t->width;
    info.tile_k = t->depth;
    info.busy_workers = t->partition.workers * weft_team_size(t);
    info.cluster = weft_cluster_size(t);
    info.most_pieces = gemm->load.most_pieces;
    info.tiles = weft_ceil_div(p->left.extent, t->height) *
                 weft_ceil_div(p->right.extent, t->width) * p->batch;
    info.split_tiles = gemm->split_tiles;
    info.waves = (double)info.tiles / info.workers;
    info.utilization = info.waves * t->partition.iterations / (double)gemm->load.max_iterations;
    double padded = (double)info.tiles * t->height * t->width * t->partition.iterations * t->depth;
    info.padding =
        p->depth == 0 ? 0
                      : 1 - (double)p->left.extent * p->right.extent * p->depth * p->batch / padded;
    info.workspace_bytes = gemm->workspace_bytes;
    info.repacked_bytes = gemm->copies[WEFT_A].bytes + gemm->copies[WEFT_B].bytes;
    return info;
}

static int64_t count_split_tiles(const weft_tiling *t, const weft_product *p) {
    int64_t count = 0;
    for (int tile = 0; tile < t->partition.streamk_tiles; tile++) {
        weft_k_segment s = weft_streamk_tile(&t->partition, tile);
        for (int member = 0; s.first_unit != s.last_unit && member < weft_team_size(t); member++) {
            weft_tile_coord origin = weft_tile_origin(t, tile, member);
            count += origin.row < p->left.extent && origin.col < p->right.extent;
        }
    }
    return count;
}

void weft_gemm_describe(weft_gemm *gemm) {
    char *text = gemm->description;
    size_t room = sizeof gemm->description;
    text[0] = 0;
    if (!gemm->workspace) {
        weft_append(text, room, "nothing to compute");
        return;
    }
    gemm->load = weft_partition_load_of(&gemm->choice.tiling.partition);
    gemm->split_tiles = count_split_tiles(&gemm->choice.tiling, &gemm->work.product);
    weft_gemm_info info = info_of(gemm);
    weft_append(text, room, "%s, %" PRId64 " tile%s of %dx%dx%d as %s on %d worker%s", info.kernel,
                info.tiles, info.tiles == 1 ? "" : "s", info.tile_m, info.tile_n, info.tile_k,
                weft_gemm_schedule_name(info.schedule), info.busy_workers,
                info.busy_workers == 1 ? "" : "s");
    if (info.cluster > 1)
        weft_append(text, room, " in clusters of %d", info.cluster);
    if (info.split_tiles > 0)
        weft_append(text, room, "; %" PRId64 " in up to %d pieces, reduction %s", info.split_tiles,
                    info.most_pieces, weft_gemm_reduction_name(info.reduction));
}

weft_status weft_gemm_get_info(const weft_gemm *gemm, weft_gemm_info *info) {
    WEFT_REQUIRE(gemm);
    weft_gemm_info ours = info_of(gemm);
    return weft_sized_write(info, &ours, "weft_gemm_info");
}
