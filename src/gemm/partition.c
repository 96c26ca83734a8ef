#include "gemm/partition.h"

#include "core/numbers.h"

void weft_deal_tiles(weft_partition *p) {
    p->workers = weft_lesser(p->workers, p->tiles);
}

void weft_deal_queue(weft_partition *p, int claim) {
    p->claim = weft_lesser(claim, p->tiles);
    p->workers = (int)weft_min(p->workers, weft_ceil_div(p->tiles, p->claim));
}

void weft_deal_splitk(weft_partition *p, int splits) {
    splits = weft_lesser(splits, p->iterations);
    if (splits == 1) {
        weft_deal_tiles(p);
        return;
    }
    p->streamed = p->tiles;
    p->units = p->tiles * splits;
    p->workers = weft_lesser(p->workers, p->units);
}

/* With a wave or more, only the last two are streamed, so that no tile has over two pieces. */
void weft_deal_streamk(weft_partition *p, int least_share) {
    int rest = p->tiles % p->workers;
    if (rest == 0 || p->iterations <= least_share) {
        weft_deal_tiles(p);
        return;
    }
    p->streamed = p->tiles > p->workers ? p->workers + rest : p->tiles;
    p->units = (int)weft_min(p->workers, (int64_t)p->streamed * p->iterations / least_share);
    p->workers = p->units;
}

static int whole_tiles_of(const weft_partition *p, int worker) {
    if (!p->claim)
        return (int)weft_ceil_div(weft_max(0, p->tiles - p->streamed - worker), p->workers);
    /* As if all worked at the same speed. */
    int round = p->claim * p->workers, rest = p->tiles % round - worker * p->claim;
    return p->tiles / round * p->claim + (int)weft_max(0, weft_min(rest, p->claim));
}

weft_load weft_load_of(const weft_partition *p) {
    weft_load load = {.most_pieces = 1};
    for (int worker = 0; worker < p->workers; worker++) {
        int64_t iterations = (int64_t)whole_tiles_of(p, worker) * p->iterations;
        for (weft_walk walk = weft_walk_start(p, worker); walk.unit < p->units;) {
            weft_segment s = weft_next_of_unit(p, &walk);
            iterations += s.count;

            load.most_pieces = (int)weft_max(load.most_pieces, s.last_unit - s.first_unit + 1);
        }
        load.most_iterations = weft_max(load.most_iterations, iterations);
    }
    return load;
}
