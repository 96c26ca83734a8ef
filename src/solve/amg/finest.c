/* The finest level's matrix, from the solver's: in f64 with local columns, and for a system either
 * in blocks or with only the links between like unknowns. */
#define WEFT_LOOP_SET amg_finest
#include "device/parallel.h"

#include "core/random.h"
#include "sparse/csr/block_csr.h"
#include "sparse/csr/to_csr.h"

typedef struct sampling {
    weft_device_csr csr;
    int64_t stride, first_stratum;
    int named_size; /* or WEFT_AUTO */
} sampling;

/* Of a row, as shares of its diagonal: the sums of all its entries and of those between like
 * unknowns, and the magnitudes of the others. */
typedef struct row_shares {
    double all, like, unlike_size;
} row_shares;

WEFT_STEP row_shares share_out(const weft_device_csr *csr, int64_t row, int size, weft_team team) {
    double all = 0, like = 0, unlike_size = 0, diagonal = 0;
    for (uint32_t at = csr->row_start[row] + team.lane; at < csr->row_start[row + 1];
         at += team.lanes) {
        int64_t distance = weft_index_at(csr->columns, csr->index_type, at) - csr->first_row - row;
        double value = weft_real_at(csr->values, csr->type, at);
        all += value;
        like += distance % size == 0 ? value : 0;
        unlike_size += distance % size == 0 ? 0 : fabs(value);
        diagonal += distance == 0 ? value : 0;
    }
    diagonal = fabs(weft_team_sum_double(team, diagonal));
    row_shares shares = {fabs(weft_team_sum_double(team, all)) / diagonal,
                         fabs(weft_team_sum_double(team, like)) / diagonal,
                         weft_team_sum_double(team, unlike_size) / diagonal};
    return shares;
}

/* A row consists of whole blocks if the first columns of those cancel against their others. In a
 * system, the entries between like unknowns also add up to as little as the whole row does; the
 * blocks of a discontinuous Galerkin method hold one unknown at several points, and fail that.
 * Where zeros have been dropped from the blocks, both sums must vanish to rounding.
 *
 * The sample is of global rows, so the ranks do not change it. */
WEFT_REDUCTION(sample_blocks, sampling) {
    int64_t stratum = a->first_stratum + i;
    int64_t row =
        stratum * a->stride + (int64_t)(weft_hash(stratum) % a->stride) - a->csr.first_row;
    if (row < 0 || row >= a->csr.rows)
        return;
    uint32_t first = a->csr.row_start[row], end = a->csr.row_start[row + 1], whole = 0, exact = 0;
    bool is_scalar_row = false; /* it sums to zero only across the named block size */
    double rounding = a->csr.type == WEFT_F32 ? 1e-6 : 1e-10;
    for (uint32_t size = 2; size <= WEFT_MAX_BLOCK_SIDE; size++) {
        uint32_t sum = 0;
        for (uint32_t at = first + team.lane; at < end; at += team.lanes) {
            uint64_t column = weft_index_at(a->csr.columns, a->csr.index_type, at);
            sum += (uint32_t)weft_hash(column / size) * (column % size ? 1 : 1 - size);
        }
        bool is_whole = weft_team_sum(team, sum) == 0;
        row_shares s = share_out(&a->csr, row, (int)size, team);
        whole |= (uint32_t)(is_whole && s.like <= s.all + 0.05) << size;
        is_scalar_row |= (int)size == a->named_size && s.like > s.all + 0.05;
        exact |= (uint32_t)(s.all <= rounding && s.like <= rounding && s.unlike_size > 0.01)
                 << size;
    }
    if (team.lane > 0 || end - first < 2)
        return;
    /* Each size has 12 bits of a sum. */
    for (int size = 2; size <= WEFT_MAX_BLOCK_SIDE; size++) {
        tally->sum[1] += (int64_t)(whole >> size & 1) << 12 * (size - 2);
        tally->sum[2] += (int64_t)(exact >> size & 1) << 12 * (size - 2);
    }
    tally->sum[0]++;
    tally->sum[3] += is_scalar_row;
}

