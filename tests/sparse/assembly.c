/* Assembly on the device against a sort on the host, from arrays in either memory. The fake GPU
 * runs the steps before the planner, and faults if the host touches one of their arrays. */
#include "sparse/assemble/input.h"
#include "sparse/assemble/sort.h"
#include "sparse/csr/to_csr.h"
#include "support/fake_gpu.h"
#include "support/systems.h"

/* Its values are the entries' numbers, so that they order duplicates. */
static int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static entry *sorted_entries(const sample *s) {
    entry *sorted = scratch(s->count, sizeof *sorted);
    memcpy(sorted, s->entries, (size_t)s->count * sizeof *sorted);
    qsort(sorted, (size_t)s->count, sizeof *sorted, compare_entries);
    return sorted;
}

static bool starts_group(const entry *sorted, int64_t at) {
    return at == 0 || sorted[at].row != sorted[at - 1].row ||
           sorted[at].column != sorted[at - 1].column;
}

static sample draw_sample(int trial, dice *d) {
    int64_t rows = trial == 0 ? 0 : 1 + roll(d, 300), cols = 1 + roll(d, 1 + roll(d, 3000));
    sample s = make_sample(trial % SAMPLE_KINDS, rows, cols, WEFT_F64, d);
    if (roll(d, 3))
        scramble(&s, d);
    for (int64_t at = 0; at < s.count; at++)
        s.entries[at].value = (double)at;
    return s;
}

static const void *moved(weft_context *ctx, const void *array, int64_t count, weft_type type) {
    return on_device(ctx, array, (size_t)count * weft_type_bytes(type));
}

static weft_csr csr_on_device(weft_context *ctx, weft_csr csr) {
    int64_t count = weft_index_at(csr.row_start, csr.start_type, csr.rows) - csr.base;
    csr.row_start = moved(ctx, csr.row_start, csr.rows + 1, csr.start_type);
    csr.columns = moved(ctx, csr.columns, count, csr.index_type);
    csr.values = moved(ctx, csr.values, count, csr.value_type);
    return csr;
}

static weft_triplets triplets_on_device(weft_context *ctx, weft_triplets t) {
    t.row_indices = moved(ctx, t.row_indices, t.count, t.index_type);
    t.columns = moved(ctx, t.columns, t.count, t.index_type);
    t.values = moved(ctx, t.values, t.count, t.value_type);
    return t;
}

static uint32_t *words_of(weft_context *ctx, const void *array, int64_t count) {
    return array ? from_device(ctx, array, (size_t)count * sizeof(uint32_t)) : NULL;
}

static void check_subpattern(weft_context *ctx, const weft_subpattern *sub, const entry *distinct,
                             int64_t first_column, const int64_t *names) {
    weft_pattern p = sub->pattern;
    const uint32_t *row_map = words_of(ctx, sub->row_map, p.rows);
    p.row_start = words_of(ctx, p.row_start, p.rows + 1);
    p.columns = (const int32_t *)words_of(ctx, p.columns, sub->entries);
    p.origins = (const weft_row_origin *)words_of(ctx, p.origins, 3 * p.rows);
    EXPECT(p.row_start[p.rows] == sub->entries);
    for (int64_t row = 0; row < p.rows; row++) {
        for (uint32_t at = p.row_start[row]; at < p.row_start[row + 1]; at++) {
            entry e = distinct[weft_entry_origin(&p, row, at - p.row_start[row])];
            EXPECT(p.columns[at] >= 0 && p.columns[at] < p.cols);
            EXPECT(e.row == (row_map ? row_map[row] : row));
            EXPECT(e.column == (names ? names[p.columns[at]] : first_column + p.columns[at]));
        }
    }
}

