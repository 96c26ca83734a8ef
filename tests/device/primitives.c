/* For-each, reduce, scan and sort, and the teams' collectives, against plain loops. */
#define WEFT_LOOP_SET test_primitives
#include "device/parallel.h"

typedef struct ragged {
    const uint32_t *starts, *words;
    uint32_t *odd_words; /* each item's odd words in their order, from its start */
    uint32_t *sums;
} ragged;

WEFT_REDUCTION(compact_odd_words, ragged) {
    uint32_t end = a->starts[i + 1], kept = 0, sum = 0, *own = (uint32_t *)team.scratch;
    if (team.lane == 0)
        *own = 0;
    weft_team_sync(team);
    for (uint32_t first = a->starts[i]; first < end; first += team.lanes) {
        uint32_t word = first + team.lane < end ? a->words[first + team.lane] : 0;
        uint32_t place = kept + weft_team_sum_below(team, word % 2);
        if (word % 2)
            a->odd_words[a->starts[i] + place] = word;
        kept += weft_count_bits(weft_team_ballot(team, word % 2));
        sum += word;
        weft_shared_add(own, word);
        tally->real_sum[1] += word;
        weft_tally_max(tally, 2, word);
    }
    weft_team_sync(team);
    sum = weft_team_sum(team, sum);
    if (team.lane == 0) {
        a->sums[i] = sum + *own;
        tally->sum[3] += kept;
    }
}

#ifndef __CUDACC__
#include "device/cpu/threads.h"
#include "support/samples.h"

#include <pthread.h>

#include "core/random.h"
#include "device/workspace.h"

static void check_teams(weft_context *ctx, int64_t count, int lanes, dice *d) {
    uint32_t *starts = scratch(count + 1, sizeof *starts);
    for (int64_t i = 0; i < count; i++)
        starts[i + 1] = starts[i] + (uint32_t)roll(d, 70);
    size_t bytes = starts[count] * sizeof *starts;
    uint32_t *words = scratch(starts[count], sizeof *words);
    for (uint32_t at = 0; at < starts[count]; at++)
        words[at] = (uint32_t)roll(d, 1000);
    ragged r = {on_device(ctx, starts, (size_t)(count + 1) * sizeof *starts),
                on_device(ctx, words, bytes), on_device(ctx, words, bytes),
                on_device(ctx, starts, (size_t)count * sizeof *starts)};
    weft_tally tally, want = {.max[2] = 0};
    EXPECT_OK(weft_tally_each(&ctx->stream, &compact_odd_words,
                              (weft_range){count, lanes, sizeof *words}, &r, &tally));
    const uint32_t *odd_words = from_device(ctx, r.odd_words, bytes),
                   *sums = from_device(ctx, r.sums, (size_t)count * sizeof *sums);
    for (int64_t i = 0; i < count; i++) {
        uint32_t sum = 0, kept = starts[i];
        for (uint32_t at = starts[i]; at < starts[i + 1]; at++) {
            EXPECT(words[at] % 2 == 0 || odd_words[kept++] == words[at]);
            sum += words[at];
            weft_tally_max(&want, 2, words[at]);
        }
        EXPECT(sums[i] == 2 * sum);
        want.sum[3] += kept - starts[i];
        want.real_sum[1] += sum;
    }
    EXPECT(tally.sum[3] == want.sum[3] && tally.real_sum[1] == want.real_sum[1]);
    EXPECT(tally.max[2] == (starts[count] ? want.max[2] : INT64_MIN) && tally.sum[0] == 0);
}

static void teams_of_any_size_share_their_items(weft_context *ctx) {
    static const int64_t counts[] = {0, 1, 77, 30011};
    dice d = {1};
    for (int lanes = 1; lanes <= WEFT_MAX_TEAM_LANES; lanes *= 2)
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
            check_teams(ctx, counts[i], lanes, &d);
}

static void a_scan_adds_up_what_came_before(weft_context *ctx) {
    dice d = {2};
    for (int64_t count = 0, total; count < 300000; count = 7 * count + 1) {
        size_t bytes = (size_t)(count + 1) * sizeof(uint32_t);
        uint32_t *counts = scratch(count + 1, sizeof *counts), sum = 0;
        for (int64_t i = 0; i <= count; i++)
            counts[i] = (uint32_t)roll(&d, 9000);
        uint32_t *on_it = on_device(ctx, counts, bytes);
        EXPECT_OK(weft_scan(&ctx->stream, on_it, count, &total));
        const uint32_t *sums = from_device(ctx, on_it, bytes);
        for (int64_t i = 0; i <= count; sum += counts[i++])
            EXPECT(sums[i] == sum);
        EXPECT(total == sums[count]);
    }
}

static void check_sort(weft_context *ctx, int64_t count, size_t key_bytes, int bits, dice *d) {
    weft_workspace work = {.stream = &ctx->stream};
    void *given = scratch(count, key_bytes), *keys;
    uint32_t *numbers = scratch(count, sizeof *numbers), *values;
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    for (int64_t i = 0; i < count; i++) {
        weft_set_bits(given, key_bytes, i, weft_hash((uint64_t)roll(d, 1 + count / 3)));
        numbers[i] = (uint32_t)i;
    }
    EXPECT_OK(weft_take_copy(&work, &keys, given, count, key_bytes));
    EXPECT_OK(WEFT_TAKE_COPY(&work, values, numbers, count));
    EXPECT_OK(weft_sort(&work, &keys, key_bytes, &values, count, bits));
    const void *sorted = from_device(ctx, keys, (size_t)count * key_bytes);
    numbers = from_device(ctx, values, (size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = weft_bits_at(sorted, key_bytes, i),
                 before = i ? weft_bits_at(sorted, key_bytes, i - 1) & mask : 0;
        EXPECT(numbers[i] < count && key == weft_bits_at(given, key_bytes, numbers[i]));
        EXPECT(i == 0 || before < (key & mask) ||
               (before == (key & mask) && numbers[i - 1] < numbers[i]));
    }
    weft_workspace_close(&work);
}

static void a_sort_is_stable(weft_context *ctx) {
    dice d = {3};
    for (int64_t count = 0; count < 200000; count = 9 * count + 1) {
        check_sort(ctx, count, 4, (int)roll(&d, 33), &d);
        check_sort(ctx, count, 8, (int)roll(&d, 64), &d);
    }
}

static void *ask_for_threads(void *answers) {
    const weft_device device = {.threads = 5};
    const int64_t items[] = {1000, 1000, 10000000, 1000};
    for (int i = 0; i < LENGTH(items); i++)
        ((int *)answers)[i] = weft_threads_for(&device, items[i]);
    return NULL;
}

static void a_new_thread_works_alone_until_a_long_loop(weft_context *ctx) {
    int threads[4];
    pthread_t thread;
    (void)ctx;
    EXPECT(!pthread_create(&thread, NULL, ask_for_threads, threads));
    EXPECT(!pthread_join(thread, NULL));
    EXPECT(threads[0] == 1 && threads[1] == 1 && threads[2] == 5 && threads[3] == 5);
}

SUITE(primitives) = {TEST(teams_of_any_size_share_their_items),
                     TEST(a_scan_adds_up_what_came_before),
                     TEST(a_sort_is_stable),
                     TEST(a_new_thread_works_alone_until_a_long_loop),
                     {0}};
#endif