typedef struct conversion {
    weft_device_csr csr;
    int unknowns; /* 1 keeps all entries */
    double sign;
    weft_block_csr out;
    int64_t *wide_columns; /* in place of the output's, if the input's are wide */
} conversion;

WEFT_STEP bool is_kept(const conversion *c, int64_t row, uint32_t at) {
    int64_t distance =
        weft_index_at(c->csr.columns, c->csr.index_type, at) - c->csr.first_row - row;
    return c->csr.index_type == WEFT_I32 ? (int32_t)distance % c->unknowns == 0
                                         : distance % c->unknowns == 0;
}

WEFT_LOOP(count_kept, conversion) {
    uint32_t count = 0, end = a->csr.row_start[i + 1];
    for (uint32_t at = a->csr.row_start[i] + team.lane; at < end; at += team.lanes)
        count += is_kept(a, i, at);
    count = weft_team_sum(team, count);
    if (team.lane == 0)
        a->out.row_start[i] = count;
}

WEFT_LOOP(copy_kept, conversion) {
    uint32_t next = a->out.row_start[i], end = a->csr.row_start[i + 1];
    for (uint32_t first = a->csr.row_start[i]; first < end; first += team.lanes) {
        uint32_t at = first + team.lane;
        uint32_t kept = weft_team_ballot(team, at < end && is_kept(a, i, at));
        uint32_t to = next + weft_count_bits(kept & ((1U << team.lane) - 1));
        next += weft_count_bits(kept);
        if (!(kept >> team.lane & 1))
            continue;
        weft_set_index(a->wide_columns ? (void *)a->wide_columns : a->out.columns,
                       a->csr.index_type, to, weft_index_at(a->csr.columns, a->csr.index_type, at));
        a->out.values[to] = a->sign * weft_real_at(a->csr.values, a->csr.type, at);
    }
}

typedef struct blocking {
    weft_device_csr csr;
    double sign;
    weft_block_csr out;
} blocking;

/* Copies a row into its node's blocks. It counts the entries that are out of place, unless all rows
 * of the node list the same whole blocks. */
WEFT_REDUCTION(copy_blocks, blocking) {
    const weft_device_csr *csr = &a->csr;
    uint32_t size = a->out.height, area = size * size, within = (uint32_t)i % size;
    const uint32_t *starts = csr->row_start + (i - within);
    uint32_t length = starts[1] - starts[0], first = starts[within], first_block = starts[0] / area;
    if (starts[0] % area || length % size || starts[size] - starts[0] != size * length ||
        starts[within + 1] - first != length) {
        tally->sum[0]++;
        return;
    }
    for (uint32_t block = team.lane; block < length / size; block += team.lanes) {
        int64_t column = weft_index_at(csr->columns, csr->index_type, starts[0] + block * size);
        double *row = a->out.values + ((int64_t)(first_block + block) * size + within) * size;
        for (uint32_t k = 0, at = first + block * size; k < size; k++, at++) {
            tally->sum[0] += weft_index_at(csr->columns, csr->index_type, at) != column + k;
            row[k] = a->sign * weft_real_at(csr->values, csr->type, at);
        }
        if (within == 0) {
            a->out.columns[first_block + block] = (int32_t)(column / size);
            tally->sum[0] += column % size;
        }
    }
    if (team.lane == 0 && within == 0)
        a->out.row_start[i / size + 1] = starts[size] / area;
}

/* The two factors whose product is the matrix in blocks. The right one has each entry in a block of
 * one row, and the left one gathers the rows of a node. */
typedef struct factoring {
    weft_device_csr csr;
    double sign;
    weft_block_csr left, right;
} factoring;