static void check_split(weft_context *ctx, weft_workspace *work, const weft_csr_rows *rows,
                        const entry *distinct, dice *d) {
    weft_column_range range = {roll(d, rows->cols), 0};
    range.end = weft_min(rows->cols, range.first + roll(d, 2000));
    int64_t inside = 0;
    for (int64_t at = 0; at < rows->entries; at++)
        inside += distinct[at].column >= range.first && distinct[at].column < range.end;
    weft_outside outside;
    weft_subpattern sub;
    EXPECT_OK(weft_count_outside(work->stream, rows, range, &outside));
    EXPECT_OK(weft_extract_inside(work, rows, &outside, &sub));
    EXPECT(sub.entries == inside);
    check_subpattern(ctx, &sub, distinct, range.first, NULL);
    for (int whole = 0; whole < 2; whole++) {
        weft_column_set set = {0};
        EXPECT_OK(weft_extract_outside(work, rows, whole ? NULL : &outside, &set, &sub));
        EXPECT(sub.entries == rows->entries - (whole ? 0 : inside));
        for (int64_t at = 1; at < set.count; at++)
            EXPECT(set.columns[at - 1] < set.columns[at]);
        check_subpattern(ctx, &sub, distinct, 0, set.columns);
        free(set.columns);
    }
}

/* Returns the distinct entries. */
static entry *check_order(weft_context *ctx, const sample *s, const weft_sorted_rows *sorted) {
    entry *expected = sorted_entries(s), *distinct = scratch(s->count, sizeof *distinct);
    const uint32_t *order = words_of(ctx, sorted->order, s->count);
    const uint32_t *merge_start = words_of(ctx, sorted->merge_start, s->distinct + 1);
    EXPECT(sorted->rows.entries == s->distinct && !merge_start == (s->distinct == s->count));
    for (int64_t at = 0, group = 0; at < s->count; at++) {
        EXPECT((double)(order ? order[at] : at) == expected[at].value);
        if (!starts_group(expected, at))
            continue;
        EXPECT(!merge_start || merge_start[group] == at);
        distinct[group++] = expected[at];
    }
    return distinct;
}

static void entries_are_sorted_and_split(weft_context *ctx) {
    for (int trial = 0; trial < 5 * SAMPLE_KINDS; trial++) {
        dice d = {(uint64_t)trial << 32};
        describe_case("trial %d", trial);
        sample s = draw_sample(trial, &d);
        int64_t spread = trial % 5 == 0 ? INT64_C(1) << 40 : trial % 5 == 1 ? 100000 : 1;
        s.cols *= spread;
        for (int64_t at = 0; at < s.count; at++)
            s.entries[at].column *= spread;
        weft_triplets t = triplets_of(&s, 0, 1, trial % 5 % 2 ? WEFT_I32 : WEFT_I64, trial % 2);
        t = roll(&d, 2) ? triplets_on_device(ctx, t) : t;
        weft_input in = {0};
        weft_sorted_rows sorted;
        EXPECT_OK(weft_input_from_triplets(ctx, &t, &in));
        EXPECT_OK(
            weft_sort_positions(&in.work,
                                &(weft_positions){in.count, in.rows, in.cols, NULL, in.row_indices,
                                                  in.columns, in.index_type, in.base, 0},
                                &sorted));
        check_split(ctx, &in.work, &sorted.rows, check_order(ctx, &s, &sorted), &d);
        weft_input_free(&in);
        release_scratch(ctx);
    }
}

static weft_status read_rows(weft_context *ctx, const int32_t *starts, const int32_t *columns,
                             bool *is_sorted) {
    weft_csr csr = WEFT_CSR_INIT;
    csr.rows = csr.cols = 4;
    csr.start_type = csr.index_type = WEFT_I32;
    csr.row_start = moved(ctx, starts, 5, WEFT_I32);
    csr.values = csr.columns = moved(ctx, columns, 4, WEFT_I32);
    weft_input in = {0};
    weft_status status = weft_input_from_csr(ctx, &csr, &in);
    *is_sorted = in.sorted;
    weft_input_free(&in);
    return status;
}

