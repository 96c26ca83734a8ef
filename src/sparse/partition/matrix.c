/* A matrix in a partition's numbering. Its entries are handed over as renumbered triplets, in the
 * caller's order, so that new values come in that order too. */
#include "sparse/partition/partition.h"

#include "core/memory.h"
#include "core/sized.h"
#include "sparse/matrix.h"

static weft_status read_arguments(const weft_row_partition *p, const weft_csr *csr,
                                  const weft_matrix_options *given, weft_matrix_options *options,
                                  weft_input *input) {
    WEFT_TRY(weft_sized_read(options, given, "weft_matrix_options"));
    if (options->local_rows != WEFT_AUTO || options->local_cols != WEFT_AUTO)
        return WEFT_FAIL(
            WEFT_ERR_ARGUMENT,
            "the partition splits the matrix, so local_rows and local_cols must be WEFT_AUTO");
    WEFT_TRY(weft_activate(p->ctx));
    WEFT_TRY(weft_input_from_csr(p->ctx, csr, input));
    if (input->rows != p->info.given_rows)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "the matrix has %" PRId64
                         " rows here, but the partition was made for %" PRId64,
                         input->rows, p->info.given_rows);
    if (p->info.is_renumbered && input->cols != p->given_starts[p->ctx->ranks])
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the matrix is not square, as the partition's was");
    return p->info.is_renumbered ? weft_input_download(p->ctx, input) : WEFT_OK;
}

static weft_status renumber_entries(const weft_row_partition *p, const weft_row_pattern *pattern,
                                    weft_entries *entries) {
    weft_lookup columns;
    weft_status status = weft_renumber_columns(p->ctx, pattern, &p->renumbering, &columns);
    if (status == WEFT_OK)
        status = weft_agree(p->ctx, weft_entries_reserve(entries, entries->count));
    for (int64_t row = 0; status == WEFT_OK && row < pattern->rows; row++) {
        for (int64_t at = pattern->row_start[row]; at < pattern->row_start[row + 1]; at++) {
            weft_set_index(entries->rows, entries->index_type, at, p->renumbering.new_numbers[row]);
            weft_set_index(entries->columns, entries->index_type, at, weft_lookup_at(&columns, at));
        }
    }
    weft_lookup_free(&columns);
    return status;
}

static weft_status plan_renumbered(const weft_row_partition *p, const weft_input *input,
                                   weft_matrix_options options, weft_matrix **matrix) {
    weft_row_pattern pattern = weft_row_partition_pattern(p, input);
    weft_entries entries = {input->count, .index_type = weft_index_type_for(pattern.total)};
    weft_status status = renumber_entries(p, &pattern, &entries);
    weft_triplets triplets = {
        sizeof triplets, pattern.total, pattern.total,      entries.count,     entries.rows,
        entries.columns, input->values, entries.index_type, input->value_type, 0};
    options.local_rows = p->info.local_rows;
    if (status == WEFT_OK)
        status = weft_matrix_from_triplets(p->ctx, &triplets, &options, matrix);
    weft_entries_free(&entries);
    return status;
}

weft_status weft_matrix_from_partition(weft_row_partition *partition, const weft_csr *csr,
                                       const weft_matrix_options *options, weft_matrix **matrix) {
    if (matrix)
        *matrix = NULL;
    WEFT_REQUIRE(partition);
    weft_context *ctx = partition->ctx;
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_PARTITION_MATRIX, partition->id));
    weft_matrix_options ours = WEFT_MATRIX_OPTIONS_INIT;
    weft_input input = {0};
    weft_status status = weft_agree(ctx, read_arguments(partition, csr, options, &ours, &input));
    if (status == WEFT_OK)
        status = partition->info.is_renumbered ? plan_renumbered(partition, &input, ours, matrix)
                                               : weft_matrix_from_csr(ctx, csr, &ours, matrix);
    if (matrix && *matrix)
        (*matrix)->is_partitioned = true;
    weft_input_free(&input);
    return status;
}
