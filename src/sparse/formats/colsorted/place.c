/* The placement of a row block's sorted terms in steps.
 *
 * Each term goes to the first step that has room and comes after the last term of its sum. A team
 * takes a term for each lane, works out where all would go if none met a full step or a strip that
 * is too far away, and places those before the first that does. So the number of lanes does not
 * change the result. */
#define WEFT_LOOP_SET colsorted_place
#include "sparse/formats/colsorted/stages.h"
#include "sparse/formats/searches.h"

enum {
    SUM_BITS = 32 - WEFT_OFFSET_BITS,
    NEAR_STEP_BITS = 4 /* few terms have to wait for more steps than these can count */
};

typedef struct placing {
    weft_sorted_terms sorted;
    weft_draft_steps draft;
} placing;

typedef struct open_step {
    uint32_t filled;
    uint32_t origin; /* of its last strip */
} open_step;

typedef struct block_state {
    open_step *steps;
    uint16_t *next_step;
    int64_t first_step;
    uint32_t reserved, first_open;
    uint32_t used; /* by this lane's terms */
} block_state;

typedef struct lane_term {
    uint32_t column, term, sum;
    uint32_t next_step; /* of its sum */
    uint32_t same_sum;  /* these are lanes */
} lane_term;

typedef struct position {
    uint32_t step, slot, origin;
    uint32_t same_step; /* these are lanes */
} position;

/* Where this lane's term goes if those of the `waiting` lanes before it all fit. */
WEFT_STEP position propose(weft_team team, const block_state *b, lane_term t, uint32_t waiting) {
    position p;
    uint32_t delay = (t.next_step > b->first_open ? t.next_step - b->first_open : 0) +
                     weft_rank_among(team, t.same_sum & waiting);
    p.step = b->first_open + delay;
    open_step step = b->steps[p.step < b->reserved ? p.step : 0];
    p.same_step = waiting & weft_lanes_alike(team, delay, NEAR_STEP_BITS);
    if (weft_team_ballot(team, delay >> NEAR_STEP_BITS != 0))
        p.same_step &=
            weft_lanes_alike(team, delay >> NEAR_STEP_BITS, WEFT_BLOCK_STEP_BITS - NEAR_STEP_BITS);
    p.slot = step.filled + weft_rank_among(team, p.same_step);
    uint32_t opener = weft_team_ballot(team, p.slot % WEFT_STRIP_ENTRIES == 0) & p.same_step &
                      ((2U << team.lane) - 1);
    uint32_t opening = weft_team_read(team, t.column, opener ? weft_lowest_bit(opener) : 0);
    p.origin = opener ? opening : step.origin;
    return p;
}

WEFT_STEP bool fits(const block_state *b, lane_term t, position p) {
    return p.step < b->reserved && p.slot < WEFT_STEP_ENTRIES &&
           (t.column - p.origin) >> WEFT_OFFSET_BITS == 0;
}

WEFT_STEP void put(const weft_draft_steps *draft, weft_team team, block_state *b, lane_term t,
                   position p, uint32_t placed) {
    if (weft_is_last_among(team, t.same_sum & placed))
        b->next_step[t.sum] = (uint16_t)(p.step + 1);
    if (weft_is_last_among(team, p.same_step & placed)) {
        b->steps[p.step].filled = p.slot + 1;
        b->steps[p.step].origin = p.origin;
    }
    int64_t strip = (b->first_step + p.step) * WEFT_STEP_STRIPS + p.slot / WEFT_STRIP_ENTRIES;
    int nth = (int)(p.slot % WEFT_STRIP_ENTRIES);
    int64_t at = strip * WEFT_STRIP_ENTRIES + weft_place_in_strip(nth);
    if (nth == 0)
        draft->origins[strip] = t.column;
    draft->codes[at] = t.sum << WEFT_OFFSET_BITS | (t.column - p.origin);
    draft->terms[at] = t.term;
    b->used = p.step < b->used ? b->used : p.step + 1;
}

