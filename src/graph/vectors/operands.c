/* Checking the views of a reduction or an update, and merging their dimensions. */
#include "graph/vectors/operands.h"

#include "core/view.h"

enum {
    GPU_TILE_LENGTH = 256,
    CPU_TILE_LENGTH = 4096
};

static weft_status check_operand(const weft_graph *graph, const weft_view *given,
                                 const weft_view *v, const weft_view *first, const char *name) {
    if ((v->type != WEFT_F64 && v->type != WEFT_F32) || given->picks)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s must be of f64 or f32, without an index list",
                         name);
    if (v->type != first->type || v->dims != first->dims ||
        memcmp(v->extent, first->extent, (size_t)v->dims * sizeof *v->extent) != 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has another type or other extents than the rest",
                         name);
    const char *fault = weft_view_points(v, 0) > 0
                            ? weft_fault_of_array(&graph->ctx->device, v->array, v->type)
                            : NULL;
    return fault ? WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s %s", name, fault) : WEFT_OK;
}

/* The dimension with the shortest stride in the first view, among those that are left. */
static int fastest_dim(const weft_view *first, unsigned left) {
    int best = -1;
    for (int dim = 0; dim < first->dims; dim++)
        if (left >> dim & 1 && first->extent[dim] != 1 &&
            (best < 0 || llabs(first->stride[dim]) < llabs(first->stride[best])))
            best = dim;
    return best;
}

static void add_dim(weft_operands *o, const weft_view *views, int dim) {
    bool merges = o->dims > 0;
    for (int i = 0; merges && i < WEFT_OPERANDS; i++)
        merges = views[i].stride[dim] == o->stride[i][o->dims - 1] * o->extent[o->dims - 1];
    if (merges) {
        o->extent[o->dims - 1] *= views->extent[dim];
        return;
    }
    for (int i = 0; i < WEFT_OPERANDS; i++)
        o->stride[i][o->dims] = views[i].stride[dim];
    o->extent[o->dims++] = views->extent[dim];
}

static void cut_into_tiles(const weft_device *device, const weft_view *views, weft_operands *o) {
    *o = (weft_operands){.extent = {1},
                         .tile_length = weft_is_gpu(device) ? GPU_TILE_LENGTH : CPU_TILE_LENGTH,
                         .type = views->type};
    for (int i = 0; i < WEFT_OPERANDS; i++)
        o->offset[i] = views[i].offset;
    unsigned left = ~0U;
    for (int dim; (dim = fastest_dim(views, left)) >= 0; left &= ~(1U << dim))
        add_dim(o, views, dim);
    o->tiles = o->tiles_per_row = weft_ceil_div(o->extent[0], o->tile_length);
    for (int dim = 1; dim < o->dims; dim++)
        o->tiles *= o->extent[dim];
}

static bool are_same_elements(const weft_view *a, const weft_view *b) {
    bool same = (const char *)a->array + a->offset * a->element_bytes ==
                (const char *)b->array + b->offset * b->element_bytes;
    for (int dim = 0; dim < a->dims; dim++)
        same &= a->extent[dim] == 1 || a->stride[dim] == b->stride[dim];
    return same;
}

/* Elements are done in any order. The result's access is the one before the operands'. */
static weft_status check_result(const weft_graph *graph, const weft_view *views,
                                const char *const *names, int64_t first_access) {
    const weft_access *result = &graph->accesses[first_access];
    for (int dim = 0; dim < views->dims; dim++)
        if (views->extent[dim] > 1 && views->stride[dim] == 0)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s has a stride of 0", names[0]);
    for (const weft_access *a = result + 1; a < graph->accesses + graph->access_count; a++) {
        int64_t i = a->use - result->use;
        if (!are_same_elements(views, &views[i]) &&
            weft_regions_overlap(&result->region, &a->region))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s overlaps %s, without being the same view",
                             names[0], names[i]);
    }
    return WEFT_OK;
}

weft_status weft_graph_use_operands(weft_graph *graph, const weft_view *const *views,
                                    const char *const *names, bool writes, weft_operands *o) {
    weft_view ours[WEFT_OPERANDS] = {0};
    int64_t first_access = graph->access_count;
    WEFT_TRY(weft_activate(graph->ctx));
    for (int i = 0; i < WEFT_OPERANDS; i++) {
        if (i > 0 && !views[i]) {
            WEFT_TRY(weft_graph_use(graph, NULL, 0, false));
            continue;
        }
        WEFT_TRY(weft_in_file(names[i],
                              weft_graph_use_view(graph, views[i], writes && i == 0, &ours[i])));
        WEFT_TRY(check_operand(graph, views[i], &ours[i], ours, names[i]));
    }
    cut_into_tiles(&graph->ctx->device, ours, o);
    return writes && o->tiles > 0 ? check_result(graph, ours, names, first_access) : WEFT_OK;
}

weft_status weft_graph_use_scalar(weft_graph *graph, const double *scalar, bool writes) {
    const char *fault =
        scalar || writes ? weft_fault_of_array(&graph->ctx->device, scalar, WEFT_F64) : NULL;
    if (fault)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "a scalar %s", fault);
    WEFT_TRY(weft_graph_use(graph, scalar, scalar ? sizeof *scalar : 0, writes));
    weft_graph_align(graph, WEFT_F64);
    return WEFT_OK;
}