WEFT_LOOP(factor_row, factoring) {
    int size = a->right.width;
    uint32_t first = a->csr.row_start[i], end = a->csr.row_start[i + 1];
    for (uint32_t at = first + team.lane; at < end; at += team.lanes) {
        int64_t column = weft_index_at(a->csr.columns, a->csr.index_type, at);
        double value = a->sign * weft_real_at(a->csr.values, a->csr.type, at);
        a->left.columns[at] = (int32_t)at;
        a->right.row_start[at + 1] = at + 1;
        a->right.columns[at] = (int32_t)(column / size);
        for (int k = 0; k < size; k++) {
            a->left.values[(int64_t)at * size + k] = k == i % size;
            a->right.values[(int64_t)at * size + k] = k == column % size ? value : 0;
        }
    }
    if (team.lane == 0 && i % size == size - 1)
        a->left.row_start[i / size + 1] = end;
}

#ifndef __CUDACC__
#include "solve/amg/steps.h"
#include "sparse/spgemm/spgemm.h"

enum {
    SAMPLES = 1024
};

weft_status weft_amg_detect_unknowns(weft_amg_setup *s, const weft_device_csr *csr, int64_t total,
                                     int *unknowns) {
    int64_t stride = 1 + total / SAMPLES;
    sampling sample = {*csr, stride, .first_stratum = csr->first_row / stride,
                       .named_size = *unknowns};
    weft_tally tally;
    WEFT_TRY(weft_tally_each(s->stream, &sample_blocks,
                             (weft_range){csr->rows / stride + 2, WEFT_MAX_TEAM_LANES, 0}, &sample,
                             &tally));
    WEFT_TRY(weft_amg_merge(&s->ranks, &tally));
    if (*unknowns != WEFT_AUTO) {
        *unknowns = 4 * tally.sum[3] > 3 * tally.sum[0] ? 1 : *unknowns;
        return WEFT_OK;
    }
    *unknowns = 1;
    /* Rows next to a fixed boundary are not exact. */
    for (int size = 2; size <= WEFT_MAX_BLOCK_SIDE; size++) {
        int64_t whole = tally.sum[1] >> 12 * (size - 2) & 0xfff;
        int64_t exact = tally.sum[2] >> 12 * (size - 2) & 0xfff;
        if (total % size == 0 && (4 * whole > 3 * tally.sum[0] || 3 * exact > tally.sum[0]))
            *unknowns = size;
    }
    return WEFT_OK;
}

static double sign_of(const weft_amg_hierarchy *h) {
    return h->scale < 0 ? -1 : 1;
}

static weft_status convert(const weft_amg_setup *s, const weft_device_csr *csr, weft_amg_matrix *m,
                           weft_amg_numbers *columns) {
    conversion c = {*csr, s->hierarchy->unknowns, sign_of(s->hierarchy), .out = m->a};
    weft_range rows = weft_teams(csr->rows, csr->entries, 4);
    if (c.unknowns > 1) {
        WEFT_TRY(WEFT_TAKE(&m->work, c.out.row_start, csr->rows + 1));
        WEFT_TRY(weft_for_each(s->stream, &count_kept, rows, &c));
        WEFT_TRY(weft_scan(s->stream, c.out.row_start, csr->rows, &c.out.entries));
    }
    WEFT_TRY(weft_block_csr_reserve(&m->work, &c.out));
    if (csr->index_type == WEFT_I64)
        WEFT_TRY(WEFT_TAKE(&m->work, c.wide_columns, c.out.entries));
    m->a = c.out;
    *columns = (weft_amg_numbers){c.wide_columns ? (void *)c.wide_columns : c.out.columns,
                                  csr->index_type, c.out.entries};
    return weft_for_each(s->stream, &copy_kept, rows, &c);
}

