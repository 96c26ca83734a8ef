/* Encoding elements in parallel, and gathering each block of them on rank 0. */
#include "io/write/funnel.h"

#include "comm/setup/route.h"
#include "core/memory.h"
#include "device/cpu/threads.h"
#include "io/formats/petsc.h"

enum {
    BLOCK_ELEMENTS = 1 << 16
};

static weft_encoding encoding_of(const char *path) {
    static const char *const endings[] = {".mtx", ".npy", ".npz", ".petsc", ".petsc64"};
    char name[PATH_MAX];
    int length = (int)strlen(path) - (weft_has_extension(path, ".gz") ? 3 : 0);
    snprintf(name, sizeof name, "%.*s", length, path);
    const char *slash = strrchr(name, '/');
    if (!strchr(slash ? slash : name, '.')) /* such as /dev/stdout */
        return WEFT_AS_MARKET;
    weft_encoding found = WEFT_AS_MARKET;
    while (found < WEFT_AS_UNKNOWN && !weft_has_extension(name, endings[found]))
        found++;
    return found;
}

weft_status weft_choose_encoding(const weft_context *ctx, const char *path,
                                 weft_encoding *encoding) {
    *encoding = encoding_of(path);
    return weft_broadcast(ctx, encoding, sizeof *encoding, 0);
}

static weft_status open_locally(weft_funnel *f, const char *path) {
    f->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!f->plain_locale)
        return WEFT_FAIL(WEFT_ERR_MEMORY, "out of host memory");
    if (f->ctx->rank != 0)
        return WEFT_OK;
    WEFT_TRY(weft_output_open(path, &f->output));
    if (weft_has_extension(path, ".gz"))
        WEFT_TRY(weft_output_compress(&f->output));
    return f->encoding == WEFT_AS_NPZ ? weft_zip_start(&f->output, &f->zip) : WEFT_OK;
}

weft_status weft_funnel_open(weft_funnel *f, const char *path) {
    return weft_agree(f->ctx, open_locally(f, path));
}

static weft_status commit(weft_funnel *f) {
    if (f->zip)
        WEFT_TRY(weft_zip_finish(f->zip));
    return f->ctx->rank == 0 ? weft_output_commit(&f->output) : WEFT_OK;
}

weft_status weft_funnel_close(weft_funnel *f, weft_status status) {
    if (status == WEFT_OK)
        status = weft_agree(f->ctx, commit(f));
    weft_zip_free(f->zip);
    weft_output_abandon(&f->output);
    if (f->plain_locale)
        freelocale(f->plain_locale);
    return status;
}

weft_status weft_funnel_put(weft_funnel *f, const void *bytes, size_t count) {
    return weft_agree(f->ctx, f->ctx->rank != 0 ? WEFT_OK
                              : f->zip          ? weft_zip_write(f->zip, bytes, count)
                                                : weft_output_write(&f->output, bytes, count));
}

weft_status weft_funnel_add_member(weft_funnel *f, const char *name, int64_t bytes) {
    return weft_agree(f->ctx, f->zip ? weft_zip_add_member(f->zip, name, bytes) : WEFT_OK);
}

typedef struct pouring {
    weft_funnel *f;
    int most_bytes;
    weft_encode_fn *encode;
    const void *array;
    int64_t *starts;
    char *mine, *all; /* of a block; the second is rank 0's */
} pouring;

/* Each thread fills its own part of the buffer, and the gaps between those are then closed. */
static int64_t encode_range(const pouring *p, int64_t first, int64_t count) {
    enum {
        PARTS = 32
    };
    int64_t lengths[PARTS], bytes = 0;
    /* clang-format off */
#pragma omp parallel for if (count > 1000) \
    num_threads(weft_threads_for(&p->f->ctx->device, count * p->most_bytes))
    /* clang-format on */
    for (int part = 0; part < PARTS; part++) {
        int64_t at = weft_share_start(count, PARTS, part), length = 0;
        char *to = p->mine + at * p->most_bytes;
        locale_t callers = uselocale(p->f->plain_locale);
        for (int64_t end = weft_share_start(count, PARTS, part + 1); at < end; at++)
            length += p->encode(p->array, first + at, to + length);
        uselocale(callers);
        lengths[part] = length;
    }
    for (int part = 0; part < PARTS; bytes += lengths[part++])
        memmove(p->mine + bytes, p->mine + weft_share_start(count, PARTS, part) * p->most_bytes,
                (size_t)lengths[part]);
    return bytes;
}

