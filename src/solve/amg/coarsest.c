/* The direct solver of the coarsest level: a dense generalised inverse. The level has so few rows
 * that the host makes it sooner than a GPU would. */
#include "core/memory.h"
#include "solve/amg/dense.h"
#include "solve/amg/steps.h"

typedef struct copies {
    weft_block_csr a;
    double *noise_scales, *dense;
    double *matrix, *vectors; /* for the null space: the dense matrix, and room for three vectors */
} copies;

static void scatter_blocks(const weft_block_csr *a, double *dense) {
    int size = a->height;
    int64_t n = a->rows * size;
    const double *value = a->values;
    for (int64_t node = 0; node < a->rows; node++)
        for (uint32_t at = a->row_start[node]; at < a->row_start[node + 1]; at++)
            for (int r = 0; r < size; r++)
                for (int c = 0; c < size; c++)
                    dense[(node * size + r) * n + (int64_t)a->columns[at] * size + c] = *value++;
}

/* G = Q G Q', where Q = I - v v' W / (v' W v) takes out the null vector v. */
static void project(double *g, int64_t n, const double *weights, const double *v, double *image) {
    double norm = 0, energy = 0;
    for (int64_t i = 0; i < n; i++)
        norm += v[i] * weights[i] * v[i];
    for (int64_t i = 0; norm > 0 && i < n; i++) {
        image[i] = 0;
        for (int64_t j = 0; j < n; j++)
            image[i] += g[i * n + j] * (weights[j] * v[j] / norm);
        energy += image[i] * (weights[i] * v[i] / norm);
    }
    for (int64_t i = 0; norm > 0 && i < n; i++)
        for (int64_t j = 0; j < n; j++)
            g[i * n + j] += energy * (v[i] * v[j]) - (image[i] * v[j] + v[i] * image[j]);
}

/* An unknown that is held at 0 would act as a point source for all of b that has no solution, and
 * so amplify it. The noise scales stand in for the sizes of the aggregates. */
static void remove_null_space(copies *host, int64_t n) {
    double *g = host->dense, *v = host->vectors, *held = v + n, *image = held + n;
    for (int64_t k = 0; k < n; k++)
        held[k] = g[k * n + k] == 0;
    for (int64_t k = 0; k < n; k++) {
        for (int64_t i = 0; held[k] != 0 && i < n; i++) {
            v[i] = i == k;
            for (int64_t j = 0; j < n; j++)
                v[i] -= g[i * n + j] * host->matrix[j * n + k];
        }
        if (held[k] != 0)
            project(g, n, host->noise_scales, v, image);
    }
}

static weft_status invert(const weft_amg_setup *s, weft_amg_level *level, const weft_amg_matrix *m,
                          copies *host) {
    const weft_amg_hierarchy *h = s->hierarchy;
    int64_t n = level->nodes * level->size;
    WEFT_TRY(WEFT_DOWNLOAD(s->stream, host->a.row_start, m->a.row_start, m->a.rows + 1));
    WEFT_TRY(WEFT_DOWNLOAD(s->stream, host->a.columns, m->a.columns, m->a.entries));
    WEFT_TRY(WEFT_DOWNLOAD(s->stream, host->a.values, m->a.values,
                           m->a.entries * weft_block_area(&m->a)));
    WEFT_TRY(WEFT_DOWNLOAD(s->stream, host->noise_scales, m->noise_scales, n));
    WEFT_TRY(WEFT_NEW_ZEROED(host->dense, n * n));
    scatter_blocks(&host->a, host->dense);
    WEFT_TRY(WEFT_NEW_ZEROED(host->matrix, n * n));
    WEFT_TRY(WEFT_NEW(host->vectors, 3 * n));
    scatter_blocks(&host->a, host->matrix);
    weft_amg_invert(host->dense, (int)n, host->noise_scales,
                    h->has_blocks ? WEFT_AMG_BLOCK_NOISE : WEFT_AMG_SCALAR_NOISE, s->is_symmetric);
    if (s->is_symmetric)
        remove_null_space(host, n);
    for (int64_t k = 0; k < n * n; k++)
        host->dense[k] /= fabs(h->scale);
    level->op.rows = (weft_amg_rows){.count = n, .entries = n * n, .lanes = WEFT_MAX_TEAM_LANES};
    return WEFT_TAKE_COPY(&level->op.held, level->op.dense, host->dense, n * n);
}

weft_status weft_amg_invert_coarsest(weft_amg_setup *s, weft_amg_level *level,
                                     const weft_amg_matrix *m) {
    copies host = {.a = {m->a.rows, m->a.entries, m->a.height, .width = m->a.width}};
    weft_status status = invert(s, level, m, &host);
    void *arrays[] = {host.a.row_start, host.a.columns, host.a.values, host.noise_scales,
                      host.dense,       host.matrix,    host.vectors};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    return status;
}