static weft_status take_scalars(const weft_amg_setup *s, const weft_device_csr *csr,
                                weft_amg_matrix *m, weft_amg_numbers *columns) {
    const weft_amg_hierarchy *h = s->hierarchy;
    m->a = (weft_block_csr){csr->rows,    csr->entries, 1, 1, (uint32_t *)csr->row_start,
                            csr->columns, csr->values};
    *columns = (weft_amg_numbers){csr->columns, csr->index_type, csr->entries};
    if (h->unknowns > 1 || csr->type != WEFT_F64 || h->scale < 0)
        return convert(s, csr, m, columns);
    return h->ctx->ranks > 1 ? WEFT_TAKE(&m->work, m->a.columns, csr->entries) : WEFT_OK;
}

/* SpGEMM merges the entries into blocks, whatever their order and their holes. */
static weft_status merge_blocks(const weft_amg_setup *s, const weft_device_csr *csr,
                                weft_amg_matrix *m) {
    int size = s->hierarchy->unknowns;
    factoring f = {*csr, sign_of(s->hierarchy),
                   .left = {csr->rows / size, csr->entries, size, .width = 1},
                   .right = {csr->entries, csr->entries, 1, .width = size}};
    if (csr->entries > INT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "with near-null vectors and blocks that have holes, "
                                         "multigrid takes 2.1 billion entries on a rank");
    WEFT_TRY(WEFT_TAKE_ZEROED(&m->work, f.left.row_start, f.left.rows + 1));
    WEFT_TRY(WEFT_TAKE_ZEROED(&m->work, f.right.row_start, f.right.rows + 1));
    WEFT_TRY(weft_block_csr_reserve(&m->work, &f.left));
    WEFT_TRY(weft_block_csr_reserve(&m->work, &f.right));
    WEFT_TRY(weft_for_each(s->stream, &factor_row, weft_teams(csr->rows, csr->entries, 4), &f));
    WEFT_TRY(weft_spgemm(&m->work, &f.left, &f.right, 0, NULL, &m->a));
    weft_block_csr_give_back(&m->work, &f.left);
    weft_block_csr_give_back(&m->work, &f.right);
    return WEFT_OK;
}

static weft_status take_blocks(const weft_amg_setup *s, const weft_device_csr *csr,
                               weft_amg_matrix *m) {
    int size = s->hierarchy->unknowns;
    weft_tally tally;
    if (s->hierarchy->levels->total_nodes >= UINT32_MAX)
        return WEFT_FAIL(WEFT_ERR_LIMIT,
                         "with near-null vectors, multigrid takes 4.2 billion nodes");
    m->a = (weft_block_csr){csr->rows / size, csr->entries / size / size, size, .width = size};
    WEFT_TRY(WEFT_TAKE_ZEROED(&m->work, m->a.row_start, m->a.rows + 1));
    WEFT_TRY(weft_block_csr_reserve(&m->work, &m->a));
    WEFT_TRY(weft_tally_each(s->stream, &copy_blocks, weft_teams(csr->rows, csr->entries, 2 * size),
                             &(blocking){*csr, sign_of(s->hierarchy), m->a}, &tally));
    if (tally.sum[0] == 0)
        return WEFT_OK;
    weft_block_csr_give_back(&m->work, &m->a);
    return merge_blocks(s, csr, m);
}

weft_status weft_amg_take_matrix(weft_amg_setup *s, const weft_device_csr *csr,
                                 weft_amg_matrix *m) {
    weft_amg_level *level = s->hierarchy->levels;
    weft_amg_numbers columns;
    if (s->hierarchy->has_blocks) {
        WEFT_TRY(take_blocks(s, csr, m));
        columns = (weft_amg_numbers){m->a.columns, WEFT_I32, m->a.entries};
    } else {
        WEFT_TRY(take_scalars(s, csr, m, &columns));
    }
    level->total_entries = m->a.entries;
    WEFT_TOGETHER(&s->ranks, weft_reduce(s->ranks.ctx, &level->total_entries, 1, WEFT_SUM));
    return weft_amg_localize(&s->ranks, &level->halo, level->starts, columns, m->a.columns);
}

#endif
