/* The search for equal groups of DIA values on the CPU, and the choice of device for it. */
#include "sparse/formats/dia/dictionary.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "device/cpu/threads.h"
#include "device/kernels.h"
#include "device/workspace.h"

enum {
    BATCH_GROUPS = 128 /* that a thread hashes together, so that it reads long runs of a diagonal */
};

weft_status weft_dictionary_build(const weft_stream *stream, int64_t rows,
                                  weft_dictionary *dictionary) {
    uint32_t groups = (uint32_t)weft_ceil_div(rows, WEFT_DICTIONARY_ROWS);
    *dictionary = (weft_dictionary){groups, .slot_count = 2 * groups};
    WEFT_TRY(WEFT_DEVICE_NEW(stream, dictionary->count, 1));
    return stream->device->ops->fill(stream, dictionary->count, 0, sizeof *dictionary->count);
}

static int64_t place_of(const weft_dia_values *p, int diagonal, int64_t group) {
    return diagonal * p->stride + group * WEFT_DICTIONARY_ROWS;
}

static bool are_equal(const weft_dia_values *p, uint32_t one, uint32_t other) {
    const char *values = p->values;
    size_t bytes = weft_type_bytes(p->type);
    for (int diagonal = 0; diagonal < p->diagonals; diagonal++)
        if (memcmp(values + place_of(p, diagonal, one) * bytes,
                   values + place_of(p, diagonal, other) * bytes,
                   WEFT_DICTIONARY_ROWS * bytes) != 0)
            return false;
    return true;
}

static uint32_t find_original(const weft_dictionary *r, const weft_dia_values *p, uint32_t group,
                              uint64_t hash) {
    for (uint32_t slot = hash % r->slot_count;; slot = (slot + 1) % r->slot_count) {
        uint32_t held = __atomic_load_n(&r->slots[slot], __ATOMIC_RELAXED);
        if (!held && __atomic_compare_exchange_n(&r->slots[slot], &held, group + 1, false,
                                                 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return group;
        if (are_equal(p, group, held - 1))
            return held - 1;
    }
}

/* Returns how many of the groups are originals. */
static uint32_t search_batch(const weft_dictionary *r, const weft_dia_values *p, uint32_t first) {
    uint64_t hashes[BATCH_GROUPS] = {0};
    uint32_t groups = (uint32_t)weft_min(BATCH_GROUPS, r->groups - first), originals = 0;
    size_t bytes = weft_type_bytes(p->type);
    for (int diagonal = 0; diagonal < p->diagonals; diagonal++)
        for (uint32_t i = 0; i < groups; i++)
            for (int row = 0; row < WEFT_DICTIONARY_ROWS; row++)
                hashes[i] += weft_hash_value(
                    weft_bits_at(p->values, bytes, place_of(p, diagonal, first + i) + row),
                    diagonal, row);
    for (uint32_t group = first; group < first + groups; group++) {
        r->originals[group] = find_original(r, p, group, hashes[group - first]);
        originals += r->originals[group] == group;
    }
    return originals;
}

weft_status weft_dictionary_find(const weft_stream *stream, const weft_dictionary *r,
                                 weft_dia_values diagonals) {
    if (weft_is_gpu(stream->device))
        return WEFT_CUDA_KERNEL(weft_dictionary_find_cuda)(stream, r, diagonals);
    memset(r->slots, 0, r->slot_count * sizeof *r->slots);
    *r->count = 0;
    /* clang-format off */
#pragma omp parallel for schedule(dynamic) \
    num_threads(weft_threads_for(stream->device, diagonals.diagonals * diagonals.stride))
    /* clang-format on */
    for (uint32_t first = 0; first < r->groups; first += BATCH_GROUPS)
        if (weft_dictionary_pays(r->groups, __atomic_load_n(r->count, __ATOMIC_RELAXED)))
            __atomic_fetch_add(r->count, search_batch(r, &diagonals, first), __ATOMIC_RELAXED);
    return WEFT_OK;
}