/* Sends the term of lane `stuck` on to the next strip or step. Fails if no step is left. */
WEFT_STEP bool move_on(weft_team team, block_state *b, lane_term t, position p, int stuck) {
    uint32_t step = weft_team_read(team, p.step, stuck), slot = weft_team_read(team, p.slot, stuck);
    if (step >= b->reserved)
        return false;
    bool is_full = slot >= WEFT_STEP_ENTRIES;
    if (team.lane == stuck && is_full)
        b->next_step[t.sum] = (uint16_t)(step + 1);
    if (team.lane == stuck && !is_full)
        b->steps[step].filled = (uint32_t)weft_round_up(slot, WEFT_STRIP_ENTRIES);
    b->first_open += is_full && step == b->first_open;
    weft_team_sync(team);
    return true;
}

WEFT_STEP bool place_group(const weft_draft_steps *draft, weft_team team, block_state *b,
                           lane_term t, uint32_t waiting) {
    for (;;) {
        position p = propose(team, b, t, waiting);
        uint32_t stuck = waiting & weft_team_ballot(team, !fits(b, t, p));
        uint32_t placed = waiting & (stuck - 1) & ~stuck;
        weft_team_sync(team);
        if (placed >> team.lane & 1)
            put(draft, team, b, t, p, placed);
        weft_team_sync(team);
        if (!stuck)
            return true;
        if (!move_on(team, b, t, p, weft_lowest_bit(stuck)))
            return false;
        waiting &= ~placed;
        t.next_step = b->next_step[t.sum];
    }
}

/* The next group's terms are in flight while one is placed. */
WEFT_STEP bool place_range(const placing *a, weft_team team, block_state *b, int64_t first,
                           int64_t end) {
    const weft_sorted_terms *sorted = &a->sorted;
    int64_t ahead = weft_min(first + team.lane, end - 1);
    uint32_t key = sorted->keys[ahead * sorted->key_words], term = sorted->terms[ahead];
    for (int64_t at = first + team.lane; at - team.lane < end; at += team.lanes) {
        uint32_t sum = term >> WEFT_OFFSET_BITS;
        lane_term t = {key & sorted->column_mask, term, sum, b->next_step[sum], 0};
        ahead = weft_min(at + team.lanes, end - 1);
        key = sorted->keys[ahead * sorted->key_words];
        term = sorted->terms[ahead];
        t.same_sum = weft_lanes_alike(team, t.sum, SUM_BITS);
        if (!place_group(&a->draft, team, b, t, weft_team_ballot(team, at < end)))
            return false;
    }
    return true;
}

WEFT_STEP void place_block(const placing *a, int64_t block, weft_team team) {
    const weft_row_span *span = a->draft.spans + block;
    block_state b = {(open_step *)team.scratch,
                     a->draft.next_step + span->first_sum,
                     span->first_step,
                     span[1].first_step - span->first_step,
                     0,
                     1};
    const open_step empty = {0, 0};
    for (uint32_t step = team.lane; step < b.reserved; step += team.lanes)
        b.steps[step] = empty;
    weft_team_sync(team);
    int64_t first = span->first_entry - a->sorted.first_entry;
    int64_t end = span[1].first_entry - a->sorted.first_entry;
    bool all_fit = first == end || place_range(a, team, &b, first, end);
    uint32_t used = weft_team_max(team, b.used);
    if (team.lane == 0)
        a->draft.used[block] = all_fit ? used : 0;
}

/* A lone warp waits for each of its instructions, and a team of constant size needs fewer. */
WEFT_LOOP(place_blocks, placing) {
    if (team.lanes == WEFT_MAX_TEAM_LANES)
        place_block(a, a->sorted.first_block + i, weft_whole_warp(team));
    else
        place_block(a, a->sorted.first_block + i, team);
}

#ifndef __CUDACC__

_Static_assert(sizeof(open_step) << WEFT_BLOCK_STEP_BITS <= WEFT_MAX_SCRATCH_BYTES &&
                   WEFT_MAX_BLOCK_ENTRIES / 3 * 4 / WEFT_STEP_ENTRIES + 4 + WEFT_MAX_TEAM_LANES <
                       1 << WEFT_BLOCK_STEP_BITS,
               "a team's scratch holds the steps of any block");

/* Asking for all of the scratch also spreads the teams over the multiprocessors. */
weft_status weft_place_terms(const weft_stream *stream, const weft_sorted_terms *sorted,
                             const weft_draft_steps *draft) {
    weft_range range = {sorted->blocks, WEFT_MAX_TEAM_LANES, WEFT_MAX_SCRATCH_BYTES};
    return weft_for_each(stream, &place_blocks, range, &(placing){*sorted, *draft});
}

#endif
