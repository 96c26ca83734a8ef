/* One stage of reading a file, such as a decompressor, which pulls its bytes from the stage below.
 */
#ifndef WEFT_IO_STREAM_LAYER_H
#define WEFT_IO_STREAM_LAYER_H

#include "core/error.h"

enum {
    WEFT_HEAD_BYTES = 1024,
    WEFT_DAMAGE_BYTES = 200,
    WEFT_SCRATCH_BYTES = 64 << 10
};

typedef struct weft_layer weft_layer;

typedef struct weft_layer_ops {
    size_t bytes; /* of the struct that starts with the layer */
    /* Returns some bytes, or 0 at the end or at damage. */
    int64_t (*pull)(weft_layer *layer, char *to, int64_t bytes);
    void (*jump)(weft_layer *layer, int64_t bytes); /* null unless it can skip without reading */
    void (*close)(weft_layer *layer);               /* optional */
} weft_layer_ops;

struct weft_layer {
    const weft_layer_ops *ops;
    weft_layer *below;
    char *damage;               /* shared by all layers: why reading stopped early, else empty */
    char head[WEFT_HEAD_BYTES]; /* read to tell the format, and not yet handed out */
    int head_first, head_end;
};

/* Puts a zeroed layer on *top. */
weft_status weft_layer_push(weft_layer **top, const weft_layer_ops *ops, char *damage);
void weft_layer_pop(weft_layer **top);

/* For a layer that is at the start of its contents. */
void weft_layer_read_head(weft_layer *layer);
bool weft_layer_starts_with(const weft_layer *layer, const char *magic);

/* Both fall short only at the end or at damage. Reading returns the bytes that it got. */
int64_t weft_layer_read(weft_layer *layer, char *to, int64_t bytes);
void weft_layer_skip(weft_layer *layer, int64_t bytes);

/* The first damage stays, since it is the cause of any other. */
void weft_layer_note_damage(weft_layer *layer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
