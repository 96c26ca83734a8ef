/* Device arrays that are counted and released together. */
#include "solve/arena.h"

#include "core/memory.h"
#include "core/numbers.h"

weft_status weft_arena_hold(weft_arena *arena, void *array, const void *host, size_t bytes) {
    const weft_device_ops *ops = arena->stream->device->ops;
    void *memory;
    memcpy(&memory, array, sizeof memory);
    if (!memory) {
        WEFT_TRY(WEFT_GROW(arena->arrays, arena->count));
        WEFT_TRY(arena->meets_mpi
                     ? ops->allocate(bytes + WEFT_SLACK_BYTES, &memory)
                     : ops->allocate_pooled(arena->stream, bytes + WEFT_SLACK_BYTES, &memory));
        memcpy(array, &memory, sizeof memory);
        arena->arrays[arena->count++] = memory;
        arena->bytes += (int64_t)bytes;
    }
    return host && bytes > 0 ? weft_device_copy(arena->stream, memory, host, bytes) : WEFT_OK;
}

weft_status weft_arena_zeros(weft_arena *arena, void *array, int64_t words) {
    size_t bytes = (size_t)words * sizeof(int64_t);
    void *memory;
    WEFT_TRY(weft_arena_hold(arena, array, NULL, bytes));
    memcpy(&memory, array, sizeof memory);
    return arena->stream->device->ops->fill(arena->stream, memory, 0, bytes);
}

/* Vectors start on cache lines, and never a power of two apart. */
weft_status weft_arena_vectors(weft_arena *arena, weft_vec shape, int count, weft_vec *vectors) {
    int64_t ld = (weft_ceil_div(shape.length, 32) | 1) * 32;
    *vectors = (weft_vec){NULL, shape.length, ld, count, shape.type};
    arena->vectors += count;
    return weft_arena_hold(arena, &vectors->data, NULL,
                           (size_t)(count * ld) * weft_type_bytes(shape.type));
}

void weft_arena_release(weft_arena *arena) {
    for (int64_t i = 0; i < arena->count; i++) {
        const weft_device_ops *ops = arena->stream->device->ops;
        if (arena->meets_mpi)
            ops->release(arena->arrays[i]);
        else
            ops->release_pooled(arena->stream, arena->arrays[i]);
    }
    free(arena->arrays);
    *arena = (weft_arena){.stream = arena->stream, .meets_mpi = arena->meets_mpi};
}
