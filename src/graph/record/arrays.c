/* Slots and bindings. Nodes name their arrays by slot, so that arrays can be swapped. The inferred
 * hazards hold while the arrays overlap as they did, so each new binding is checked, and cached. */
#include "graph/record/arrays.h"

#include "core/sort.h"
#include "graph/fields/fields.h"
#include "graph/loops/loop.h"

int weft_graph_slot_of(const weft_graph *graph, const void *recorded) {
    int slot = (int)weft_range_of(graph->recorded, graph->slot_count, (int64_t)(uintptr_t)recorded);
    return slot < graph->slot_count && graph->recorded[slot] == (int64_t)(uintptr_t)recorded ? slot
                                                                                             : -1;
}

static weft_status list_slots(weft_graph *graph) {
    for (int64_t use = 0; use < graph->use_count; use++)
        graph->spans[use] = (weft_pair){(uintptr_t)graph->used[use], (uint64_t)use};
    weft_sort_pairs(graph->spans, graph->spans + graph->use_count, graph->use_count);
    for (int64_t i = 0; i < graph->use_count; i++) {
        weft_pair use = graph->spans[i];
        if (i == 0 || use.key != graph->spans[i - 1].key) {
            void *array = graph->arrays[graph->slot_count] = graph->used[use.value];
            weft_slot *slot = &graph->slots[graph->slot_count];
            *slot = (weft_slot){INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN, .alignment = 1};
            if (array)
                WEFT_TRY(
                    weft_locate(&graph->ctx->device, "a node's array", array, &slot->location));
            graph->recorded[graph->slot_count++] = (int64_t)use.key;
        }
        graph->use_slots[use.value] = graph->slot_count - 1;
    }
    return WEFT_OK;
}

static int alignment_of(weft_type type) {
    return type == WEFT_BYTES ? 1 : (int)weft_type_bytes(type);
}

static void widen_slot(weft_graph *graph, int number, const weft_region *region, bool writes) {
    weft_slot *slot = &graph->slots[number];
    int64_t low = region->low - graph->recorded[number],
            high = region->high - graph->recorded[number];
    if (low == high)
        return;
    slot->low = weft_min(slot->low, low);
    slot->high = weft_max(slot->high, high);
    slot->written_low = writes ? weft_min(slot->written_low, low) : slot->written_low;
    slot->written_high = writes ? weft_max(slot->written_high, high) : slot->written_high;
    slot->changes |= writes;
}

/* A field counts as written, since its ghosts may be. */
static void measure_slots(weft_graph *graph) {
    for (const weft_graph_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        for (int64_t use = node->first_use; use < node->first_use + node->use_count; use++) {
            weft_slot *slot = &graph->slots[graph->use_slots[use]];
            slot->alignment = (int)weft_max(slot->alignment, alignment_of(graph->use_types[use]));
            slot->has_node = true;
        }
    }
    for (const weft_access *a = graph->accesses; a < graph->accesses + graph->access_count; a++)
        widen_slot(graph, graph->use_slots[a->use], &a->region, a->writes);
    for (const weft_graph_field *f = graph->fields; f < graph->fields + graph->field_count; f++)
        widen_slot(graph, weft_graph_slot_of(graph, f->view.array), &f->region, true);
    for (int i = 0; i < graph->rotations.count; i++)
        for (int use = graph->rotations.list[i].from; use < graph->rotations.list[i].to; use++)
            graph->slots[graph->use_slots[use]].changes = true;
}

static int64_t end_of(const weft_graph *graph, int slot) {
    return slot < 0 ? INT64_MIN : (int64_t)(uintptr_t)graph->arrays[slot] + graph->slots[slot].high;
}

static bool has_moved(const weft_graph *graph, int slot) {
    return (int64_t)(uintptr_t)graph->arrays[slot] != graph->recorded[slot];
}

/* Two arrays may overlap if neither is written, or if both are where they were recorded. Walking
 * them by their starts, it is enough to know how far each of the four kinds has reached. */
static weft_status check_overlaps(const weft_graph *graph) {
    enum {
        WRITTEN = 1,
        MOVED = 2,
        KINDS = 4
    };
    int count = 0, furthest[KINDS] = {-1, -1, -1, -1};
    for (int slot = 0; slot < graph->slot_count; slot++)
        if (graph->slots[slot].low < graph->slots[slot].high)
            graph->spans[count++] = (weft_pair){
                (uintptr_t)graph->arrays[slot] + (uint64_t)graph->slots[slot].low, (uint64_t)slot};
    weft_sort_pairs(graph->spans, graph->spans + count, count);
    for (const weft_pair *span = graph->spans; span < graph->spans + count; span++) {
        int slot = (int)span->value;
        int kind = (graph->slots[slot].written_low < graph->slots[slot].written_high) * WRITTEN +
                   has_moved(graph, slot) * MOVED;
        for (int other = 0; other < KINDS; other++)
            if ((kind | other) == (WRITTEN | MOVED) &&
                end_of(graph, furthest[other]) > (int64_t)span->key)
                return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                                 "the views of the arrays at %p and %p would overlap or "
                                 "interleave, so neither can be swapped in; describe the parts of "
                                 "one array by their offset, or in Fortran with within=",
                                 graph->arrays[furthest[other]], graph->arrays[slot]);
        if (end_of(graph, slot) > end_of(graph, furthest[kind]))
            furthest[kind] = slot;
    }
    return WEFT_OK;
}

