/* Driving MUMPS: its controls, its phases and its error codes. The numbers are those of its users'
 * guide, which counts from 1. */
#include "comm/mumps.h"

#include "comm/fortran_handle.h"
#include "comm/mumps/load.h"
#include "core/locks.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <sched.h>
#include <ucontext.h>

#define ICNTL(i) m->id.icntl[(i)-1]
#define CNTL(i) m->id.cntl[(i)-1]
#define INFO(i) m->id.info[(i)-1]
#define INFOG(i) m->id.infog[(i)-1]
#define RINFOG(i) m->id.rinfog[(i)-1]

/* The least pivot, over the largest entry of its column; the largest null pivot, over the scaled
 * matrix's norm; and ICNTL(6). MUMPS's own threshold of 0.01 lets the entries of badly scaled
 * matrices grow too much. */
static const struct {
    double threshold, null_pivot;
    int matching;
} pivotings[] = {[WEFT_USUAL_PIVOTING] = {0.1, 1e-16, 7},
                 [WEFT_STRICT_PIVOTING] = {0.5, 1e-150, 5},
                 [WEFT_RANK_REVEALING] = {0.1, 1e-11, 7}};

enum {
    JOB_START = -1,
    JOB_END = -2,
    JOB_ANALYSE = 1,
    JOB_FACTORIZE = 2,
    JOB_SOLVE = 3,

    STRUCTURALLY_SINGULAR = -6,

    BLOCK_ROWS = 8,
    BASE_STACK_BYTES = 8 << 20,
    STACK_BYTES_PER_ROW = 512, /* MUMPS 5.5 under GCC takes up to 192 */
    SEQUENTIAL_COMMUNICATOR = -987654,
    USUAL_SPARE_PERCENT = 30,
    MAX_SPARE_PERCENT = 1 << 20
};

struct weft_mumps {
    const weft_context *ctx;
    weft_mumps_options options;
    weft_mumps_library library;
    bool is_parallel, takes_part, has_started;
    MUMPS_INT *block_starts;
    stack_t stack; /* for MUMPS's calls, unless it is null */
    DMUMPS_STRUC_C id;
};

/* Collective. Two threads that each held the lock on one rank would wait for each other, so the
 * ranks take it together or not at all. */
static weft_status lock_together(const weft_context *ctx) {
    for (;; sched_yield()) {
        WEFT_TRY(weft_synchronize(ctx));
        bool has_lock = weft_try_lock(WEFT_LOCK_MUMPS);
        int64_t all_have = has_lock;
        weft_status status = weft_reduce(ctx, &all_have, 1, WEFT_MIN);
        if (has_lock && (status != WEFT_OK || !all_have))
            weft_unlock(WEFT_LOCK_MUMPS);
        if (status != WEFT_OK || all_have)
            return status;
    }
}

/* Another thread could not call MPI, so this one changes its stack. On 64-bit Linux makecontext
 * passes a whole pointer. */
static void call_on_own_stack(weft_mumps *m) {
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = m->stack;
    callee.uc_link = &caller;
    makecontext(&callee, (void (*)(void))m->library.call, 1, &m->id);
    swapcontext(&caller, &callee);
}

/* OpenBLAS would start a thread for each core on every rank. */
static void call_and_unlock(weft_mumps *m, int job) {
    const weft_mumps_library *library = &m->library;
    int threads = library->get_threads && library->set_threads ? library->get_threads() : 0;
    if (threads > 0)
        library->set_threads(m->options.is_reproducible ? 1 : m->ctx->device.threads);
    m->id.job = job;
    if (m->stack.ss_sp)
        call_on_own_stack(m);
    else
        library->call(&m->id);
    if (threads > 0)
        library->set_threads(threads);
    weft_unlock(WEFT_LOCK_MUMPS);
}

/* Collective. All ranks get rank 0's global results. */
static weft_status run(weft_mumps *m, int job) {
    if (m->is_parallel)
        WEFT_TRY(lock_together(m->ctx));
    else if (m->takes_part)
        weft_lock(WEFT_LOCK_MUMPS);
    if (m->takes_part)
        call_and_unlock(m, job);
    WEFT_TRY(weft_broadcast(m->ctx, m->id.infog, sizeof m->id.infog, 0));
    return job == JOB_ANALYSE ? weft_broadcast(m->ctx, m->id.rinfog, sizeof m->id.rinfog, 0)
                              : WEFT_OK;
}

