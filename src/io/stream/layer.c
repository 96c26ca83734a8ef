/* Stacking layers, and reading through the top one. */
#include "io/stream/layer.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdarg.h>
#include <stdio.h>

weft_status weft_layer_push(weft_layer **top, const weft_layer_ops *ops, char *damage) {
    weft_layer *layer = weft_zeroed_array(1, ops->bytes);
    WEFT_TRY(WEFT_ALLOCATED(layer));
    layer->ops = ops;
    layer->below = *top;
    layer->damage = damage;
    *top = layer;
    return WEFT_OK;
}

void weft_layer_pop(weft_layer **top) {
    weft_layer *layer = *top;
    if (layer->ops->close)
        layer->ops->close(layer);
    *top = layer->below;
    free(layer);
}

void weft_layer_read_head(weft_layer *layer) {
    layer->head_first = layer->head_end = 0;
    layer->head_end = (int)weft_layer_read(layer, layer->head, sizeof layer->head);
}

bool weft_layer_starts_with(const weft_layer *layer, const char *magic) {
    size_t length = strlen(magic);
    return (size_t)(layer->head_end - layer->head_first) >= length &&
           memcmp(layer->head + layer->head_first, magic, length) == 0;
}

int64_t weft_layer_read(weft_layer *layer, char *to, int64_t bytes) {
    int64_t got = weft_min(bytes, layer->head_end - layer->head_first);
    memmove(to, layer->head + layer->head_first, (size_t)got);
    layer->head_first += (int)got;
    for (int64_t step = 1; got < bytes && step > 0; got += step)
        step = layer->ops->pull(layer, to + got, bytes - got);
    return got;
}

void weft_layer_skip(weft_layer *layer, int64_t bytes) {
    char scratch[WEFT_SCRATCH_BYTES];
    for (int64_t got = 1; bytes > 0 && got > 0; bytes -= got) {
        if (layer->ops->jump && layer->head_first == layer->head_end) {
            layer->ops->jump(layer, bytes);
            return;
        }
        got = weft_layer_read(layer, scratch, weft_min(bytes, sizeof scratch));
    }
}

void weft_layer_note_damage(weft_layer *layer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!layer->damage[0])
        vsnprintf(layer->damage, WEFT_DAMAGE_BYTES, format, arguments);
    va_end(arguments);
}
