/* Files of the Standard Task Graph Set: the number of tasks, then a line for each with its number,
 * its cost, and how many and which tasks precede it. The first and the last task are dummies. */
#include "graph/graph.h"
#include "graph/schedule/dag.h"
#include "io/stream/text.h"
#include "weft/io.h"

#include <stdio.h>

enum {
    WINDOW_BYTES = 4 << 20, /* room for a line that names every task */
    DUMMIES = 2
};

typedef struct task_line {
    double cost;
    int64_t line;
} task_line;

typedef struct reader {
    weft_text text;
    const char *at;
    int64_t line, stated; /* the count on the first line, or -1 */
    task_line *tasks;
    int count;
    weft_edges edges;
} reader;

static weft_status refuse_word(const reader *r, const char *wanted) {
    char line_end = r->text.line_end;
    if (weft_ends_data(*r->at, line_end))
        return weft_text_fail(&r->text, r->line, "the line ends where %s should be", wanted);
    return weft_text_fail(&r->text, r->line, "'%s' is not %s",
                          weft_quote_word(r->at, line_end).text, wanted);
}

/* Moves past a number that ends at `end`, which is null if there was none. */
static weft_status pass_number(reader *r, const char *end, const char *wanted) {
    char line_end = r->text.line_end;
    if (!end || !(weft_is_blank(*end, line_end) || weft_ends_data(*end, line_end)))
        return refuse_word(r, wanted);
    r->at = weft_skip_blanks(end, line_end);
    return WEFT_OK;
}

static weft_status read_count(reader *r, const char *wanted, int64_t *value) {
    return pass_number(r, weft_read_count(&r->text.numbers, r->at, value), wanted);
}

static weft_status read_predecessors(reader *r) {
    int64_t count = 0, earlier = 0;
    WEFT_TRY(read_count(r, "a count of predecessors", &count));
    for (int64_t i = 0; i < count; i++) {
        WEFT_TRY(read_count(r, "a predecessor", &earlier));
        if (earlier > r->stated + 1)
            return weft_text_fail(&r->text, r->line, "there is no task %" PRId64, earlier);
        WEFT_TRY(weft_edges_add(&r->edges, (int)earlier, r->count));
    }
    return WEFT_OK;
}

static weft_status read_task(reader *r) {
    int64_t number = 0;
    double cost = 0;
    WEFT_TRY(read_count(r, "the number of a task", &number));
    if (number != r->count)
        return weft_text_fail(&r->text, r->line,
                              "this is task %" PRId64 ", but task %d should be next", number,
                              r->count);
    if (number >= WEFT_MAX_NODES + DUMMIES)
        return weft_text_fail(&r->text, r->line, "a graph has at most %d tasks", WEFT_MAX_NODES);
    const char *end = weft_read_real(&r->text.numbers, r->at, '.', &cost);
    WEFT_TRY(pass_number(r, cost >= 0 && cost <= 1e100 ? end : NULL, "a cost"));
    WEFT_TRY(read_predecessors(r));
    WEFT_TRY(WEFT_GROW(r->tasks, r->count));
    r->tasks[r->count++] = (task_line){cost, r->line};
    return WEFT_OK;
}

static weft_status read_line(reader *r) {
    char line_end = r->text.line_end;
    r->at = weft_skip_blanks(r->at, line_end);
    if (weft_ends_data(*r->at, line_end))
        return WEFT_OK;
    WEFT_TRY(r->stated < 0 ? read_count(r, "the number of tasks", &r->stated) : read_task(r));
    if (r->stated > WEFT_MAX_NODES + DUMMIES)
        return weft_text_fail(&r->text, r->line, "a graph has at most %d tasks, not %" PRId64,
                              WEFT_MAX_NODES, r->stated);
    return weft_ends_data(*r->at, line_end)
               ? WEFT_OK
               : refuse_word(r, "expected: the line should have ended");
}

