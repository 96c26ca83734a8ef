/* One order for the exchanges of all ranks.
 *
 * It respects what each rank's dependencies say, and every rank waits for its exchanges in that
 * order. The first that has not ended then needs only work that can run, so none waits for ever.
 * Ranks know an exchange by its plan's channel, and by which run of that plan it is. A driven node
 * counts as an exchange too, and is known by its place among the recorded ones. */
#include "graph/schedule/exchange_order.h"

#include "core/sort.h"
#include "core/text.h"

enum {
    MAX_EXCHANGES = 20000,
    FIRST_DRIVEN_KEY = 1 << 30 /* above all channels */
};

typedef enum visit {
    NOT_SEEN,
    ON_THE_PATH,
    PLACED
} visit;

typedef struct ordering {
    const weft_graph *graph;
    const weft_problem *problem;
    const int *order;
    int count, words;
    weft_pair *exchanges; /* a channel and a task, ascending; then room for sorting */
    int64_t *keys;
    uint64_t *before; /* a row of bits for each exchange */
    uint64_t *marks;  /* by task */
    visit *visits;
    int *path, *next, last;
} ordering;

static const weft_graph_node *node_of(const ordering *o, int exchange) {
    return &o->graph->nodes[o->order[o->exchanges[exchange].value]];
}

static weft_status list_exchanges(ordering *o) {
    int tasks = o->graph->count;
    WEFT_TRY(WEFT_NEW(o->exchanges, 3 * tasks));
    for (int task = 0; task < tasks; task++) {
        const weft_graph_node *node = &o->graph->nodes[o->order[task]];
        if (node->plan && node->traits.channel >= 0)
            o->exchanges[o->count++] = (weft_pair){(uint64_t)node->traits.channel, (uint64_t)task};
        else if (node->drive && o->graph->ctx->ranks > 1)
            o->exchanges[o->count++] =
                (weft_pair){FIRST_DRIVEN_KEY + (uint64_t)node->statement, (uint64_t)task};
    }
    if (o->count > MAX_EXCHANGES)
        return WEFT_FAIL(WEFT_ERR_LIMIT, "a graph has at most %d exchanges, not %d", MAX_EXCHANGES,
                         o->count);
    weft_sort_pairs(o->exchanges, o->exchanges + tasks, o->count);
    o->words = o->count / 64 + 1;
    WEFT_TRY(WEFT_NEW(o->keys, o->count));
    WEFT_TRY(WEFT_NEW(o->path, o->count));
    WEFT_TRY(WEFT_NEW(o->marks, tasks));
    WEFT_TRY(WEFT_NEW_ZEROED(o->next, o->count));
    WEFT_TRY(WEFT_NEW_ZEROED(o->visits, o->count));
    return WEFT_NEW_ZEROED(o->before, (int64_t)o->count * o->words);
}

static int64_t identity(const ordering *o, int exchange) {
    return 2 * (int64_t)o->exchanges[exchange].key + node_of(o, exchange)->reverse;
}

static weft_status require_same_exchanges(const ordering *o) {
    const weft_context *ctx = o->graph->ctx;
    for (int i = 0; i < o->count; i++)
        o->keys[i] = identity(o, i);
    WEFT_TRY(weft_broadcast(ctx, o->keys, o->count * (int)sizeof *o->keys, 0));
    for (int i = 0; i < o->count; i++)
        if (o->keys[i] != identity(o, i))
            return WEFT_FAIL(
                WEFT_ERR_ARGUMENT,
                "%s: rank 0 runs another plan in its place, or this one in the other direction",
                node_of(o, i)->name);
    return WEFT_OK;
}