static weft_status check_plans(const weft_graph *graph) {
    for (const weft_graph_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        for (int i = 0; node->plan && !node->is_routed && i < node->use_count; i++) {
            int slot = graph->use_slots[node->first_use + i];
            if (has_moved(graph, slot))
                WEFT_TRY(weft_exchange_check_array(node->plan, i, graph->arrays[slot]));
        }
    }
    for (const weft_follower *f = graph->followers; f < graph->followers + graph->follower_count;
         f++)
        if (f->plan == graph->refresh && has_moved(graph, f->slot))
            WEFT_TRY(weft_exchange_check_array(f->plan, f->number, graph->arrays[f->slot]));
    return WEFT_OK;
}

static weft_status check_arrays(const weft_graph *graph) {
    for (int slot = 0; slot < graph->slot_count; slot++) {
        const void *array = graph->arrays[slot];
        if (!has_moved(graph, slot))
            continue;
        if (!array || !graph->recorded[slot])
            return WEFT_FAIL(WEFT_ERR_ARGUMENT, "an array cannot be swapped with null");
        if ((uintptr_t)array % (uintptr_t)graph->slots[slot].alignment)
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "the array at %p is not aligned as the one that it replaces", array);
        weft_location now, before = graph->slots[slot].location;
        WEFT_TRY(weft_locate(&graph->ctx->device, "the other array", array, &now));
        if ((now >= WEFT_IN_MANAGED) != (before >= WEFT_IN_MANAGED))
            return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                             "an array on the host cannot be swapped with one on the GPU");
    }
    WEFT_TRY(check_plans(graph));
    return check_overlaps(graph);
}

void weft_graph_rotate(weft_graph *graph) {
    for (const weft_edge *r = graph->rotations.list;
         r < graph->rotations.list + graph->rotations.count; r++) {
        const int *slots = graph->use_slots;
        void *first = graph->arrays[slots[r->from]];
        for (int use = r->from; use < r->to; use++)
            graph->arrays[slots[use]] = use + 1 < r->to ? graph->arrays[slots[use + 1]] : first;
        graph->program.binding = NULL;
    }
}

static weft_status check_rotation(const weft_graph *graph, weft_edge uses) {
    for (int use = uses.from; use < uses.to; use++)
        if (graph->slots[graph->use_slots[use]].has_node || !graph->used[use])
            return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "no view has any array of the rotation that starts with %p; a view must have "
                     "that very pointer, and reach its part by offset",
                     graph->used[uses.from]);
}

/* Rotating once finds nearly every mistake at the build, and not in the second step. */
static weft_status try_rotations(weft_graph *graph) {
    size_t bytes = (size_t)graph->slot_count * sizeof *graph->arrays;
    for (int i = 0; graph->access_count > 0 && i < graph->rotations.count; i++)
        WEFT_TRY(check_rotation(graph, graph->rotations.list[i]));
    weft_graph_rotate(graph);
    weft_status status = check_arrays(graph);
    memcpy(graph->arrays, graph->recorded, bytes);
    return status;
}

static bool has_arrays_of_plan(const weft_graph *graph, const weft_graph_node *node) {
    for (int i = 0; i < node->use_count; i++)
        if (graph->used[node->first_use + i] != weft_exchange_array(node->plan, i))
            return false;
    return true;
}

static weft_status add_follower(weft_graph *graph, weft_exchange *plan) {
    weft_exchange_traits traits;
    WEFT_TRY(weft_exchange_get_traits(plan, false, &traits));
    for (int i = 0; i < traits.arrays; i++) {
        void *array = weft_exchange_array(plan, i);
        WEFT_TRY(WEFT_GROW(graph->followers, graph->follower_count));
        graph->followers[graph->follower_count++] =
            (weft_follower){plan, i, weft_graph_slot_of(graph, array), array};
    }
    return WEFT_OK;
}

/* A plan that was recorded on several sets of arrays follows the one that it still has. */
static weft_status list_followers(weft_graph *graph) {
    for (const weft_graph_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->is_users_plan && has_arrays_of_plan(graph, node))
            WEFT_TRY(add_follower(graph, node->plan));
    return graph->refresh ? add_follower(graph, graph->refresh) : WEFT_OK;
}

/* A plan that the user, or another graph, has moved in the meantime stays where it is. */
void weft_graph_update_plans(weft_graph *graph) {
    for (int64_t i = 0; i < graph->follower_count; i++) {
        weft_follower *f = &graph->followers[i];
        if (weft_exchange_array(f->plan, f->number) == f->array)
            weft_exchange_replace_array(f->plan, f->number, graph->arrays[f->slot]);
        f->array = graph->arrays[f->slot];
    }
    for (int i = 0; i < graph->loop_count; i++) {
        weft_graph_bind_body(graph->loops[i]->body);
        weft_graph_update_plans(graph->loops[i]->body);
    }
}

