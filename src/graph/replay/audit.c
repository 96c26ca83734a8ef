/* Checking a callback against its views.
 *
 * A write outside them shows between images of all the graph's memory. A read shows in trials: with
 * the undeclared bytes poisoned, the kernel must give what it gave without. A minimum or a maximum
 * drops a NaN, so huge values of either sign are tried too. */
#include "graph/replay/audit.h"

#include "graph/replay/footprint.h"

#include <math.h>

/* Of the largest result: what atomic sums in another order may change. */
#define F64_NOISE 1e-10
#define F32_NOISE 1e-4

enum {
    POISONS = 3
};

typedef struct audit {
    weft_graph *graph;
    const weft_graph_node *node;
    const weft_stream *stream;
    void *const *arrays;
    weft_node_footprint f;
    uint8_t *given, *input, *output, *expected;
    double largest[2]; /* of the expected results in f64, and in f32 */
} audit;

static bool is_undeclared(uint8_t marks) {
    return (marks & (WEFT_MAY_CHANGE | WEFT_IS_READ | WEFT_IS_WRITTEN)) == WEFT_MAY_CHANGE;
}

/* In any floating-point type these are NaN, huge and hugely negative. An integer may be an index,
 * so it becomes 0 or 1. */
static uint8_t poison_of(int poison, uint8_t marks, int64_t at) {
    static const uint8_t bytes[POISONS] = {0xff, 0x7b, 0xfb};
    return marks & WEFT_IS_INTEGER ? poison > 0 && at % 8 == 4 * (poison - 1) : bytes[poison];
}

static weft_status blame(const audit *a, int64_t at, const char *deed, const char *remedy) {
    char place[WEFT_MESSAGE_BYTES / 2];
    weft_footprint_describe(&a->f, at, place, sizeof place);
    return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%s %s: %s", deed, place, remedy);
}

/* On `input`, which the memory holds already. Sets *own to the callback's own status. */
static weft_status call(const audit *a, const uint8_t *input, weft_status *own) {
    weft_failure failure = {WEFT_OK, ""};
    *own = weft_failure_note(&failure, a->node->kernel(a->node->argument, a->stream, a->arrays));
    WEFT_TRY(a->stream->device->ops->finish(a->stream));
    WEFT_TRY(weft_footprint_load(&a->f, a->output));
    for (int64_t at = 0; at < a->f.bytes; at++)
        if (a->output[at] != input[at] && !(a->f.marks[at] & WEFT_IS_WRITTEN))
            return blame(a, at, "it writes",
                         "add that to its writes, or keep it to the arrays and the part that its "
                         "call gives");
    weft_failure_raise(&failure);
    return WEFT_OK;
}

/* Poisons the undeclared bytes before `end`. */
static weft_status try_poison(const audit *a, int poison, int64_t end, weft_status *own) {
    for (int64_t at = 0; at < a->f.bytes; at++)
        a->input[at] = at < end && is_undeclared(a->f.marks[at])
                           ? poison_of(poison, a->f.marks[at], at)
                           : a->given[at];
    WEFT_TRY(weft_footprint_store(&a->f, a->input));
    a->graph->is_trial = true;
    weft_status status = call(a, a->input, own);
    a->graph->is_trial = false;
    return status;
}

/* The number that a byte is part of; NaN if its type is not known. */
static double number_at(const audit *a, const uint8_t *image, int64_t at) {
    float single;
    double whole = NAN;
    if (a->f.marks[at] & WEFT_IS_F64)
        memcpy(&whole, image + at / 8 * 8, sizeof whole);
    else if (a->f.marks[at] & WEFT_IS_F32)
        whole = *(float *)memcpy(&single, image + at / 4 * 4, sizeof single);
    return whole;
}

