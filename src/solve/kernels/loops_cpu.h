/* The loops of fused kernels on the CPU. Include it through loops.h. */
#ifndef WEFT_SOLVE_KERNELS_LOOPS_CPU_H
#define WEFT_SOLVE_KERNELS_LOOPS_CPU_H

#include "device/cpu/cpu.h"
#include "solve/kernels/dispatch.h"
#include "solve/kernels/sums_cpu.h"

enum {
    CHUNK = 512, /* whose terms wait in the first-level cache to be added */
    TASK_ELEMENTS = 8192
};

typedef struct job {
    const weft_fused *fused;
    int64_t elements, tasks;
    int groups;
    int sum_words, task_words;
} job;

typedef double chunk_terms[WEFT_GROUP][CHUNK];

INLINE void run_chunk_of(int kernel, const weft_fused *fused, int group, int64_t first, int count,
                         chunk_terms given) {
    operands o;
    read_operands(kernel, fused, fused->state, group, &o);
#ifndef __clang__ /* which checks for overlap as it runs */
#pragma GCC ivdep
#endif
    for (int i = 0; i < count; i++)
        run_element(kernel, &o, first + i, (term_list){given[0] + i, CHUNK});
}

#define RUN_KERNEL(name, terms, properties)                                                        \
    case KERNEL_##name:                                                                            \
        run_chunk_of(KERNEL_##name, fused, group, first, count, given);                            \
        break;

static void run_chunk(const weft_fused *fused, int group, int64_t first, int count,
                      chunk_terms given) {
    switch (fused->kernel) {
        WEFT_KERNEL_LIST(RUN_KERNEL)
    case WEFT_KERNEL_DOTS:
        run_chunk_of(WEFT_KERNEL_DOTS, fused, group, first, count, given);
        break;
    default:
        run_chunk_of(WEFT_KERNEL_SUM, fused, group, first, count, given);
    }
}

/* The kernel's first vectors in the chunk that starts there, if that is a whole one. Only exact
 * sums take long enough to prefetch them. */
static weft_lookahead look_ahead(const job *j, int64_t first) {
    weft_lookahead ahead = {0};
    int found = 0;
    if (!j->fused->sums.is_exact || first + CHUNK > j->elements)
        return ahead;
    for (int i = 0; i < WEFT_FUSED_VECTORS && found < WEFT_STREAMS_AHEAD; i++)
        if (j->fused->vectors[i])
            ahead.streams[found++] = (const char *)((real *)j->fused->vectors[i] + first);
    ahead.bytes = found > 0 ? CHUNK * sizeof(real) : 0;
    while (found < WEFT_STREAMS_AHEAD)
        ahead.streams[found++] = ahead.streams[0];
    return ahead;
}

/* Into one sum's words. */
static void add_terms(int64_t *words, bool is_exact, double *given, int count,
                      weft_lookahead *ahead) {
    if (is_exact)
        weft_exact_add(words, given, count, ahead);
    else
        *(double *)words += weft_plain_sum(given, count, false);
}

static void run_task(const void *argument, int64_t task) {
    const job *j = argument;
    const weft_fused *fused = j->fused;
    int64_t *words = (int64_t *)fused->sums.parts + task * j->task_words;
    int64_t chunks = weft_ceil_div(j->elements, CHUNK);
    int sums = (int)weft_min(fused->sums.count, WEFT_GROUP);
    int64_t each = fused->sums.is_exact ? WEFT_EXACT_WORDS : 1;
    _Alignas(64) chunk_terms given;
    memset(words, 0, (size_t)j->task_words * sizeof *words);
    for (int64_t chunk = weft_share_start(chunks, j->tasks, task),
                 end = weft_share_start(chunks, j->tasks, task + 1);
         chunk < end; chunk++) {
        int count = (int)weft_min(CHUNK, j->elements - chunk * CHUNK);
        weft_lookahead ahead = look_ahead(j, (chunk + 1) * CHUNK);
        for (int group = 0; group < j->groups; group++) {
            run_chunk(fused, group, chunk * CHUNK, count, given);
            for (int i = 0; i < sums; i++)
                add_terms(words + (group * WEFT_GROUP + i) * each, fused->sums.is_exact, given[i],
                          count, &ahead);
        }
    }
}

static void add_parts(const job *j) {
    const weft_sums *sums = &j->fused->sums;
    memset(sums->words, 0, (size_t)j->sum_words * sizeof(int64_t));
    for (int64_t task = 0; task < j->tasks; task++) {
        for (int64_t i = 0, part = task * j->task_words; i < j->sum_words; i++, part++) {
            if (sums->is_exact)
                ((int64_t *)sums->words)[i] += ((const int64_t *)sums->parts)[part];
            else
                ((double *)sums->words)[i] += ((const double *)sums->parts)[part];
        }
    }
    for (int i = 0; sums->is_exact && i < j->sum_words; i += WEFT_EXACT_WORDS)
        weft_exact_carry((int64_t *)sums->words + i);
}

static void run_prologue(const weft_prologue *prologue, weft_krylov_state *s) {
    _Alignas(64) double parts[WEFT_MAX_PARTS]; /* with room to be padded */
    memcpy(parts, prologue->parts, (size_t)prologue->count * sizeof *parts);
    double sums[WEFT_GROUP] = {weft_plain_sum(parts, prologue->count, false)};
    apply_update(prologue->update, s, sums);
}

#define DESCRIBE_KERNEL(name, terms, properties) [KERNEL_##name] = {terms, properties},

static void run_loop(const weft_stream *stream, const weft_fused *fused) {
    static const struct { int terms, properties; } kernels[] = {WEFT_KERNEL_LIST(DESCRIBE_KERNEL)};
    int properties = kernels[fused->kernel].properties;
    job j = {fused, elements_of(fused, properties),
             .groups = groups_of(kernels[fused->kernel].terms, properties, fused->state)};
    j.tasks =
        weft_min(weft_ceil_div(j.elements, TASK_ELEMENTS), weft_fused_workers(stream->device));
    j.sum_words =
        weft_sums_in_use(fused, fused->state) * (fused->sums.is_exact ? WEFT_EXACT_WORDS : 1);
    j.task_words = (int)weft_round_up(j.sum_words, WEFT_PART_ALIGNMENT);
    weft_cpu_run_long(stream, j.tasks, run_task, &j);
    add_parts(&j);
}

#define ENTRY_OF(set) WEFT_VARIANT(set)

weft_status ENTRY_OF(WEFT_KERNEL_SET)(const weft_stream *stream, const weft_fused *fused) {
    weft_krylov_state *s = fused->state;
    if (fused->prologue.update && !weft_fused_skips(fused, s))
        run_prologue(&fused->prologue, s);
    if (weft_fused_skips(fused, s))
        return WEFT_OK;
    if (fused->kernel != WEFT_KERNEL_UPDATE)
        run_loop(stream, fused);
    if (fused->update)
        apply_update(fused->update, s, totals_of(fused, s));
    return WEFT_OK;
}

#endif