static weft_status read_lines(reader *r) {
    weft_text *text = &r->text;
    const weft_window *window = &text->current;
    for (int64_t first = strncmp(window->bytes, "\xef\xbb\xbf", 3) ? 0 : 3;
         first < window->length || !window->is_last;) {
        const char *end = first < window->length ? memchr(window->bytes + first, text->line_end,
                                                          (size_t)(window->length - first))
                                                 : NULL;
        if (!end && !window->is_last) {
            if (first == 0)
                return weft_text_fail(text, r->line + 1, "the line is longer than %d bytes",
                                      WINDOW_BYTES);
            weft_text_fill_next(text, window->offset + first);
            weft_text_advance(text);
            first = 0;
            continue;
        }
        r->line++;
        r->at = window->bytes + first;
        if (end || !window->damaged)
            WEFT_TRY(read_line(r));
        first = end ? end + 1 - window->bytes : window->length;
    }
    return window->damaged ? weft_text_fail(text, r->line, "%s", text->source.damage) : WEFT_OK;
}

/* Real copies count the dummies on the first line, or do not, so the last task decides. */
static weft_status check_dummies(const reader *r) {
    int last = r->count - 1;
    bool ends_in_dummy = r->count >= DUMMIES && r->tasks[last].cost == 0;
    if (r->stated < 0)
        return weft_text_fail(&r->text, 1,
                              "the file is empty, and should start with the number of tasks");
    if (r->count < r->stated + DUMMIES && !(r->count == r->stated && ends_in_dummy))
        return weft_text_fail(&r->text, r->line,
                              "the file ends after %d of its %" PRId64 " tasks and 2 dummies",
                              r->count, r->stated);
    if (r->tasks[0].cost != 0 || !ends_in_dummy)
        return weft_text_fail(&r->text, r->tasks[ends_in_dummy ? 0 : last].line,
                              "the first and the last task are dummies, and must cost 0");
    for (const weft_edge *e = r->edges.list; e < r->edges.list + r->edges.count; e++)
        if (e->from >= last || e->to == 0)
            return weft_text_fail(&r->text, r->tasks[e->to].line,
                                  "task %d cannot precede task %d: the dummies are 0 and %d",
                                  e->from, e->to, last);
    return WEFT_OK;
}

static weft_status record(const reader *r, weft_graph *graph) {
    for (int task = 1; task < r->count - 1; task++) {
        char name[32];
        weft_node node = WEFT_NODE_INIT;
        snprintf(name, sizeof name, "task %d", task);
        node.name = name;
        WEFT_TRY(weft_graph_add_kernel(graph, &node, NULL));
        WEFT_TRY(weft_graph_set_cost(graph, task - 1, r->tasks[task].cost));
    }
    for (const weft_edge *e = r->edges.list; e < r->edges.list + r->edges.count; e++)
        if (e->from > 0 && e->to < r->count - 1)
            WEFT_TRY(weft_graph_add_edge(graph, e->from - 1, e->to - 1));
    return WEFT_OK;
}

static weft_status read_graph(reader *r, weft_context *ctx, const char *path, weft_graph **graph) {
    WEFT_TRY(weft_graph_create(ctx, graph));
    WEFT_REQUIRE(path);
    WEFT_TRY(weft_source_open(path, (weft_source_use){.is_shared_by_ranks = ctx->ranks > 1},
                              &r->text.source));
    WEFT_TRY(weft_text_start(&r->text, WINDOW_BYTES));
    WEFT_TRY(read_lines(r));
    WEFT_TRY(check_dummies(r));
    return record(r, *graph);
}

weft_status weft_graph_read(weft_context *ctx, const char *path, weft_graph **graph) {
    WEFT_REQUIRE(ctx);
    reader r = {.stated = -1};
    weft_status status = weft_agree(ctx, read_graph(&r, ctx, path, graph));
    weft_text_close(&r.text);
    free(r.tasks);
    free(r.edges.list);
    if (status != WEFT_OK)
        weft_graph_destroy(graph);
    return status;
}
