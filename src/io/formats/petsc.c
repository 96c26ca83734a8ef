/* Reading PETSc's binary files. They do not say how wide their integers and scalars are. The first
 * class shows the integers. The scalars are real if the file ends, or a class comes, after that
 * many doubles, so a first pass measures the objects. A complex single is as wide as a double, and
 * only its bits give it away. */
#include "io/formats/petsc.h"

#include "io/formats/formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CLASS = 1211211,
    LAST_CLASS = 1211230,
    BLOCK_INTEGERS = 4096,
    SAMPLED_VALUES = 256,
    CONCLUSIVE_BITS = 24,
    END_OF_FILE = 0,
    NO_CLASS = -1
};

typedef struct object {
    int64_t class, rows, cols, values;
    int64_t body; /* its offset in the file */
    bool is_dense, is_complex;
} object;

typedef struct reader {
    weft_source *source;
    weft_type index_type;
    int64_t offset;
} reader;

static bool is_known(int64_t class) {
    return class == WEFT_PETSC_VEC || class == WEFT_PETSC_MAT || class == WEFT_PETSC_IS;
}

static int64_t first_word(const weft_source *source, weft_type type) {
    int64_t word = 0;
    memcpy(&word, source->top->head, (size_t)weft_min(source->top->head_end, sizeof word));
    weft_swap_big_endian(&word, weft_type_bytes(type), 1);
    return weft_index_at(&word, type, 0);
}

static bool recognises(const weft_source *source) {
    return is_known(first_word(source, WEFT_I32)) || is_known(first_word(source, WEFT_I64));
}

static weft_status refuse_end(const reader *r) {
    return weft_source_fail(r->source,
                            "the file ends within a PETSc object: it is truncated, or from a PETSc "
                            "in single precision, which Weft does not read");
}

static weft_status read_array(reader *r, void *to, size_t bytes, int64_t count) {
    int64_t wanted = count * (int64_t)bytes;
    r->offset += wanted;
    if (weft_source_read(r->source, to, wanted) < wanted)
        return refuse_end(r);
    weft_swap_big_endian(to, bytes, count);
    return WEFT_OK;
}

static weft_status read_integers(reader *r, int64_t *to, int64_t count) {
    int32_t narrow[BLOCK_INTEGERS];
    if (r->index_type == WEFT_I64)
        return read_array(r, to, sizeof *to, count);
    for (int64_t done = 0; done < count; done += BLOCK_INTEGERS) {
        int64_t step = weft_min(BLOCK_INTEGERS, count - done);
        WEFT_TRY(read_array(r, narrow, sizeof *narrow, step));
        for (int64_t i = 0; i < step; i++)
            to[done + i] = narrow[i];
    }
    return WEFT_OK;
}

/* It reads the last byte, since a seek can pass the end. */
static weft_status move_to(reader *r, int64_t offset) {
    char last;
    int64_t gap = offset - r->offset;
    r->offset = offset;
    weft_source_skip(r->source, gap - 1);
    return gap == 0 || weft_source_read(r->source, &last, 1) == 1 ? WEFT_OK : refuse_end(r);
}

static int64_t index_bytes(const reader *r) {
    return (int64_t)weft_type_bytes(r->index_type);
}

static int64_t read_class(reader *r) {
    int64_t word = 0, got = weft_source_read(r->source, (char *)&word, index_bytes(r));
    r->offset += got;
    weft_swap_big_endian(&word, (size_t)index_bytes(r), 1);
    int64_t class = weft_index_at(&word, r->index_type, 0);
    return got == 0 ? END_OF_FILE : class >= FIRST_CLASS && class <= LAST_CLASS ? class : NO_CLASS;
}

