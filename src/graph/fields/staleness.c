/* Where ghosts are stale: a data-flow analysis over the step, which repeats.
 *
 * The statements that read ghosts are the same on all ranks. So what each needs, and what is
 * written between them, is united over the ranks, and all place the same exchanges. */
#include "graph/fields/fields.h"

#include "graph/record/record.h"

/* Each has a set of fields for every statement, and one more for the end of the step. */
typedef struct flow {
    weft_graph *graph;
    const weft_graph *root;
    int words;
    uint64_t *needed, *written; /* the second: since the statement before */
    uint64_t *awaited;          /* needed here or later, before the next write */
    uint64_t *exchanged;
    uint64_t *stale, *inherited; /* one set each; the second is still as the step found it */
} flow;

static uint64_t *set_at(const flow *f, uint64_t *sets, int statement) {
    return sets + (int64_t)statement * f->words;
}

/* Only a statement that lists fields is at the same place among the other nodes on all ranks. */
static void list_writes(const flow *f) {
    const weft_graph *graph = f->graph;
    int next = 0;
    for (const weft_access *a = graph->accesses; a < graph->accesses + graph->access_count; a++) {
        while (next < graph->statement_count &&
               (!graph->statements[next].list_fields || graph->statements[next].node <= a->node))
            next++;
        for (int field = 0; a->writes && field < f->root->field_count; field++)
            if (weft_touches(&a->region, &f->root->fields[field]))
                weft_put_field(set_at(f, f->written, next), field);
    }
}

/* Collective. */
static weft_status gather_facts(const flow *f) {
    const weft_graph *graph = f->graph;
    int last = graph->statement_count;
    list_writes(f);
    for (int i = 0; i < last; i++)
        if (graph->statements[i].list_fields)
            graph->statements[i].list_fields(graph->statements[i].self, set_at(f, f->needed, i),
                                             set_at(f, f->written, i + 1));
    WEFT_TRY(weft_unite(graph->ctx, f->needed, 2 * (last + 1) * f->words));
    for (int64_t word = (int64_t)last * f->words - 1; word >= 0; word--)
        f->awaited[word] =
            f->needed[word] | (f->awaited[word + f->words] & ~f->written[word + f->words]);
    return WEFT_OK;
}

static bool lacks_ghosts(const flow *f, const uint64_t *needed) {
    for (int word = 0; word < f->words; word++)
        if (needed[word] & f->stale[word])
            return true;
    return false;
}

/* An exchange also takes the stale fields that later statements need, which saves their messages.
 * Sets `assumed_fresh` to those that are read as the step found them. */
static void walk_step(const flow *f, const uint64_t *stale_at_start) {
    uint64_t *assumed = f->graph->assumed_fresh;
    for (int word = 0; word < f->words; word++) {
        f->stale[word] = stale_at_start[word];
        f->inherited[word] = ~stale_at_start[word];
        assumed[word] = 0;
    }
    for (int i = 0; i <= f->graph->statement_count; i++) {
        for (int word = 0; word < f->words; word++) {
            f->stale[word] |= set_at(f, f->written, i)[word];
            f->inherited[word] &= ~f->stale[word];
            assumed[word] |= f->inherited[word] & set_at(f, f->needed, i)[word];
        }
        bool exchanges = lacks_ghosts(f, set_at(f, f->needed, i));
        for (int word = 0; word < f->words; word++) {
            uint64_t taken = exchanges ? f->stale[word] & set_at(f, f->awaited, i)[word] : 0;
            set_at(f, f->exchanged, i)[word] = taken;
            f->stale[word] &= ~taken;
        }
    }
}

static bool lie_alike(const weft_graph_field *a, const weft_graph_field *b) {
    const weft_view *v = &a->view, *w = &b->view;
    size_t bytes = (size_t)v->dims * sizeof *v->extent;
    return a->decomposition == b->decomposition && v->offset == w->offset && v->dims == w->dims &&
           v->element_bytes == w->element_bytes && memcmp(v->extent, w->extent, bytes) == 0 &&
           memcmp(v->stride, w->stride, bytes) == 0;
}

/* The field that lies in `array` as this one does in its own, or -1. */
static int field_in(const flow *f, const weft_graph_field *field, const void *array) {
    for (int other = 0; other < f->root->field_count; other++)
        if (f->root->fields[other].view.array == array && lie_alike(field, &f->root->fields[other]))
            return other;
    return -1;
}

/* The array, as it was recorded, that takes this one's place after the step's rotations. */
static const void *successor_of(const weft_graph *graph, const void *array) {
    for (int i = graph->rotations.count - 1; i >= 0; i--) {
        weft_edge uses = graph->rotations.list[i];
        int use = uses.from;
        while (use < uses.to && graph->used[use] != array)
            use++;
        if (use < uses.to)
            array = graph->used[use + 1 < uses.to ? use + 1 : uses.from];
    }
    return array;
}