static void keep_as_expected(audit *a) {
    memcpy(a->expected, a->output, (size_t)a->f.bytes);
    for (int64_t at = 0; at < a->f.bytes; at += 4) {
        double size = a->f.marks[at] & WEFT_IS_WRITTEN ? fabs(number_at(a, a->expected, at)) : 0;
        double *largest = &a->largest[!(a->f.marks[at] & WEFT_IS_F64)];
        *largest = isfinite(size) ? fmax(*largest, size) : *largest;
    }
}

static bool has_other_result(const audit *a) {
    for (int64_t at = 0; at < a->f.bytes; at++) {
        if (a->output[at] == a->expected[at] || !(a->f.marks[at] & WEFT_IS_WRITTEN))
            continue;
        double allowed =
            a->f.marks[at] & WEFT_IS_F64 ? F64_NOISE * a->largest[0] : F32_NOISE * a->largest[1];
        if (!(fabs(number_at(a, a->output, at) - number_at(a, a->expected, at)) <= allowed))
            return true;
    }
    return false;
}

static weft_status differs(const audit *a, int poison, int64_t end, bool *is_other) {
    weft_status own;
    WEFT_TRY(try_poison(a, poison, end, &own));
    *is_other = own != WEFT_OK || has_other_result(a);
    return WEFT_OK;
}

/* Bisects for a byte that makes the difference, unless the kernel differs by itself. */
static weft_status blame_read(const audit *a, int poison) {
    int64_t harmless = 0, harmful = a->f.bytes;
    bool is_other;
    WEFT_TRY(differs(a, poison, 0, &is_other));
    if (is_other)
        return WEFT_FAIL(
            WEFT_ERR_ARGUMENT,
            "it gives other results when it is called again on the same views: declare "
            "the state that it keeps, or leave that alone when is_trial is set");
    while (harmful - harmless > 1) {
        int64_t middle = (harmless + harmful) / 2;
        WEFT_TRY(differs(a, poison, middle, &is_other));
        *(is_other ? &harmful : &harmless) = middle;
    }
    return blame(a, harmless, "its result depends on", "add that to its reads, or widen its reach");
}

static bool has_marks(const audit *a, bool (*test)(uint8_t)) {
    for (int64_t at = 0; at < a->f.bytes; at++)
        if (test(a->f.marks[at]))
            return true;
    return false;
}

static bool is_written(uint8_t marks) {
    return marks & WEFT_IS_WRITTEN;
}

/* A kernel that fails without poison is left to fail in its real call. */
static weft_status run_trials(audit *a) {
    weft_status own;
    WEFT_TRY(try_poison(a, 0, 0, &own));
    keep_as_expected(a);
    for (int poison = 0; own == WEFT_OK && poison < POISONS; poison++) {
        bool is_other;
        WEFT_TRY(differs(a, poison, a->f.bytes, &is_other));
        if (is_other)
            return blame_read(a, poison);
    }
    return WEFT_OK;
}

/* A host function may have effects that cannot be undone, so it is called only once. */
static weft_status examine(audit *a) {
    uint8_t **images[] = {&a->given, &a->input, &a->output, &a->expected};
    weft_status own;
    WEFT_TRY(weft_footprint_make(a->graph, a->node, &a->f));
    for (size_t i = 0; i < sizeof images / sizeof *images; i++)
        WEFT_TRY(WEFT_NEW_ZEROED(*images[i], a->f.bytes));
    WEFT_TRY(weft_footprint_load(&a->f, a->given));
    if (!a->node->is_host_function && has_marks(a, is_written) && has_marks(a, is_undeclared)) {
        weft_status tried = run_trials(a), restored = weft_footprint_store(&a->f, a->given);
        WEFT_TRY(tried);
        WEFT_TRY(restored);
    }
    WEFT_TRY(call(a, a->given, &own));
    return own;
}

weft_status weft_graph_audit(weft_graph *graph, const weft_graph_node *node,
                             const weft_stream *stream, void *const *arrays) {
    audit a = {graph, node, stream, .arrays = arrays};
    weft_status status = examine(&a);
    weft_footprint_free(&a.f);
    free(a.given);
    free(a.input);
    free(a.output);
    free(a.expected);
    return status;
}