static weft_status read_header(reader *r, object *o) {
    int64_t sizes[3] = {0, 1, WEFT_PETSC_DENSE};
    WEFT_TRY(read_integers(r, sizes, o->class == WEFT_PETSC_MAT ? 3 : 1));
    *o = (object){o->class, sizes[0],  sizes[1],
                  sizes[2], r->offset, .is_dense = sizes[2] == WEFT_PETSC_DENSE};
    if ((o->is_dense && __builtin_mul_overflow(o->rows, o->cols, &o->values)) || o->rows < 0 ||
        o->cols < 0 || o->values < 0 || weft_max(o->rows, o->values) > WEFT_MAX_EXTENT)
        return weft_source_fail(r->source,
                                "the header before byte %" PRId64
                                " has sizes that are negative or over 10^15",
                                r->offset);
    return WEFT_OK;
}

static int64_t values_offset(const reader *r, const object *o) {
    return o->body + (o->is_dense ? 0 : (o->rows + o->values) * index_bytes(r));
}

/* The log-odds, in bits, that a word is two singles and not a double. A double's low half is zero
 * or random, unless it is a widened single, which reaches only the top three bits. */
static double odds_of_singles(uint64_t word) {
    uint32_t high = (uint32_t)(word >> 32), low = (uint32_t)word;
    int real_exponent = (int)(high >> 23 & 0xff), imaginary_exponent = (int)(low >> 23 & 0xff);
    double as_double;
    memcpy(&as_double, &word, sizeof word);
    if (low << 1 == 0) /* A double seldom ends just where a single's significand does. */
        return as_double == rint(as_double) || high << 28 == 0 ? 0 : 1;
    if (high << 1 == 0)
        return CONCLUSIVE_BITS / 2.0;
    if (abs(real_exponent - imaginary_exponent) > 32)
        return -INFINITY;
    return low << 3 != 0 && low << 20 == 0 && high << 24 == 0 ? CONCLUSIVE_BITS : 2;
}

/* Reads the first values as they would be in real doubles. */
static weft_status sample_values(reader *r, const object *o, bool *are_singles) {
    uint64_t words[SAMPLED_VALUES];
    int64_t count = o->class == WEFT_PETSC_IS ? 0 : weft_min(o->values, SAMPLED_VALUES);
    WEFT_TRY(move_to(r, values_offset(r, o)));
    WEFT_TRY(read_array(r, words, sizeof *words, count));
    double odds = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t same = 0; /* Multiples by a power of two are no new evidence. */
        while (words[same] << 12 != words[i] << 12)
            same++;
        odds += same == i ? odds_of_singles(words[i]) : 0;
    }
    *are_singles = odds >= CONCLUSIVE_BITS;
    return WEFT_OK;
}

/* Takes an object whose class has been read, and reads the class of the next. */
static weft_status measure(reader *r, object *o, int64_t *next) {
    bool are_singles;
    WEFT_TRY(read_header(r, o));
    WEFT_TRY(sample_values(r, o, &are_singles));
    int64_t bytes = o->values * (o->class == WEFT_PETSC_IS ? index_bytes(r) : 8);
    WEFT_TRY(move_to(r, values_offset(r, o) + bytes));
    *next = read_class(r);
    o->is_complex = *next == NO_CLASS && o->class != WEFT_PETSC_IS && bytes > 0;
    if (o->is_complex) {
        WEFT_TRY(move_to(r, values_offset(r, o) + 2 * bytes));
        *next = read_class(r);
    } else if (are_singles) {
        return weft_source_fail(
            r->source,
            "the PETSc object at byte %" PRId64
            " holds complex numbers in single precision, which Weft does not read",
            o->body);
    }
    if (*next != NO_CLASS && !r->source->damage[0])
        return WEFT_OK;
    return weft_source_fail(r->source,
                            "the PETSc object at byte %" PRId64
                            " ends neither after real nor after complex doubles: the file is "
                            "damaged, or of another precision",
                            o->body);
}

/* Unless told otherwise, PETSc saves a dense Mat as a sparse one with every entry. */
static bool holds_vectors(const object *o) {
    return o->class != WEFT_PETSC_IS &&
           (o->is_dense || (o->cols < o->rows && o->cols > 0 && o->values / o->cols == o->rows));
}

/* Finds the first matrix, and if wanted the first vector. Dense columns after the matrix count as
 * that. */