static weft_status write_block(const pouring *p, int64_t first, int64_t end) {
    const weft_context *ctx = p->f->ctx;
    const int64_t *mine = p->starts + ctx->rank;
    int64_t from = weft_max(first, mine[0]), count = weft_max(0, weft_min(end, mine[1]) - from);
    weft_route route = {0};
    weft_status status = weft_route_to_root(ctx, encode_range(p, from - mine[0], count), &route);
    if (status == WEFT_OK)
        status = weft_route_move(ctx, &route, p->mine, p->all, 1);
    if (status == WEFT_OK)
        status = weft_funnel_put(p->f, p->all, (size_t)weft_peers_total(&route.in));
    weft_route_free(&route);
    return status;
}

static weft_status make_buffers(pouring *p, int64_t total) {
    int64_t bytes = weft_min(total, BLOCK_ELEMENTS) * p->most_bytes;
    WEFT_TRY(WEFT_NEW(p->mine, bytes));
    return WEFT_NEW(p->all, p->f->ctx->rank == 0 ? bytes : 0);
}

static weft_status pour(pouring *p, int64_t count) {
    weft_funnel *f = p->f;
    WEFT_TRY(weft_starts_from_counts(f->ctx, count, &p->starts));
    int64_t total = p->starts[f->ctx->ranks];
    WEFT_TRY(weft_agree(f->ctx, make_buffers(p, total)));
    for (int64_t first = 0; first < total; first += BLOCK_ELEMENTS) {
        int64_t end = weft_min(total, first + BLOCK_ELEMENTS);
        WEFT_TRY(write_block(p, first, end));
        f->done += (double)(end - first);
        weft_report_progress(f->ctx, "writing", f->done / f->work);
    }
    return WEFT_OK;
}

weft_status weft_funnel_write(weft_funnel *f, int64_t count, int most_bytes, weft_encode_fn *encode,
                              const void *array) {
    pouring p = {f, most_bytes, encode, .array = array};
    weft_status status = pour(&p, count);
    free(p.starts);
    free(p.mine);
    free(p.all);
    return status;
}

static bool is_petsc(weft_encoding encoding) {
    return encoding == WEFT_AS_PETSC || encoding == WEFT_AS_PETSC64;
}

int weft_encode_value(weft_encoding encoding, weft_type type, const void *values, int64_t at,
                      char *to) {
    weft_type real = weft_real_type(type);
    int parts = weft_type_parts(type), length = 0;
    if (encoding == WEFT_AS_NPY || encoding == WEFT_AS_NPZ) {
        memcpy(to, (const char *)values + (size_t)at * weft_type_bytes(type),
               weft_type_bytes(type));
        return (int)weft_type_bytes(type);
    }
    for (int part = 0; part < parts; part++) {
        double value = weft_real_at(values, real, at * parts + part);
        if (is_petsc(encoding)) {
            weft_set_bits(to, sizeof value, part, htobe64((uint64_t)weft_bits_of_double(value)));
            length += sizeof value;
        } else { /* with enough digits to read back the same bits */
            length += snprintf(to + length, WEFT_VALUE_BYTES / 2, "%.*g%c",
                               real == WEFT_F32 ? 9 : 17, value, part + 1 < parts ? ' ' : '\n');
        }
    }
    return length;
}

int weft_encode_index(weft_encoding encoding, weft_type type, int64_t index, char *to) {
    if (encoding == WEFT_AS_MARKET)
        return snprintf(to, WEFT_INDEX_BYTES, "%" PRId64 " ", index);
    size_t bytes = !is_petsc(encoding) ? weft_type_bytes(type) : encoding == WEFT_AS_PETSC ? 4 : 8;
    weft_set_bits(to, bytes, 0, (uint64_t)index);
    if (is_petsc(encoding))
        weft_swap_big_endian(to, bytes, 1);
    return (int)bytes;
}

weft_status weft_funnel_put_petsc_header(weft_funnel *f, const int64_t *words, int count) {
    char header[4 * sizeof *words];
    int length = 0;
    for (int i = 0; i < count; i++) {
        if (words[i] > INT32_MAX && f->encoding == WEFT_AS_PETSC)
            return WEFT_FAIL(WEFT_ERR_LIMIT,
                             "%" PRId64 " is too many for 32-bit indices: end the name in .petsc64",
                             words[i]);
        length += weft_encode_index(f->encoding, WEFT_I64, words[i], header + length);
    }
    return weft_funnel_put(f, header, (size_t)length);
}