/* Finds what follows each of 64 exchanges. The problem's closure may be only a band. */
static void fill_word(const ordering *o, int word) {
    const weft_dag *dag = &o->problem->dag;
    memset(o->marks, 0, (size_t)dag->count * sizeof *o->marks);
    for (int exchange = 64 * word; exchange < weft_min(64 * word + 64, o->count); exchange++)
        WEFT_FOR_EACH(later, dag->after, o->exchanges[exchange].value)
            o->marks[*later] |= UINT64_C(1) << exchange % 64;
    for (int task = 0; task < dag->count; task++)
        WEFT_FOR_EACH(earlier, dag->before, task)
            o->marks[task] |= o->marks[*earlier];
    for (int later = 0; later < o->count; later++)
        o->before[(int64_t)later * o->words + word] = o->marks[o->exchanges[later].value];
}

static weft_status unite_dependencies(const ordering *o) {
    for (int word = 0; word < o->words; word++)
        fill_word(o, word);
    return weft_unite(o->graph->ctx, o->before, o->count * o->words);
}

static weft_status report_cycle(const ordering *o, int depth, int repeated) {
    char names[WEFT_MESSAGE_BYTES] = "";
    for (; o->path[depth] != repeated; depth--)
        weft_append(names, sizeof names, " -> %s", node_of(o, o->path[depth])->name);
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the ranks' dependencies together form a cycle: %s%s -> %s",
                     node_of(o, repeated)->name, names, node_of(o, repeated)->name);
}

static int next_unplaced_before(const ordering *o, int exchange) {
    const uint64_t *row = o->before + (int64_t)exchange * o->words;
    for (int *at = &o->next[exchange]; *at < o->count; ++*at)
        if (row[*at / 64] >> *at % 64 & 1 && o->visits[*at] != PLACED)
            return *at;
    return -1;
}

/* Places an exchange after all that must precede it. */
static weft_status place(ordering *o, int wanted) {
    o->path[0] = wanted;
    for (int depth = 0; depth >= 0 && o->visits[wanted] != PLACED;) {
        int exchange = o->path[depth], earlier = next_unplaced_before(o, exchange);
        o->visits[exchange] = earlier < 0 ? PLACED : ON_THE_PATH;
        if (earlier >= 0 && o->visits[earlier] == ON_THE_PATH)
            return report_cycle(o, depth, earlier);
        if (earlier >= 0) {
            o->path[++depth] = earlier;
            continue;
        }
        o->problem->tasks[o->exchanges[exchange].value].ordered_after = o->last;
        o->last = (int)o->exchanges[exchange].value;
        depth--;
    }
    return WEFT_OK;
}

/* Where it is free to, the order follows that of recording, averaged over the ranks. */
static weft_status place_all(ordering *o) {
    weft_pair *wishes = o->exchanges + o->graph->count;
    for (int i = 0; i < o->count; i++)
        o->keys[i] = (int64_t)o->exchanges[i].value;
    WEFT_TRY(weft_reduce(o->graph->ctx, o->keys, o->count, WEFT_SUM));
    for (int i = 0; i < o->count; i++)
        wishes[i] = (weft_pair){(uint64_t)o->keys[i], (uint64_t)i};
    weft_sort_pairs(wishes, wishes + o->graph->count, o->count);
    for (int i = 0; i < o->count; i++)
        WEFT_TRY(place(o, (int)wishes[i].value));
    return WEFT_OK;
}

static weft_status agree(ordering *o) {
    const weft_context *ctx = o->graph->ctx;
    WEFT_TRY(weft_agree(ctx, list_exchanges(o)));
    WEFT_TRY(weft_require_same(ctx, o->count,
                               "how many exchanges, allreduces and products the graph has"));
    if (o->count == 0)
        return WEFT_OK;
    WEFT_TRY(weft_agree(ctx, require_same_exchanges(o)));
    WEFT_TRY(unite_dependencies(o));
    return place_all(o);
}

weft_status weft_graph_order_exchanges(const weft_graph *graph, const weft_problem *problem,
                                       const int *order) {
    ordering o = {graph, problem, order, .last = -1};
    weft_status status = agree(&o);
    void *arrays[] = {o.exchanges, o.keys, o.before, o.marks, o.visits, o.path, o.next};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    return status;
}