static weft_status check(const weft_mumps *m, const char *phase) {
    int code = INFOG(1);
    if (code >= 0)
        return WEFT_OK;
    if (code == -5 || code == -7 || code == -13)
        return WEFT_FAIL(WEFT_ERR_MEMORY, "MUMPS ran out of host memory in its %s", phase);
    return WEFT_FAIL(WEFT_ERR_LIMIT, "MUMPS failed in its %s, with INFOG(1) = %d and INFOG(2) = %d",
                     phase, code, INFOG(2));
}

/* Collective. */
static weft_status load(weft_mumps *m, bool is_parallel) {
    m->is_parallel = is_parallel;
    m->takes_part = is_parallel || m->ctx->rank == 0;
    return weft_agree(m->ctx, m->takes_part
                                  ? weft_mumps_load(is_parallel, m->options.is_complex, &m->library)
                                  : WEFT_OK);
}

/* Collective. Either build stands in for the other where it can. */
static weft_status choose_library(weft_mumps *m) {
    bool may_be_parallel =
        m->ctx->communicator && (!m->options.is_reproducible || m->ctx->ranks == 1);
    bool is_parallel = may_be_parallel && m->options.prefers_ranks;
    weft_status status = load(m, is_parallel);
    return status == WEFT_ERR_FILE && may_be_parallel ? load(m, !is_parallel) : status;
}

static int handle_of(const weft_mumps *m, bool is_alone) {
#ifdef WEFT_MUMPS_HAS_MPI
    if (m->is_parallel)
        return is_alone ? weft_fortran_handle_of_self() : weft_fortran_handle_of_ranks(m->ctx);
#endif
    (void)m, (void)is_alone;
    return SEQUENTIAL_COMMUNICATOR;
}

weft_status weft_mumps_open(const weft_context *ctx, weft_mumps_options options,
                            weft_mumps **opened) {
    WEFT_TRY(weft_agree(ctx, WEFT_NEW_ZEROED(*opened, 1)));
    weft_mumps *m = *opened;
    m->ctx = ctx;
    m->options = options;
    WEFT_TRY(choose_library(m));
    m->id.par = 1;
    m->id.sym = options.is_symmetric ? 2 : 0;
    m->id.comm_fortran = handle_of(m, false);
    WEFT_TRY(run(m, JOB_START));
    WEFT_TRY(check(m, "start"));
    m->has_started = true;
    ICNTL(1) = ICNTL(2) = ICNTL(3) = ICNTL(4) = 0; /* it prints nothing */
    ICNTL(13) = 1; /* ScaLAPACK would not find null pivots in the last front */
    ICNTL(14) = USUAL_SPARE_PERCENT;
    ICNTL(24) = 1;
    CNTL(1) = pivotings[options.pivoting].threshold;
    CNTL(3) = pivotings[options.pivoting].null_pivot;
    return WEFT_OK;
}

/* MUMPS tells the other ranks the sizes itself. */
static void give_matrix(weft_mumps *m, const weft_mumps_matrix *matrix) {
    if (m->ctx->rank > 0)
        return;
    m->id.n = (MUMPS_INT)matrix->rows;
    m->id.nnz = matrix->entries;
    m->id.irn = matrix->row_indices;
    m->id.jcn = matrix->columns;
    m->id.a = matrix->values;
}

/* Each block is eliminated in one front. */
static weft_status give_blocks(weft_mumps *m) {
    if (m->ctx->rank > 0)
        return WEFT_OK;
    m->id.nblk = (MUMPS_INT)weft_ceil_div(m->id.n, BLOCK_ROWS);
    WEFT_TRY(WEFT_NEW(m->block_starts, m->id.nblk + 1));
    for (int64_t block = 0; block <= m->id.nblk; block++)
        m->block_starts[block] = 1 + (MUMPS_INT)weft_min(block * BLOCK_ROWS, m->id.n);
    m->id.blkptr = m->block_starts;
    return WEFT_OK;
}

static weft_status allocate_stack(weft_mumps *m) {
    m->stack.ss_size = BASE_STACK_BYTES + (size_t)m->id.n * STACK_BYTES_PER_ROW;
    return WEFT_ALLOCATED(m->stack.ss_sp = weft_array((int64_t)m->stack.ss_size, 1));
}

