/* Assembly of a distributed matrix from the caller's CSR or COO triplets. */
#include "sparse/matrix.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/sized.h"
#include "sparse/assemble/input.h"
#include "sparse/assemble/sort.h"
#include "sparse/planner.h"
#include "sparse/reorder/reorder.h"

typedef struct creation {
    weft_context *ctx;
    weft_matrix *matrix;
    weft_matrix_options options;
    weft_input input;

    int64_t *given_starts; /* of the CSR rows as they were handed over */
    int64_t *row_starts, *col_starts;
    bool moves_entries;

    weft_entries entries;
    weft_route route;
    uint32_t *picks;
    weft_workspace work;
    weft_csr_rows rows;
} creation;

static weft_status check_reproducible(const weft_matrix_options *options) {
    if (options->mode == WEFT_MODE_OVERLAP || options->mode == WEFT_MODE_ALLGATHER_OVERLAP)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "mode %s cuts rows where the ranks meet, so it is not reproducible",
                         weft_mode_name(options->mode));
    if (!weft_format_keeps_order(options->format))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "format %s cuts rows into shares, so it is not reproducible",
                         weft_format_name(options->format));
    return WEFT_OK;
}

static weft_status check_block_size(int64_t size) {
    const int largest = 6;
    if (size == WEFT_AUTO || (size >= 1 && size <= largest))
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "block_size is %" PRId64 ", but must be from 1 to %d, or automatic", size,
                     largest);
}

static weft_status read_options(const weft_matrix_options *given, weft_matrix_options *options) {
    WEFT_TRY(weft_sized_read(options, given, "weft_matrix_options"));
    if (!weft_mode_name(options->mode))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_mode", (int)options->mode);
    if (!weft_format_name(options->format))
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "%d is no weft_format", (int)options->format);
    if ((unsigned)options->transport > WEFT_TRANSPORT_IPC)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "transport %d cannot be asked for",
                         (int)options->transport);
    if (options->local_rows < WEFT_EQUAL_WORK || options->local_cols < WEFT_AUTO)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                         "local_rows is %" PRId64 " and local_cols is %" PRId64
                         "; a count cannot be negative",
                         options->local_rows, options->local_cols);
    WEFT_TRY(check_block_size(options->block_size));
    return options->reproducible ? check_reproducible(options) : WEFT_OK;
}

static weft_status begin(creation *c, const weft_matrix_options *options) {
    c->matrix->ctx = weft_context_retain(c->ctx);
    c->work.stream = &c->ctx->stream;
    c->matrix->users = 1;
    c->matrix->id = c->ctx->meetings;
    WEFT_TRY(read_options(options, &c->options));
    return weft_activate(c->ctx);
}

static weft_status check_ranks_agree(const creation *c) {
    const weft_context *ctx = c->ctx;
    WEFT_TRY(weft_require_same(ctx, c->input.is_csr, "whether the matrix is CSR"));
    WEFT_TRY(weft_require_same(ctx, c->input.cols, "the number of columns"));
    WEFT_TRY(weft_require_same(ctx, c->input.is_csr ? 0 : c->input.rows, "the number of rows"));
    WEFT_TRY(weft_require_same(ctx, c->input.value_type, "value_type"));
    WEFT_TRY(weft_require_same(ctx, c->options.mode, "the mode"));
    WEFT_TRY(weft_require_same(ctx, c->options.block_size, "block_size"));
    WEFT_TRY(weft_require_same(ctx, !!c->options.reproducible, "whether to be reproducible"));
    WEFT_TRY(weft_require_same(ctx, weft_min(c->options.local_rows, 0),
                               "who splits the rows (0 stands for the caller)"));
    return weft_require_same(ctx, weft_min(c->options.local_cols, 0),
                             "who splits x (0 stands for the caller)");
}

static weft_status split_by_caller(const weft_context *ctx, int64_t mine, int64_t total,
                                   const char *option, int64_t **starts) {
    WEFT_TRY(weft_starts_from_counts(ctx, mine, starts));
    if ((*starts)[ctx->ranks] == total)
        return WEFT_OK;
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "the ranks' %s add up to %" PRId64 ", but the matrix has %" PRId64, option,
                     (*starts)[ctx->ranks], total);
}

/* Entries that change ranks pass through the host. */
static weft_status list_entries(creation *c) {
    int64_t first_row = c->input.is_csr ? c->given_starts[c->ctx->rank] : 0;
    WEFT_TRY(weft_input_download(c->ctx, &c->input));
    WEFT_TRY(weft_input_list_entries(&c->input, first_row, c->matrix->info.rows, &c->entries));
    weft_input_free(&c->input);
    return WEFT_OK;
}

