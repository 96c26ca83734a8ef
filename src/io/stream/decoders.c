/* Layers over read, zlib and iconv. */
#include "io/stream/decoders.h"

#include "core/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    MAX_READ_BYTES = 1 << 30
};

typedef struct plain_file {
    weft_layer layer;
    int file;
} plain_file;

static int64_t pull_file(weft_layer *layer, char *to, int64_t bytes) {
    int64_t got = TEMP_FAILURE_RETRY(
        read(((plain_file *)layer)->file, to, (size_t)weft_min(bytes, MAX_READ_BYTES)));
    if (got < 0)
        weft_layer_note_damage(layer, "%s", strerror(errno));
    return weft_max(0, got);
}

/* A jump past the largest file that the system allows goes to the end. */
static void jump_in_file(weft_layer *layer, int64_t bytes) {
    int file = ((plain_file *)layer)->file;
    if (lseek(file, bytes, SEEK_CUR) < 0)
        lseek(file, 0, SEEK_END);
}

weft_status weft_push_file(weft_layer **top, int file, char *damage) {
    static const weft_layer_ops ops = {sizeof(plain_file), pull_file, jump_in_file, NULL};
    WEFT_TRY(weft_layer_push(top, &ops, damage));
    ((plain_file *)*top)->file = file;
    weft_layer_read_head(*top);
    return WEFT_OK;
}

typedef struct gzip_file {
    weft_layer layer;
    gzFile file;
} gzip_file;

static int64_t pull_gzip(weft_layer *layer, char *to, int64_t bytes) {
    gzFile file = ((gzip_file *)layer)->file;
    int code = Z_OK, got = gzread(file, to, (unsigned)weft_min(bytes, MAX_READ_BYTES));
    if (got <= 0)
        gzerror(file, &code);
    if (code != Z_OK)
        weft_layer_note_damage(layer, "%s",
                               code == Z_ERRNO ? strerror(errno)
                               : code == Z_BUF_ERROR
                                   ? "the gzip data ends early: the file is truncated"
                                   : "the gzip data is corrupt");
    return weft_max(0, got);
}

static void close_gzip(weft_layer *layer) {
    gzclose(((gzip_file *)layer)->file);
}

weft_status weft_push_gzip(weft_layer **top, int file, char *damage) {
    static const weft_layer_ops ops = {sizeof(gzip_file), pull_gzip, NULL, close_gzip};
    WEFT_TRY(weft_layer_push(top, &ops, damage));
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
    gzFile opened = ((gzip_file *)*top)->file = gzdopen(copy, "rb");
    if (!opened) {
        weft_set_error("cannot start zlib: %s", strerror(errno));
        if (copy >= 0)
            close(copy);
        return WEFT_ERR_FILE;
    }
    gzbuffer(opened, 256 << 10);
    weft_layer_read_head(*top);
    return WEFT_OK;
}

typedef struct utf16_text {
    weft_layer layer;
    iconv_t converter;
    char units[WEFT_SCRATCH_BYTES], text[WEFT_SCRATCH_BYTES / 2 * 3];
    size_t waiting;     /* bytes of the units that are not yet decoded */
    int64_t first, end; /* of the text that is not yet handed out */
} utf16_text;

/* A character that the block's end cuts in two waits for the next block. */
static void decode_block(utf16_text *u) {
    size_t left = u->waiting, room = sizeof u->text;
    left +=
        (size_t)weft_layer_read(u->layer.below, u->units + left, (int64_t)(sizeof u->units - left));
    char *from = u->units, *to = u->text;
    iconv(u->converter, &from, &left, &to, &room);
    u->waiting = left;
    memmove(u->units, from, left);
    u->first = 0;
    u->end = to - u->text;
    if (u->end == 0 && left > 0)
        weft_layer_note_damage(&u->layer, "the UTF-16 text is invalid or cut short");
}

static int64_t pull_utf16(weft_layer *layer, char *to, int64_t bytes) {
    utf16_text *u = (utf16_text *)layer;
    if (u->first == u->end)
        decode_block(u);
    int64_t got = weft_min(bytes, u->end - u->first);
    memcpy(to, u->text + u->first, (size_t)got);
    u->first += got;
    return got;
}

static void close_utf16(weft_layer *layer) {
    iconv_t converter = ((utf16_text *)layer)->converter;
    if ((intptr_t)converter != -1)
        iconv_close(converter);
}

/* iconv takes the byte order from the mark, and drops it. */
weft_status weft_push_utf16(weft_layer **top) {
    static const weft_layer_ops ops = {sizeof(utf16_text), pull_utf16, NULL, close_utf16};
    WEFT_TRY(weft_layer_push(top, &ops, (*top)->damage));
    iconv_t converter = ((utf16_text *)*top)->converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return WEFT_FAIL(WEFT_ERR_FILE, "cannot decode UTF-16: %s", strerror(errno));
    weft_layer_read_head(*top);
    return WEFT_OK;
}