/* Collective. Rank 0 maps the elimination tree to the ranks by a recursion as deep as the tree,
 * which on a long, thin mesh would overflow the thread's stack. */
static weft_status run_analysis(weft_mumps *m) {
    bool recurses = m->is_parallel && m->ctx->rank == 0;
    weft_status status = weft_agree(m->ctx, recurses ? allocate_stack(m) : WEFT_OK);
    if (status == WEFT_OK)
        status = run(m, JOB_ANALYSE);
    free(m->stack.ss_sp);
    m->stack.ss_sp = NULL;
    return status;
}

weft_status weft_mumps_analyse(weft_mumps *m, const weft_mumps_matrix *matrix,
                               weft_fill_ordering ordering, weft_mumps_facts *facts) {
    /* AMF, QAMD and PORD. Scotch's orders would differ from run to run. */
    static const int codes[] = {2, 6, 4, 2};
    give_matrix(m, matrix);
    ICNTL(15) = ordering == WEFT_BY_BLOCKS;
    if (ICNTL(15))
        WEFT_TRY(weft_agree(m->ctx, give_blocks(m)));
    ICNTL(7) = codes[ordering];
    ICNTL(6) = pivotings[m->options.pivoting].matching;
    WEFT_TRY(run_analysis(m));
    if (INFOG(1) == STRUCTURALLY_SINGULAR) {
        ICNTL(6) = 0; /* no matching can fill its diagonal */
        WEFT_TRY(run_analysis(m));
    }
    *facts = (weft_mumps_facts){m->is_parallel ? m->ctx->ranks : 1, .flops = RINFOG(1)};
    return check(m, "analysis");
}

/* Pivoting has delayed more columns than the analysis left room for. */
static bool lacks_workspace(const weft_mumps *m) {
    int code = INFOG(1);
    return code == -8 || code == -9 || code == -14 || code == -15 || code == -17 || code == -20;
}

/* Collective. The analysis has counted the usual spare room. */
static weft_status factorize_if_it_fits(weft_mumps *m) {
    double bytes = 1e6 * INFO(15) * (100.0 + ICNTL(14)) / (100 + USUAL_SPARE_PERCENT);
    WEFT_TRY(weft_require_memory(m->ctx, m->takes_part ? bytes : 0, "the factorisation"));
    return run(m, JOB_FACTORIZE);
}

/* Collective. */
static weft_status find_facts(const weft_mumps *m, weft_mumps_facts *facts) {
    facts->entries = INFOG(29) < 0 ? INT64_C(-1000000) * INFOG(29) : INFOG(29);
    facts->null_pivots = INFOG(28);
    facts->null_row = INT64_MAX;
    for (int64_t i = 0; m->ctx->rank == 0 && i < facts->null_pivots; i++)
        if (m->id.pivnul_list[i] <= facts->null_row)
            facts->null_row = m->id.pivnul_list[i] - 1;
    return weft_broadcast(m->ctx, &facts->null_row, sizeof facts->null_row, 0);
}

weft_status weft_mumps_factorize(weft_mumps *m, const weft_mumps_matrix *matrix,
                                 weft_mumps_facts *facts) {
    give_matrix(m, matrix);
    WEFT_TRY(factorize_if_it_fits(m));
    while (lacks_workspace(m) && ICNTL(14) < MAX_SPARE_PERCENT) {
        ICNTL(14) = 2 * ICNTL(14) + 100;
        WEFT_TRY(factorize_if_it_fits(m));
    }
    WEFT_TRY(check(m, "factorisation"));
    return find_facts(m, facts);
}

weft_status weft_mumps_solve(weft_mumps *m, double *vector) {
    m->id.rhs = vector;
    WEFT_TRY(run(m, JOB_SOLVE));
    return check(m, "solve");
}

/* MUMPS's end is collective, but only frees what each rank holds. Destroying a solver is not, so
 * each rank ends on a communicator of its own. After MPI_Finalize the factors cannot be freed. */
void weft_mumps_close(weft_mumps *m) {
    if (m && m->has_started && m->takes_part &&
        (!m->is_parallel || m->ctx->communicator->ops->is_running())) {
        m->id.comm_fortran = handle_of(m, true);
        weft_lock(WEFT_LOCK_MUMPS);
        call_and_unlock(m, JOB_END);
    }
    if (m)
        free(m->block_starts);
    free(m);
}
