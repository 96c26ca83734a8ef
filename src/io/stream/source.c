/* Opening a file, and stacking the layers that its first bytes call for. */
#include "io/stream/source.h"

#include "core/numbers.h"
#include "core/text.h"
#include "io/archive/archive.h"
#include "io/archive/members.h"
#include "io/stream/decoders.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEFLATE_RATIO = 1032,
    TAR_MAGIC_AT = 257
};

#define GZIP_MAGIC "\x1f\x8b"
#define ZIP_MAGIC "PK\x03\x04"

weft_status weft_source_fail(const weft_source *source, const char *format, ...) {
    char cause[WEFT_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return WEFT_FAIL(WEFT_ERR_FORMAT, "%s: %s", source->path,
                     source->damage[0] ? source->damage : cause);
}

static void allow_growth(weft_source *source, int64_t factor) {
    if (__builtin_mul_overflow(source->most_bytes, factor, &source->most_bytes))
        source->most_bytes = INT64_MAX;
}

/* Or null. The parallel zstd starts with a frame that is to be skipped. */
static const char *compression_of(const weft_layer *layer) {
    if (weft_layer_starts_with(layer, "BZh") && memcmp(layer->head + 4, "1AY&SY", 6) == 0)
        return "bzip2 file";
    if (weft_layer_starts_with(layer, "\3757zXZ"))
        return "xz file";
    if (weft_layer_starts_with(layer, "\x28\xb5\x2f\xfd") ||
        weft_layer_starts_with(layer, "\x50\x2a\x4d\x18"))
        return "zstd file";
    return NULL;
}

/* Or null. Text cannot pass for tar, whose magic has a NUL within its eight bytes. */
static const char *archive_of(const weft_layer *layer) {
    const char *magic = layer->head + TAR_MAGIC_AT;
    if (layer->head_end > TAR_MAGIC_AT + 8 && memcmp(magic, "ustar", 5) == 0 && memchr(magic, 0, 8))
        return "tar archive";
    return weft_layer_starts_with(layer, ZIP_MAGIC) ? "zip archive" : NULL;
}

static void pop_layers(weft_source *source) {
    while (source->top)
        weft_layer_pop(&source->top);
}

static weft_status decompress(weft_source *source) {
    const char *format = compression_of(source->top);
    if (!format)
        return WEFT_OK;
    source->most_bytes = INT64_MAX;
    return weft_push_decompressor(&source->top, format);
}

/* Stacks the layers below any archive. */
static weft_status start(weft_source *source) {
    char magic[3] = "";
    pop_layers(source);
    source->damage[0] = 0;
    source->most_bytes = source->is_seekable ? lseek(source->file, 0, SEEK_END) : INT64_MAX;
    if (source->is_seekable &&
        (source->most_bytes < 0 || pread(source->file, magic, 2, lseek(source->file, 0, 0)) < 0))
        return WEFT_FAIL(WEFT_ERR_FILE, "cannot read it: %s", strerror(errno));
    if (source->is_seekable && strcmp(magic, GZIP_MAGIC) != 0) {
        WEFT_TRY(weft_push_file(&source->top, source->file, source->damage));
    } else {
        allow_growth(source, MAX_DEFLATE_RATIO);
        WEFT_TRY(weft_push_gzip(&source->top, source->file, source->damage));
    }
    return decompress(source);
}

static weft_status start_archive(weft_source *source) {
    WEFT_TRY(start(source));
    if (weft_source_starts_with(source, ZIP_MAGIC))
        allow_growth(source, MAX_DEFLATE_RATIO);
    const char *format = archive_of(source->top);
    return format ? weft_push_archive(&source->top, format)
                  : WEFT_FAIL(WEFT_ERR_FORMAT, "the file is no tar or zip archive");
}

static void begin_member(weft_source *source, weft_member member) {
    source->most_bytes = weft_min(source->most_bytes, member.bytes);
    if (member.path && !source->is_sparse_npz)
        weft_watch_for_rivals(source->top, member.path, source->is_chosen_by_role);
    weft_layer_read_head(source->top);
}

static weft_status return_to_member(weft_source *source) {
    weft_member member = {0};
    WEFT_TRY(start_archive(source));
    for (int64_t number = 0; number <= source->member; number++)
        member = weft_next_member(source->top);
    begin_member(source, member);
    return WEFT_OK;
}

typedef struct search {
    const char *name; /* or null, to go by the role */
    bool wants_vector;
    weft_fit best;
    int rivals;      /* that fit so well */
    char names[200]; /* of the first of them */
} search;

static void weigh(weft_source *source, search *s, const char *path, int64_t number) {
    weft_fit fit =
        s->name ? weft_fit_by_name(path, s->name) : weft_fit_by_role(path, s->wants_vector);
    if (!s->name && number == 0 && weft_is_sparse_npz_member(path)) {
        source->is_sparse_npz = true;
        fit = WEFT_CERTAIN;
    }
    if (fit > s->best) {
        *s = (search){s->name, s->wants_vector, .best = fit};
        source->member = number;
    }
    if (fit == s->best && fit != WEFT_UNFIT && ++s->rivals <= 4)
        weft_append(s->names, sizeof s->names, "%s%s", s->rivals > 1 ? ", " : "", path);
}

static weft_status choose_member(weft_source *source, search s) {
    WEFT_TRY(start_archive(source));
    weft_member member;
    for (int64_t number = 0; (member = weft_next_member(source->top)).path; number++) {
        weigh(source, &s, member.path, number);
        if (s.best == WEFT_CERTAIN) {
            begin_member(source, member);
            return WEFT_OK;
        }
    }
    if (source->damage[0])
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s", source->damage);
    if (s.rivals == 0)
        return WEFT_FAIL(WEFT_ERR_FORMAT, "the archive has no %s", s.name ? s.name : "file");
    if (s.rivals > 1)
        return WEFT_FAIL(WEFT_ERR_FORMAT,
                         "the archive has %d files that may be meant, such as %s: name one, as "
                         "ARCHIVE:MEMBER",
                         s.rivals, s.names);
    return return_to_member(source);
}

static weft_status decode(weft_source *source) {
    static const char *const refused[][2] = {{GZIP_MAGIC, "gzip within a wrapper"},
                                             {ZIP_MAGIC, "zip within a wrapper"},
                                             {"MATLAB", "MATLAB's format"},
                                             {"\x89HDF", "HDF5"}};
    if (weft_source_starts_with(source, "\xff\xfe") ||
        weft_source_starts_with(source, "\xfe\xff")) {
        allow_growth(source, 2);
        return weft_push_utf16(&source->top);
    }
    if (weft_source_starts_with(source, "\xef\xbb\xbf"))
        source->top->head_first += 3;
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        if (weft_source_starts_with(source, refused[i][0]))
            return WEFT_FAIL(WEFT_ERR_FORMAT,
                             "this is %s; Weft reads Matrix Market, Harwell-Boeing, PETSc's binary "
                             "format, .npz and .npy",
                             refused[i][1]);
    return WEFT_OK;
}

static weft_status copy_to(weft_source *source, FILE *copy) {
    char scratch[WEFT_SCRATCH_BYTES];
    for (int64_t got; copy && (got = weft_source_read(source, scratch, sizeof scratch)) > 0;)
        fwrite(scratch, 1, (size_t)got, copy);
    if (source->damage[0])
        return WEFT_FAIL(WEFT_ERR_FORMAT, "%s", source->damage);
    if (!copy || fflush(copy) != 0 || ferror(copy) ||
        dup3(fileno(copy), source->file, O_CLOEXEC) < 0)
        return WEFT_FAIL(WEFT_ERR_FILE, "cannot copy the pipe to a temporary file: %s",
                         strerror(errno));
    source->is_seekable = true;
    return start(source);
}

static weft_status make_seekable(weft_source *source) {
    if (source->is_seekable)
        return WEFT_OK;
    FILE *copy = tmpfile();
    weft_status status = copy_to(source, copy);
    if (copy)
        fclose(copy);
    return status;
}

static weft_mat_type split_off_mat_type(char *path) {
    char *end = strrchr(path, ':');
    if (!end || access(path, F_OK) == 0)
        return WEFT_MAT_UNSAID;
    weft_mat_type type = strcmp(end, ":aij") == 0     ? WEFT_MAT_AIJ
                         : strcmp(end, ":sbaij") == 0 ? WEFT_MAT_SBAIJ
                                                      : WEFT_MAT_UNSAID;
    if (type != WEFT_MAT_UNSAID)
        *end = 0;
    return type;
}

/* Cuts a path that does not exist after a part that is a file, and returns the rest, or null. */
static const char *split_off_member(char *path) {
    struct stat status;
    if (stat(path, &status) == 0)
        return NULL;
    for (char *end = strpbrk(path, ":/"); end; end = strpbrk(end + 1, ":/")) {
        char separator = *end;
        *end = 0;
        if (end[1] && stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
            return end + 1;
        *end = separator;
    }
    return NULL;
}

static weft_status open_file(weft_source *source, const char *path, bool is_shared) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        if (S_ISDIR(status.st_mode))
            return WEFT_FAIL(WEFT_ERR_FILE, "%s is a folder, not a file", path);
        if (is_shared)
            return WEFT_FAIL(WEFT_ERR_FILE,
                             "%s is a pipe or a device, which several ranks cannot read", path);
    }
    source->file = open(path, O_RDONLY | O_CLOEXEC);
    if (source->file < 0 || fstat(source->file, &status) != 0)
        return WEFT_FAIL(WEFT_ERR_FILE, "cannot open %s: %s", path, strerror(errno));
    source->is_seekable = S_ISREG(status.st_mode);
    return WEFT_OK;
}