static weft_status split_rows(creation *c) {
    const weft_context *ctx = c->ctx;
    weft_matrix_info *info = &c->matrix->info;
    int64_t wanted = c->options.local_rows;
    if (c->input.is_csr)
        WEFT_TRY(weft_starts_from_counts(ctx, c->input.rows, &c->given_starts));
    info->rows = c->input.is_csr ? c->given_starts[ctx->ranks] : c->input.rows;
    if (c->input.is_csr && wanted == WEFT_AUTO)
        wanted = c->input.rows;
    int64_t moves = ctx->ranks > 1 && (!c->input.is_csr || wanted != c->input.rows);
    WEFT_TRY(weft_reduce(ctx, &moves, 1, WEFT_MAX));
    c->moves_entries = moves;
    WEFT_TRY(weft_agree(ctx, moves ? list_entries(c) : WEFT_OK));
    if (wanted < 0)
        return weft_split_for_equal_work(ctx, &c->entries, info->rows, &c->row_starts);
    return split_by_caller(ctx, wanted, info->rows, "local_rows", &c->row_starts);
}

static weft_status split_columns(creation *c) {
    const weft_context *ctx = c->ctx;
    weft_matrix_info *info = &c->matrix->info;
    info->cols = c->input.cols;
    info->first_row = c->row_starts[ctx->rank];
    info->local_rows = c->row_starts[ctx->rank + 1] - info->first_row;
    info->local_cols = c->options.local_cols;
    if (info->local_cols == WEFT_AUTO)
        info->local_cols = info->rows == info->cols
                               ? info->local_rows
                               : weft_share_start(info->cols, ctx->ranks, ctx->rank + 1) -
                                     weft_share_start(info->cols, ctx->ranks, ctx->rank);
    WEFT_TRY(split_by_caller(ctx, info->local_cols, info->cols, "local_cols", &c->col_starts));
    info->first_col = c->col_starts[ctx->rank];
    WEFT_TRY(weft_agree(ctx, weft_check_local_indices(info->local_rows, "rows")));
    WEFT_TRY(weft_agree(ctx, weft_check_local_indices(info->local_cols, "elements of x")));
    return weft_require_memory(ctx, (double)info->local_rows * sizeof(uint32_t), "the matrix");
}

/* Collective. The values will take the way that their positions took. */
static weft_status plan_delivery(creation *c) {
    weft_matrix *matrix = c->matrix;
    size_t bytes = weft_matrix_bytes(matrix, c->entries.count);
    WEFT_TRY(weft_agree(c->ctx, c->ctx->device.ops->allocate(bytes, &matrix->delivered)));
    WEFT_TRY(weft_exchange_create_routed(c->ctx, matrix->type, &c->route.out, c->picks,
                                         &c->route.in, matrix->delivered, c->options.transport,
                                         &matrix->delivery));
    weft_exchange_info info = weft_exchange_measure(matrix->delivery);
    matrix->update_bytes += (int64_t)bytes + info.buffer_bytes + info.table_bytes;
    free(c->picks);
    c->picks = NULL;
    return WEFT_OK;
}

static uint32_t *keep_table(creation *c, uint32_t *table, int64_t count) {
    weft_keep(&c->work, table);
    c->matrix->update_bytes += table ? count * (int64_t)sizeof *table : 0;
    return table;
}

/* The order of the sort tells every later update where a value goes. */
static weft_status sort_positions(creation *c, const weft_positions *given) {
    weft_sorted_rows sorted;
    WEFT_TRY(weft_sort_positions(&c->work, given, &sorted));
    c->rows = sorted.rows;
    c->matrix->map.order = keep_table(c, sorted.order, given->count);
    c->matrix->map.merge_start = keep_table(c, sorted.merge_start, c->rows.entries + 1);
    c->matrix->row_start = (uint32_t *)c->rows.row_start;
    weft_keep(&c->work, c->rows.row_start);
    return WEFT_OK;
}

static weft_status sort_delivered(creation *c) {
    const weft_matrix_info *info = &c->matrix->info;
    weft_positions p = {c->entries.count,
                        info->local_rows,
                        info->cols,
                        .row_indices = c->entries.rows,
                        .columns = c->entries.columns,
                        .index_type = c->entries.index_type,
                        .first_row = info->first_row};
    WEFT_TRY(weft_bring_to_device(&c->work, "rows", &p.row_indices, p.count, p.index_type));
    WEFT_TRY(weft_bring_to_device(&c->work, "columns", &p.columns, p.count, p.index_type));
    WEFT_TRY(sort_positions(c, &p));
    weft_give_back(&c->work, p.row_indices);
    weft_give_back(&c->work, p.columns);
    weft_entries_free(&c->entries);
    return WEFT_OK;
}

static weft_status take_own_rows(creation *c) {
    weft_input *input = &c->input;
    if (!input->sorted) {
        WEFT_TRY(sort_positions(c, &(weft_positions){input->count, input->rows, input->cols,
                                                     input->row_start, input->row_indices,
                                                     input->columns, input->index_type, input->base,
                                                     0}));
        weft_input_free(input);
        return WEFT_OK;
    }
    c->rows =
        (weft_csr_rows){input->rows, input->row_start,        input->columns,     input->index_type,
                        input->base, .entries = input->count, .cols = input->cols};
    c->matrix->row_start = (uint32_t *)input->row_start;
    weft_keep(&input->work, input->row_start);
    return WEFT_OK;
}

