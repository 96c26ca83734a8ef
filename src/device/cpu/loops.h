/* The loops, teams and atomics of device/parallel.h on the CPU, where a team is one lane. The
 * comments here hold for device/cuda/loops.cuh too. */
#ifndef WEFT_DEVICE_CPU_LOOPS_H
#define WEFT_DEVICE_CPU_LOOPS_H

#include "device/loop.h"

/* Marks a function that loop bodies call. */
#define WEFT_STEP static inline __attribute__((always_inline))

#define WEFT_DEFINE_LOOP(name, type, reduces)                                                      \
    WEFT_DECLARE_LAUNCHER(name);                                                                   \
    WEFT_LOOP_BODY(name, type);                                                                    \
    static void name##_cpu(const void *arguments, weft_range range, int64_t first, int64_t end,    \
                           weft_tally *part) {                                                     \
        (void)range;                                                                               \
        const type copy = *(const type *)arguments;                                                \
        max_align_t scratch[WEFT_MAX_SCRATCH_BYTES / sizeof(max_align_t)];                         \
        weft_tally tally = *part;                                                                  \
        for (int64_t i = first; i < end; i++)                                                      \
            name##_body(&copy, i, (weft_team){0, 1, scratch, .members = 1}, &tally);               \
        *part = tally;                                                                             \
    }                                                                                              \
    static const weft_parallel_loop name = {name##_cpu, WEFT_CUDA_KERNEL(WEFT_LAUNCHER(name)),     \
                                            sizeof(type)};                                         \
    WEFT_LOOP_BODY(name, type)

/* Collective. What lane `from` passes as `value`, which has any type of up to 8 bytes. */
#define weft_team_read(team, value, from) ((void)(team), (void)(from), (value))

/* Collective. Bit i says whether lane i passes true. */
WEFT_STEP uint32_t weft_team_ballot(weft_team team, bool holds) {
    (void)team;
    return holds;
}

/* Collective. Afterwards each lane sees what the others have written. */
WEFT_STEP void weft_team_sync(weft_team team) {
    (void)team;
}

/* Defines a collective that combines each lane's value, `mine`, with the `other` ones. */
#define WEFT_DEFINE_TEAM_REDUCTION(name, type, combined)                                           \
    WEFT_STEP type name(weft_team team, type mine) {                                               \
        for (int distance = 1; distance < team.lanes; distance *= 2) {                             \
            type other = weft_team_read(team, mine, team.lane ^ distance);                         \
            mine = combined;                                                                       \
        }                                                                                          \
        return mine;                                                                               \
    }

/* The team of a range with WEFT_MAX_TEAM_LANES. A GPU's compiler then knows its size, which makes
 * its collectives single instructions. */
WEFT_STEP weft_team weft_whole_warp(weft_team team) {
    return team;
}

WEFT_STEP int weft_count_bits(uint32_t bits) {
    return __builtin_popcount(bits);
}

/* `bits` is not 0. */
WEFT_STEP int weft_lowest_bit(uint32_t bits) {
    return __builtin_ctz(bits);
}

/* Atomics between items. They return the old value. Only integers have them, since the order of
 * their additions must not change a result. */
WEFT_STEP uint32_t weft_atomic_add(uint32_t *word, uint32_t value) {
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

WEFT_STEP int64_t weft_atomic_add64(int64_t *word, int64_t value) {
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}

WEFT_STEP uint32_t weft_atomic_or(uint32_t *word, uint32_t value) {
    return __atomic_fetch_or(word, value, __ATOMIC_RELAXED);
}

WEFT_STEP uint32_t weft_atomic_load(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

/* Stores `value` if the word holds `expected`. */
WEFT_STEP uint32_t weft_atomic_replace(uint32_t *word, uint32_t expected, uint32_t value) {
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

WEFT_STEP uint32_t weft_atomic_min(uint32_t *word, uint32_t value) {
    uint32_t old = weft_atomic_load(word);
    while (value < old && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED)) {
    }
    return old;
}

WEFT_STEP uint32_t weft_atomic_max(uint32_t *word, uint32_t value) {
    uint32_t old = weft_atomic_load(word);
    while (value > old && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED)) {
    }
    return old;
}

/* The same between the lanes of one team, which costs a CPU nothing. */
WEFT_STEP uint32_t weft_shared_add(uint32_t *word, uint32_t value) {
    uint32_t old = *word;
    *word = old + value;
    return old;
}

WEFT_STEP uint32_t weft_shared_replace(uint32_t *word, uint32_t expected, uint32_t value) {
    uint32_t old = *word;
    *word = old == expected ? value : old;
    return old;
}

#endif