static int successor_field(const flow *f, int number) {
    const weft_graph_field *field = &f->root->fields[number];
    return field_in(f, field, successor_of(f->graph, field->view.array));
}

/* Collective. Unites a set over the ranks, and says whether it then has more than *count fields. */
static weft_status unite(const flow *f, uint64_t *set, int *count, bool *has_grown) {
    int before = *count;
    WEFT_TRY(weft_unite(f->graph->ctx, set, f->words));
    *count = 0;
    for (int word = 0; word < f->words; word++)
        *count += __builtin_popcountll(set[word]);
    *has_grown = *count > before;
    return WEFT_OK;
}

/* Collective. Adds what the step leaves stale, until that is nothing new. */
static weft_status find_steady_state(const flow *f, uint64_t *stale_at_start) {
    int count = 0;
    for (bool has_grown = true; has_grown;) {
        walk_step(f, stale_at_start);
        for (int number = 0; number < f->root->field_count; number++) {
            int next = successor_field(f, number);
            if (f->root->fields[number].view.array && (next < 0 || weft_has_field(f->stale, next)))
                weft_put_field(stale_at_start, number);
        }
        WEFT_TRY(unite(f, stale_at_start, &count, &has_grown));
    }
    return WEFT_OK;
}

/* Collective. A field that passes through a step untouched must be fresh at its start too, if it
 * then rotates into the place of one that must. */
static weft_status assume_through_rotations(const flow *f) {
    uint64_t *assumed = f->graph->assumed_fresh;
    int count = 0;
    for (bool has_grown = true; has_grown;) {
        for (int number = 0; number < f->root->field_count; number++) {
            int next = weft_has_field(assumed, number) ? successor_field(f, number) : -1;
            if (f->root->fields[number].view.array && next >= 0 &&
                weft_has_field(f->inherited, next))
                weft_put_field(assumed, next);
        }
        WEFT_TRY(unite(f, assumed, &count, &has_grown));
    }
    return WEFT_OK;
}

/* For the loop that has this graph as its body. */
static void list_written_fields(const flow *f) {
    uint64_t *all = f->graph->written_fields;
    for (int64_t word = 0; word < (f->graph->statement_count + INT64_C(1)) * f->words; word++)
        all[word % f->words] |= f->written[word];
    for (int number = 0; number < f->root->field_count; number++) {
        const void *array = f->root->fields[number].view.array;
        if (successor_of(f->graph, array) != array)
            weft_put_field(all, number);
    }
}

/* Collective. */
static weft_status add_exchanges(const flow *f) {
    weft_graph *graph = f->graph;
    for (int i = 0; i < graph->statement_count; i++) {
        weft_statement *s = &graph->statements[i];
        weft_exchange *plan;
        WEFT_TRY(weft_graph_plan_exchange(graph, set_at(f, f->exchanged, i), &plan));
        if (!plan)
            continue;
        WEFT_TRY(weft_agree(
            graph->ctx, weft_graph_open_own_plan(graph, graph->nodes[s->node].name, "halo", plan)));
        weft_graph_attach(graph, s->node, true);
        s->exchange = graph->current;
    }
    return graph->parent ? WEFT_OK
                         : weft_graph_plan_exchange(graph, graph->assumed_fresh, &graph->refresh);
}

/* Collective. */
static weft_status place(flow *f, uint64_t *room, bool repeats) {
    int64_t words = (f->graph->statement_count + INT64_C(1)) * f->words;
    uint64_t **sets[] = {&f->needed, &f->written, &f->awaited, &f->exchanged, &f->stale};
    for (int64_t i = 0; i < 5; i++)
        *sets[i] = room + i * words;
    f->inherited = f->stale + f->words;
    uint64_t *stale_at_start = f->inherited + f->words;
    memset(stale_at_start, repeats ? 0 : -1, (size_t)f->words * sizeof *stale_at_start);
    WEFT_TRY(gather_facts(f));
    WEFT_TRY(find_steady_state(f, stale_at_start));
    WEFT_TRY(assume_through_rotations(f));
    list_written_fields(f);
    return add_exchanges(f);
}

static weft_status allocate(const flow *f, uint64_t **room) {
    WEFT_TRY(WEFT_NEW_ZEROED(f->graph->assumed_fresh, f->words));
    WEFT_TRY(WEFT_NEW_ZEROED(f->graph->written_fields, f->words));
    return WEFT_NEW_ZEROED(*room, (4 * (f->graph->statement_count + INT64_C(1)) + 3) * f->words);
}

weft_status weft_graph_place_exchanges(weft_graph *graph, bool repeats) {
    flow f = {graph, weft_outermost(graph), .words = weft_field_words(graph)};
    uint64_t *room = NULL;
    if (f.root->field_count == 0)
        return WEFT_OK;
    weft_status status = weft_agree(graph->ctx, allocate(&f, &room));
    if (status == WEFT_OK)
        status = place(&f, room, repeats);
    free(room);
    return status;
}
