/* Streams without a cap. Each edge is a wait unless its tasks follow one another on a stream, and a
 * task has one neighbour there on either side. So a maximum matching leaves the fewest waits. */
#include "graph/schedule/chains.h"

typedef struct matching {
    const weft_problem *problem;
    int *next, *previous; /* on the task's stream, or -1 */
    int *root, *found_from, *queue;
} matching;

static double end_of(const weft_problem *p, int node) {
    return p->tasks[node].earliest + p->tasks[node].cost;
}

/* A greedy initial matching, which keeps the long paths on one stream each. */
static void match_greedily(const matching *m) {
    const weft_problem *p = m->problem;
    for (int node = 0; node < p->dag.count; node++) {
        int best = -1;
        WEFT_FOR_EACH(earlier, p->dag.before, node)
            if (m->next[*earlier] < 0 && (best < 0 || end_of(p, *earlier) > end_of(p, best)))
                best = *earlier;
        m->previous[node] = best;
        if (best >= 0)
            m->next[best] = node;
    }
}

static void flip_path(const matching *m, int later) {
    while (later >= 0) {
        int earlier = m->found_from[later], freed = m->next[earlier];
        m->next[earlier] = later;
        m->previous[later] = earlier;
        later = freed;
    }
}

/* A breadth-first search for augmenting paths, from all unmatched tasks at once. */
static bool augment(const matching *m) {
    const weft_dag *dag = &m->problem->dag;
    int queued = 0;
    bool grew = false;
    for (int node = 0; node < dag->count; node++) {
        m->found_from[node] = -1;
        if (m->next[node] < 0)
            m->root[m->queue[queued++] = node] = node;
    }
    for (int at = 0; at < queued; at++) {
        int node = m->queue[at], root = m->root[node];
        WEFT_FOR_EACH(later, dag->after, node) {
            if (m->next[root] >= 0 || m->found_from[*later] >= 0)
                continue;
            m->found_from[*later] = node;
            if (m->previous[*later] >= 0) {
                m->root[m->queue[queued++] = m->previous[*later]] = root;
            } else {
                flip_path(m, *later);
                grew = true;
            }
        }
    }
    return grew;
}

/* A stream whose last task precedes `head` anyway can take it, and orders nothing new. The
 * latest such task is taken, since the fewest other heads can use it. */
static int take_finished_stream(const weft_problem *p, uint64_t *tails, int head) {
    int first = weft_first_word(p->reach, head);
    for (int word = head / 64; weft_degree(p->dag.before, head) > 0 && word >= first; word--) {
        uint64_t both = *weft_reach_word(p->reach, head, word) & tails[word];
        if (both) {
            int bit = 63 - __builtin_clzll(both);
            tails[word] ^= UINT64_C(1) << bit;
            return p->tasks[word * 64 + bit].stream;
        }
    }
    return -1;
}

static int number_streams(const matching *m, uint64_t *tails) {
    const weft_problem *p = m->problem;
    int streams = 0;
    for (int node = 0; node < p->dag.count; node++) {
        int stream = m->previous[node] >= 0 ? p->tasks[m->previous[node]].stream
                                            : take_finished_stream(p, tails, node);
        p->tasks[node].stream = stream < 0 ? streams++ : stream;
        p->tasks[node].start = p->tasks[node].earliest;
        if (m->next[node] < 0)
            tails[node / 64] |= UINT64_C(1) << node % 64;
    }
    return streams;
}

weft_status weft_assign_chains(const weft_problem *problem, int *streams) {
    int64_t count = problem->dag.count;
    int *room = weft_array(5 * count, sizeof *room);
    uint64_t *tails = weft_zeroed_array(count / 64 + 1, sizeof *tails);
    weft_status status = WEFT_ALLOCATED(room && tails);
    if (status == WEFT_OK) {
        matching m = {problem,         room, room + count, room + 2 * count, room + 3 * count,
                      room + 4 * count};
        memset(room, -1, (size_t)(5 * count) * sizeof *room);
        match_greedily(&m);
        while (augment(&m))
            ;
        *streams = number_streams(&m, tails);
    }
    free(room);
    free(tails);
    return status;
}