weft_status weft_graph_seal(weft_graph *graph) {
    WEFT_TRY(WEFT_NEW(graph->use_slots, graph->use_count));
    WEFT_TRY(WEFT_NEW(graph->recorded, graph->use_count));
    WEFT_TRY(WEFT_NEW(graph->arrays, graph->use_count));
    WEFT_TRY(WEFT_NEW(graph->slots, graph->use_count));
    WEFT_TRY(WEFT_NEW(graph->spans, 2 * graph->use_count));
    WEFT_TRY(list_slots(graph));
    measure_slots(graph);
    WEFT_TRY(list_followers(graph));
    WEFT_TRY(try_rotations(graph));
    graph->is_sealed = true;
    return WEFT_OK;
}

weft_status weft_graph_prepare_bindings(weft_graph *graph) {
    weft_program *p = &graph->program;
    for (weft_binding *b = p->bindings; !graph->is_own && b < p->bindings + WEFT_BINDINGS; b++) {
        WEFT_TRY(WEFT_NEW(b->arrays, graph->slot_count));
        WEFT_TRY(WEFT_NEW_ZEROED(b->captures, p->segment_count));
    }
    return WEFT_OK;
}

void weft_graph_drop_captures(const weft_graph *graph, weft_binding *binding) {
    for (int i = 0; binding->captures && i < graph->program.segment_count; i++) {
        if (binding->captures[i])
            graph->ctx->device.ops->destroy_capture(binding->captures[i]);
        binding->captures[i] = NULL;
    }
}

static weft_binding *find_binding(weft_graph *graph) {
    weft_program *p = &graph->program;
    for (weft_binding *b = p->bindings; b < p->bindings + WEFT_BINDINGS; b++)
        if (b->is_valid &&
            memcmp(b->arrays, graph->arrays, (size_t)graph->slot_count * sizeof *b->arrays) == 0)
            return b;
    return NULL;
}

weft_status weft_graph_choose_binding(weft_graph *graph) {
    weft_program *p = &graph->program;
    if (!p->binding)
        p->binding = find_binding(graph);
    if (p->binding)
        return WEFT_OK;
    WEFT_TRY(check_arrays(graph));
    p->binding = &p->bindings[p->oldest_binding];
    p->oldest_binding = (p->oldest_binding + 1) % WEFT_BINDINGS;
    weft_graph_drop_captures(graph, p->binding);
    memcpy(p->binding->arrays, graph->arrays, (size_t)graph->slot_count * sizeof *graph->arrays);
    p->binding->is_valid = true;
    p->binding->has_run = false;
    return WEFT_OK;
}

/* A loop's node uses every array of its body. */
static void **in_parent(const weft_graph *body, int slot) {
    const void *recorded;
    memcpy(&recorded, &body->recorded[slot], sizeof recorded);
    return &body->parent->arrays[weft_graph_slot_of(body->parent, recorded)];
}

void weft_graph_bind_body(weft_graph *body) {
    for (int slot = 0; slot < body->slot_count; slot++) {
        if (body->arrays[slot] != *in_parent(body, slot))
            body->program.binding = NULL;
        body->arrays[slot] = *in_parent(body, slot);
    }
}

/* The nodes before the loop have run with the old binding, so they can be captured next time. */
weft_status weft_graph_follow_body(const weft_graph *body) {
    weft_program *p = &body->parent->program;
    for (int slot = 0; slot < body->slot_count; slot++)
        *in_parent(body, slot) = body->arrays[slot];
    if (p->binding)
        p->binding->has_run = true;
    p->binding = NULL;
    return weft_graph_choose_binding(body->parent);
}

static bool swap(weft_graph *graph, void *array, void *other) {
    bool found = !array && !other;
    for (void **at = graph->arrays; at < graph->arrays + graph->slot_count; at++) {
        found |= *at == array || *at == other;
        *at = *at == array ? other : *at == other ? array : *at;
    }
    return found;
}

weft_status weft_graph_swap(weft_graph *graph, void *array, void *other) {
    WEFT_TRY(weft_graph_require_idle(graph));
    if (!swap(graph, array, other))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the graph has no view of either array");
    graph->program.binding = find_binding(graph);
    weft_status status = graph->program.binding ? WEFT_OK : check_arrays(graph);
    if (status != WEFT_OK)
        swap(graph, array, other);
    weft_graph_update_plans(graph);
    return status;
}

weft_status weft_graph_get_array(const weft_graph *graph, const void *recorded, void **array) {
    WEFT_REQUIRE(graph);
    WEFT_REQUIRE(array);
    if (!graph->is_sealed || weft_graph_slot_of(graph, recorded) < 0)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the graph has not been built, or was not recorded with that array");
    *array = graph->arrays[weft_graph_slot_of(graph, recorded)];
    return WEFT_OK;
}

void weft_graph_bind(weft_graph *graph, const void *stand_in, const void *array) {
    int slot = weft_graph_slot_of(graph, stand_in);
    if (slot >= 0)
        graph->arrays[slot] = (void *)array;
}