static weft_status assemble_rows(creation *c) {
    if (!c->moves_entries)
        return weft_agree(c->ctx, take_own_rows(c));
    WEFT_TRY(weft_entries_deliver(c->ctx, c->row_starts, &c->entries, &c->route, &c->picks));
    WEFT_TRY(plan_delivery(c));
    return weft_agree(c->ctx, sort_delivered(c));
}

/* Collective. Most matrices keep their values, so an upload of the first ones is not held on to. */
static weft_status store_first_values(creation *c) {
    const void *values = c->input.values;
    weft_input_free(&c->input);
    weft_workspace_close(&c->work);
    WEFT_TRY(weft_agree(c->ctx, weft_bring_to_device(&c->work, "values", &values, c->input.count,
                                                     c->matrix->type)));
    WEFT_TRY(weft_matrix_set_values(c->matrix, values));
    return weft_agree(c->ctx, weft_context_wait(c->ctx));
}

static weft_status create(creation *c) {
    weft_matrix *matrix = c->matrix;
    matrix->type = c->input.value_type;
    matrix->options = c->options;
    matrix->given_count = c->input.count;
    WEFT_TRY(check_ranks_agree(c));
    WEFT_TRY(split_rows(c));
    WEFT_TRY(split_columns(c));
    WEFT_TRY(assemble_rows(c));
    WEFT_TRY(weft_matrix_reorder(matrix, c->col_starts, &c->work, &c->rows));
    matrix->info.local_entries = c->rows.entries;
    WEFT_TRY(weft_matrix_distribute(matrix, &c->rows, c->col_starts));
    WEFT_TRY(weft_matrix_record_product(matrix));
    WEFT_TRY(weft_matrix_record_update(matrix));
    WEFT_TRY(store_first_values(c));
    weft_report_progress(c->ctx, "planning", 1);
    return weft_matrix_describe(matrix);
}

/* `read` is this rank's status so far. */
static weft_status finish(creation *c, weft_status read) {
    weft_status status = weft_agree(c->ctx, read);
    if (status == WEFT_OK)
        status = create(c);
    weft_input_free(&c->input);
    weft_entries_free(&c->entries);
    weft_route_free(&c->route);
    free(c->given_starts);
    free(c->row_starts);
    free(c->col_starts);
    free(c->picks);
    weft_workspace_close(&c->work);
    if (status != WEFT_OK)
        weft_matrix_clear(c->matrix);
    return status;
}

static weft_status plan_csr(weft_context *ctx, const weft_csr *csr,
                            const weft_matrix_options *options, weft_matrix *matrix) {
    creation c = {ctx, matrix, .options = WEFT_MATRIX_OPTIONS_INIT};
    weft_status status = begin(&c, options);
    return finish(&c, status ? status : weft_input_from_csr(ctx, csr, &c.input));
}

weft_status weft_matrix_plan_triplets(weft_context *ctx, const weft_triplets *triplets,
                                      const weft_matrix_options *options, weft_matrix *matrix) {
    creation c = {ctx, matrix, .options = WEFT_MATRIX_OPTIONS_INIT};
    weft_status status = begin(&c, options);
    return finish(&c, status ? status : weft_input_from_triplets(ctx, triplets, &c.input));
}

static weft_status keep_on_success(weft_status status, weft_matrix **matrix) {
    if (status != WEFT_OK && matrix) {
        free(*matrix);
        *matrix = NULL;
    }
    return status;
}

/* Collective. */
static weft_status open_matrix(weft_context *ctx, weft_matrix **matrix) {
    if (matrix)
        *matrix = NULL;
    WEFT_REQUIRE(ctx);
    WEFT_TRY(weft_meet(ctx, WEFT_CALL_MATRIX_CREATE, 0));
    weft_status mine =
        matrix ? WEFT_NEW_ZEROED(*matrix, 1) : WEFT_FAIL(WEFT_ERR_ARGUMENT, "matrix is null");
    return keep_on_success(weft_agree(ctx, mine), matrix);
}

weft_status weft_matrix_from_csr(weft_context *ctx, const weft_csr *csr,
                                 const weft_matrix_options *options, weft_matrix **matrix) {
    WEFT_TRY(open_matrix(ctx, matrix));
    return keep_on_success(plan_csr(ctx, csr, options, *matrix), matrix);
}

weft_status weft_matrix_from_triplets(weft_context *ctx, const weft_triplets *triplets,
                                      const weft_matrix_options *options, weft_matrix **matrix) {
    WEFT_TRY(open_matrix(ctx, matrix));
    return keep_on_success(weft_matrix_plan_triplets(ctx, triplets, options, *matrix), matrix);
}
