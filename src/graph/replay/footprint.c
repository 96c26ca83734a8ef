/* Listing a graph's arrays, marking the bytes of its views, and copying all that to the host. */
#include "graph/replay/footprint.h"

#include "core/sort.h"
#include "core/text.h"
#include "graph/fields/fields.h"
#include "graph/record/arrays.h"

static int64_t address_of(const void *pointer) {
    return (int64_t)(uintptr_t)pointer;
}

static void list_spans(weft_node_footprint *f, weft_pair *sorted) {
    const weft_graph *root = f->root;
    int count = 0;
    for (int slot = 0; slot < root->slot_count; slot++)
        if (root->slots[slot].low < root->slots[slot].high)
            sorted[count++] = (weft_pair){
                (uint64_t)(address_of(root->arrays[slot]) + root->slots[slot].low), (uint64_t)slot};
    weft_sort_pairs(sorted, sorted + count, count);
    for (const weft_pair *next = sorted; next < sorted + count; next++) {
        const weft_slot *slot = &root->slots[next->value];
        char *start = (char *)root->arrays[next->value] + slot->low;
        weft_memory_span *last = f->count > 0 ? &f->spans[f->count - 1] : NULL;
        if (!last || address_of(start) >= address_of(last->start) + last->bytes)
            *(last = &f->spans[f->count++]) =
                (weft_memory_span){start, .at = weft_round_up(f->bytes, 8) + address_of(start) % 8};
        last->bytes = weft_max(last->bytes, address_of(start) - address_of(last->start) +
                                                slot->high - slot->low);
        last->changes |= slot->changes;
        f->bytes = last->at + last->bytes;
    }
}

static void mark_axes(uint8_t *first, const weft_axis *axes, int count, int64_t run,
                      uint8_t marks) {
    for (int64_t i = 0; count == 0 && i < run; i++)
        first[i] |= marks;
    for (int64_t step = 0; count > 0 && step <= axes->last; step++)
        mark_axes(first + step * axes->stride, axes + 1, count - 1, run, marks);
}

static uint8_t marks_of_type(weft_type type) {
    return type == WEFT_I32 || type == WEFT_I64    ? WEFT_IS_INTEGER
           : type == WEFT_F32 || type == WEFT_C64  ? WEFT_IS_F32
           : type == WEFT_F64 || type == WEFT_C128 ? WEFT_IS_F64
                                                   : 0;
}

/* A region lies in its slot's array as that was recorded. */
static weft_region moved(const weft_graph *graph, int slot, weft_region region) {
    int64_t shift = address_of(graph->arrays[slot]) - graph->recorded[slot];
    region.low += shift;
    region.high += shift;
    return region;
}

static void mark(const weft_node_footprint *f, weft_region region, uint8_t marks) {
    for (const weft_memory_span *s = f->spans; s < f->spans + f->count; s++) {
        int64_t at = region.low - address_of(s->start);
        if (region.low == region.high || at < 0 || region.high - address_of(s->start) > s->bytes)
            continue;
        for (int64_t i = 0; i < (region.picks ? region.pick_count : 1); i++)
            mark_axes(f->marks + s->at + at + (region.picks ? region.picks[i] : 0), region.axes,
                      region.axis_count, region.run, s->changes ? marks : marks & ~WEFT_MAY_CHANGE);
    }
}

static weft_region present_region(const weft_graph *graph, const weft_access *a) {
    return moved(graph, graph->use_slots[a->use], a->region);
}

static weft_region present_field(const weft_graph *root, int number) {
    const weft_graph_field *field = &root->fields[number];
    return moved(root, weft_graph_slot_of(root, field->view.array), field->region);
}

weft_status weft_footprint_make(const weft_graph *graph, const weft_graph_node *node,
                                weft_node_footprint *f) {
    const weft_graph *root = weft_outermost(graph);
    *f = (weft_node_footprint){.root = root};
    WEFT_TRY(WEFT_NEW(f->spans, root->slot_count));
    list_spans(f, root->spans);
    WEFT_TRY(WEFT_NEW_ZEROED(f->marks, f->bytes));
    for (const weft_access *a = root->accesses; a < root->accesses + root->access_count; a++)
        mark(f, present_region(root, a), WEFT_MAY_CHANGE | marks_of_type(root->use_types[a->use]));
    for (int field = 0; field < root->field_count; field++)
        mark(f, present_field(root, field),
             WEFT_MAY_CHANGE | marks_of_type(root->fields[field].view.type));
    for (const weft_access *a = graph->accesses; a < graph->accesses + graph->access_count; a++)
        if (a->node == node - graph->nodes)
            mark(f, present_region(graph, a), a->writes ? WEFT_IS_WRITTEN : WEFT_IS_READ);
    return WEFT_OK;
}

void weft_footprint_free(weft_node_footprint *f) {
    free(f->spans);
    free(f->marks);
}

weft_status weft_footprint_load(const weft_node_footprint *f, uint8_t *image) {
    for (const weft_memory_span *s = f->spans; s < f->spans + f->count; s++)
        WEFT_TRY(
            weft_device_copy(&f->root->ctx->stream, image + s->at, s->start, (size_t)s->bytes));
    return WEFT_OK;
}

weft_status weft_footprint_store(const weft_node_footprint *f, const uint8_t *image) {
    for (const weft_memory_span *s = f->spans; s < f->spans + f->count; s++)
        if (s->changes)
            WEFT_TRY(
                weft_device_copy(&f->root->ctx->stream, s->start, image + s->at, (size_t)s->bytes));
    return WEFT_OK;
}

/* How far the address lies past the start of a slot's array, if it is within the slot's views. */
static int64_t distance_into(const weft_graph *root, int slot, int64_t address) {
    int64_t distance = address - address_of(root->arrays[slot]);
    return distance >= root->slots[slot].low && distance < root->slots[slot].high ? distance
                                                                                  : INT64_MAX;
}

static void name_users(const weft_graph *root, int slot, char *text, size_t size) {
    for (int field = 0; field < root->field_count; field++)
        if (weft_graph_slot_of(root, root->fields[field].view.array) == slot)
            weft_append(text, size, ", field %d", field);
    const weft_access *user = NULL;
    for (const weft_access *a = root->accesses; a < root->accesses + root->access_count; a++)
        if (root->use_slots[a->use] == slot && (!user || (a->writes && !user->writes)))
            user = a;
    if (user)
        weft_append(text, size, ", which '%s' %s", root->nodes[user->node].name,
                    user->writes ? "writes" : "reads");
}

void weft_footprint_describe(const weft_node_footprint *f, int64_t at, char *text, size_t size) {
    const weft_graph *root = f->root;
    const weft_memory_span *s = f->spans;
    while (at >= s->at + s->bytes)
        s++;
    int64_t address = address_of(s->start) + at - s->at;
    int best = 0;
    for (int slot = 1; slot < root->slot_count; slot++)
        if (llabs(distance_into(root, slot, address)) < llabs(distance_into(root, best, address)))
            best = slot;
    int unit = root->slots[best].alignment;
    text[0] = 0;
    weft_append(text, size, "%s %" PRId64 ", from 0, of the array at 0x%" PRIx64,
                unit > 1 ? "element" : "byte", distance_into(root, best, address) / unit,
                (uint64_t)root->recorded[best]);
    name_users(root, best, text, size);
}