static void device_arrays_are_checked(weft_context *ctx) {
    const int32_t starts[] = {0, 0, 2, 2, 4}, rising[] = {2, 3, 0, 3};
    bool is_sorted;
    EXPECT(read_rows(ctx, starts, rising, &is_sorted) == WEFT_OK && is_sorted);
    EXPECT(read_rows(ctx, starts, (int32_t[]){0, 1, 2, 2}, &is_sorted) == WEFT_OK && !is_sorted);
    EXPECT_ERROR(read_rows(ctx, starts, (int32_t[]){0, 1, 4, -1}, &is_sorted), WEFT_ERR_ARGUMENT,
                 "entry 2 has column 4,");
    EXPECT_ERROR(read_rows(ctx, (int32_t[]){0, 1 << 30, 2, 1, 4}, rising, &is_sorted),
                 WEFT_ERR_ARGUMENT, "falls from 1073741824 to 2 at row 1");
    EXPECT_ERROR(read_rows(ctx, (int32_t[]){1, 1, 2, 2, 4}, rising, &is_sorted), WEFT_ERR_ARGUMENT,
                 "begins with 1");
}

static void expect_entries(weft_context *ctx, const weft_matrix *matrix, const sample *s) {
    weft_workspace work = {.stream = &ctx->stream};
    weft_device_csr csr;
    EXPECT_OK(weft_matrix_to_csr(matrix, &work, &csr));
    const uint32_t *starts = words_of(ctx, csr.row_start, csr.rows + 1);
    const uint32_t *columns = words_of(ctx, csr.columns, csr.entries);
    double *values = from_device(ctx, csr.values, (size_t)csr.entries * sizeof *values);
    const entry *expected = sorted_entries(s);
    int64_t found = -1;
    for (int64_t at = 0; at < s->count; at++) {
        int64_t row = expected[at].row - csr.first_row;
        if (row < 0 || row >= csr.rows)
            continue;
        found += starts_group(expected, at);
        EXPECT(found >= starts[row] && found < starts[row + 1]);
        EXPECT(columns[found] == expected[at].column);
        values[found] -= expected[at].value;
    }
    EXPECT(found + 1 == csr.entries);
    for (int64_t at = 0; at < csr.entries; at++)
        EXPECT(values[at] == 0);
    weft_workspace_close(&work);
}

static void either_memory_gives_the_same_matrix(weft_context *ctx) {
    for (int trial = 0; !is_fake_gpu(ctx) && trial < 2 * SAMPLE_KINDS; trial++) {
        dice d = {(uint64_t)trial << 32};
        sample s = draw_sample(trial, &d);
        weft_type type = roll(&d, 2) ? WEFT_I32 : WEFT_I64;
        int base = (int)roll(&d, 2);
        weft_csr csr = csr_of(&s, first_row_of(ctx, s.rows, ctx->rank),
                              first_row_of(ctx, s.rows, ctx->rank + 1), type, base);
        weft_triplets t = triplets_of(&s, ctx->rank, ctx->ranks, type, base);
        for (int way = 0; way < 4; way++) {
            describe_case("trial %d, way %d", trial, way);
            weft_matrix *matrix;
            csr = way == 1 ? csr_on_device(ctx, csr) : csr;
            t = way == 3 ? triplets_on_device(ctx, t) : t;
            EXPECT_OK(way < 2 ? weft_matrix_from_csr(ctx, &csr, NULL, &matrix)
                              : weft_matrix_from_triplets(ctx, &t, NULL, &matrix));
            expect_entries(ctx, matrix, &s);
            weft_matrix_destroy(&matrix);
        }
        release_scratch(ctx);
    }
}

SUITE(assembly) = {TEST(entries_are_sorted_and_split),
                   TEST(device_arrays_are_checked),
                   TEST(either_memory_gives_the_same_matrix),
                   {0}};