static weft_status find_objects(reader *r, bool wants_vector, object *matrix, object *vector) {
    r->index_type = is_known(first_word(r->source, WEFT_I32)) ? WEFT_I32 : WEFT_I64;
    for (int64_t next = read_class(r);
         is_known(next) && (!matrix->class || (wants_vector && !vector->class));) {
        object o = {.class = next};
        WEFT_TRY(measure(r, &o, &next));
        if (o.class == WEFT_PETSC_MAT && !matrix->class)
            *matrix = o;
        else if (holds_vectors(&o) && !vector->class)
            *vector = o;
    }
    return WEFT_OK;
}

static weft_status read_row_lengths(reader *r, const weft_stored *s) {
    int64_t lengths[BLOCK_INTEGERS], rows = s->listing->rows, begin = 0;
    for (int64_t row = 0; row < rows; row++) {
        if (row % BLOCK_INTEGERS == 0)
            WEFT_TRY(read_integers(r, lengths, weft_min(BLOCK_INTEGERS, rows - row)));
        int64_t length = lengths[row % BLOCK_INTEGERS];
        if (length < 0 || length > s->total - begin)
            return weft_source_fail(r->source,
                                    "row %" PRId64 " has the length %" PRId64 ", but %" PRId64
                                    " of the header's entries are left",
                                    row, length, s->total - begin);
        weft_stored_fill(s, s->rows, begin, begin + length, row);
        begin += length;
    }
    if (begin == s->total)
        return WEFT_OK;
    return weft_source_fail(r->source,
                            "the rows have %" PRId64 " entries, but the header promises %" PRId64,
                            begin, s->total);
}

static weft_status read_pattern(reader *r, const weft_stored *s) {
    WEFT_TRY(read_row_lengths(r, s));
    WEFT_TRY(move_to(r, r->offset + s->first * index_bytes(r)));
    WEFT_TRY(read_integers(r, s->columns, s->count));
    for (int64_t i = 0; i < s->count; i++)
        if (s->columns[i] < 0 || s->columns[i] >= s->listing->cols)
            return weft_source_fail(r->source,
                                    "row %" PRId64 " has column %" PRId64
                                    ", but the columns run from 0 to %" PRId64,
                                    s->rows[i], s->columns[i], s->listing->cols - 1);
    return WEFT_OK;
}

static weft_status read_object(reader *r, const object *o, weft_stored *s) {
    *s->listing = (weft_listing){o->rows, o->cols, o->is_complex, .has_vectors = o->is_dense};
    int parts = weft_stored_parts(s);
    WEFT_TRY(weft_stored_reserve(s, o->values, 1, 8));
    WEFT_TRY(weft_source_rewind(r->source));
    r->offset = 0;
    WEFT_TRY(move_to(r, o->body));
    if (o->is_dense)
        weft_stored_place_densely(s, false);
    else
        WEFT_TRY(read_pattern(r, s));
    WEFT_TRY(move_to(r, values_offset(r, o) + s->first * parts * 8));
    return read_array(r, s->values, sizeof *s->values, s->count * parts);
}

static weft_status read_petsc(weft_stored *s) {
    reader r = {.source = &s->text->source};
    object matrix = {0}, vector = {0};
    bool wants_vector = s->wanted.length != WEFT_AUTO;
    WEFT_TRY(weft_source_allow_rewind(r.source));
    WEFT_TRY(find_objects(&r, wants_vector, &matrix, &vector));
    if (!matrix.class && !vector.class)
        return weft_source_fail(r.source, "the file has no PETSc Mat or Vec");
    return read_object(&r, !matrix.class || (wants_vector && vector.class) ? &vector : &matrix, s);
}

static weft_status find_rhs(weft_text *text, bool *is_there) {
    reader r = {.source = &text->source};
    object matrix = {0}, vector = {0};
    WEFT_TRY(find_objects(&r, true, &matrix, &vector));
    *is_there = matrix.class && vector.class;
    return WEFT_OK;
}

const weft_file_format weft_petsc_format = {recognises, read_petsc, find_rhs,
                                            weft_petsc_settle_symmetry};