static weft_status unwrap(weft_source *source, search wanted) {
    WEFT_TRY(start(source));
    if (wanted.name || archive_of(source->top)) {
        WEFT_TRY(make_seekable(source));
        WEFT_TRY(choose_member(source, wanted));
    }
    return decode(source);
}

weft_status weft_source_open(const char *path, weft_source_use use, weft_source *source) {
    char file[PATH_MAX + 1]; /* one byte too long for any path that was cut */
    *source = (weft_source){path, -1, .member = -1};
    WEFT_REQUIRE(path);
    snprintf(file, sizeof file, "%s", path);
    source->mat_type = split_off_mat_type(file);
    search wanted = {split_off_member(file), .wants_vector = use.wants_vector};
    source->is_chosen_by_role = !wanted.name && !use.wants_vector;
    WEFT_TRY(open_file(source, file, use.is_shared_by_ranks));
    return weft_in_file(path, unwrap(source, wanted));
}

weft_status weft_source_allow_rewind(weft_source *source) {
    return weft_in_file(source->path, make_seekable(source));
}

weft_status weft_source_rewind(weft_source *source) {
    return weft_in_file(source->path,
                        source->member < 0 ? start(source) : return_to_member(source));
}

weft_status weft_source_enter(weft_source *source, const char *name) {
    return weft_in_file(source->path, choose_member(source, (search){.name = name}));
}

void weft_source_close(weft_source *source) {
    pop_layers(source);
    if (source->path && source->file >= 0)
        close(source->file);
    source->file = -1;
}
