/* Noticing what has changed in a Mat, and doing no more than that needs. */
#include "mirror.h"

#include <petsc/private/petscimpl.h>

enum {
    MAX_NODE_UNKNOWNS = 6
};

void mirror_drop_solvers(mirror *m) {
    weft_solver_destroy(&m->solvers[0]);
    weft_solver_destroy(&m->solvers[1]);
}

static PetscErrorCode drop_probe(mirror *m) {
    PetscCall(VecDestroy(&m->probe));
    PetscCall(VecDestroy(&m->image));
    return VecDestroy(&m->fresh_image);
}

static PetscErrorCode drop_matrix(mirror *m) {
    mirror_drop_solvers(m);
    weft_matrix_destroy(&m->matrix);
    PetscCall(drop_probe(m));
    return rows_free(&m->pattern);
}

PetscErrorCode mirror_clear(mirror *m) {
    PetscCall(drop_matrix(m));
    weft_context_destroy(&m->ctx);
    return 0;
}

PetscErrorCode mirror_read_options(mirror *m, option_items items) {
    plugin_options before = m->options;
    PetscCall(options_read(items, !m->is_preconditioner, &m->options));
    return memcmp(&before, &m->options, sizeof before) == 0 ? 0 : mirror_clear(m);
}

/* A solver on a part of the ranks, such as one of block Jacobi, cannot see that the others need
 * cores too. */
static PetscErrorCode open_context(mirror *m) {
    MPI_Comm comm = PetscObjectComm(m->owner);
    PetscMPIInt ranks, world;
    PetscCallMPI(MPI_Comm_size(comm, &ranks));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &world));
    weft_context_options options = WEFT_CONTEXT_OPTIONS_INIT;
    options.device = (weft_device_kind)m->options.device;
    options.gpu = (int)m->options.gpu;
    options.threads =
        m->options.threads == WEFT_AUTO && ranks < world ? 1 : (int)m->options.threads;
    CALL_WEFT(m, weft_context_create_mpi(comm, &options, &m->ctx));
    return 0;
}

/* A block size of 1 is PETSc's default, and so says nothing. */
static int unknowns_of(const mirror *m) {
    PetscInt size = m->pattern.block_size;
    return m->options.block_size != WEFT_AUTO      ? (int)m->options.block_size
           : size > 1 && size <= MAX_NODE_UNKNOWNS ? (int)size
                                                   : WEFT_AUTO;
}

/* Takes the rows. */
static PetscErrorCode plan(mirror *m, local_rows *rows) {
    PetscCall(drop_matrix(m));
    m->pattern = *rows;
    *rows = (local_rows){0};
    if (!m->ctx)
        PetscCall(open_context(m));
    weft_csr csr = rows_as_csr(&m->pattern);
    weft_matrix_options options = WEFT_MATRIX_OPTIONS_INIT;
    options.reproducible = m->options.is_reproducible;
    options.keep_order = m->options.keeps_order;
    options.block_size = unknowns_of(m) <= MAX_NODE_UNKNOWNS ? unknowns_of(m) : WEFT_AUTO;
    CALL_WEFT(m, weft_matrix_from_csr(m->ctx, &csr, &options, &m->matrix));
    m->plans++;
    return PetscFree(m->pattern.values);
}

static PetscErrorCode on_any_rank(const mirror *m, int *flag) {
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, flag, 1, MPI_INT, MPI_MAX, PetscObjectComm(m->owner)));
    return 0;
}

/* The pattern itself is compared, since programs often assemble a new Mat with the old one. */
static PetscErrorCode take_rows(mirror *m, Mat a, local_rows *rows) {
    PetscCall(rows_copy(a, rows));
    int is_new = !m->matrix || !rows_have_same_pattern(rows, &m->pattern);
    PetscCall(on_any_rank(m, &is_new));
    if (is_new)
        return plan(m, rows);
    CALL_WEFT(m, weft_matrix_set_values(m->matrix, rows->values));
    m->updates++;
    return 0;
}

/* Another Mat may want another type of Vec. */
static PetscErrorCode take_image(mirror *m, Mat a, bool is_another_mat) {
    if (is_another_mat || !m->probe) {
        PetscCall(drop_probe(m));
        PetscCall(MatCreateVecs(a, &m->probe, &m->image));
        PetscCall(VecDuplicate(m->image, &m->fresh_image));
        PetscCall(VecSetRandom(m->probe, NULL));
    }
    return MatMult(a, m->probe, m->image);
}

/* PETSc leaves a Mat's state as it is after some changes, such as MatAXPY on several ranks or a
 * write into the program's own arrays. Its methods multiply by the Mat itself, and so still solve
 * the new system. Like their preconditioners, Weft's may be stale, but its operator may not. */
static PetscErrorCode find_hidden_change(mirror *m, Mat a, int *has_changed) {
    PetscBool is_same;
    PetscCall(MatMult(a, m->probe, m->fresh_image));
    PetscCall(VecEqual(m->image, m->fresh_image, &is_same));
    *has_changed = !is_same;
    return 0;
}

PetscErrorCode mirror_follow(mirror *m, Mat a) {
    PetscObjectId id;
    PetscObjectState state;
    local_rows rows = {0};
    PetscCall(PetscObjectGetId((PetscObject)a, &id));
    PetscCall(PetscObjectStateGet((PetscObject)a, &state));
    int has_changed = !m->matrix || id != m->id || state != m->state;
    PetscCall(on_any_rank(m, &has_changed));
    if (!has_changed && m->probe)
        PetscCall(find_hidden_change(m, a, &has_changed));
    if (!has_changed)
        return 0;
    PetscErrorCode code = take_rows(m, a, &rows);
    PetscCall(rows_free(&rows));
    PetscCall(code);
    if (!m->is_preconditioner)
        PetscCall(take_image(m, a, id != m->id));
    m->id = id;
    return PetscObjectStateGet((PetscObject)a, &m->state);
}

static PetscErrorCode create_solver(mirror *m, Mat a, bool is_transposed, const coordinates *given,
                                    weft_solver_options *options) {
    weft_matrix *matrix = m->matrix;
    PetscCall(hints_copy(a, is_transposed, given, options));
    if (is_transposed)
        CALL_WEFT(m, weft_matrix_transpose(m->matrix, 0, &matrix));
    CALL_WEFT(m, (m->is_preconditioner ? weft_solver_create_preconditioner : weft_solver_create)(
                     matrix, options, &m->solvers[is_transposed]));
    return 0;
}

PetscErrorCode mirror_prepare_solver(mirror *m, Mat a, bool is_transposed,
                                     const coordinates *given) {
    hint_versions now;
    PetscCall(hints_find_versions(a, is_transposed, given, &now));
    if (m->solvers[is_transposed] && memcmp(&now, &m->hints[is_transposed], sizeof now) == 0)
        return 0;
    weft_solver_destroy(&m->solvers[is_transposed]);
    m->hints[is_transposed] = now;
    weft_solver_options options = WEFT_SOLVER_OPTIONS_INIT;
    options.method = (weft_solver_method)m->options.method;
    options.precond = (weft_precond)m->options.precond;
    options.restart = (int)m->options.restart;
    options.block_size = unknowns_of(m);
    options.degree = (int)m->options.degree;
    PetscErrorCode code = create_solver(m, a, is_transposed, given, &options);
    PetscCall(hints_free(&options));
    return code;
}

PetscErrorCode mirror_note_failure(mirror *m) {
    snprintf(m->failure, sizeof m->failure, "%s", weft_last_error());
    return PetscInfo(m->owner, "Weft: %s\n", m->failure);
}

/* A preconditioner's description names a method that is not run. */
static PetscErrorCode view_solver(const mirror *m, weft_solver *solver, PetscViewer viewer) {
    weft_solver_info info = WEFT_SOLVER_INFO_INIT;
    CALL_WEFT(m, weft_solver_get_info(solver, &info));
    const char *precond = strstr(info.description, " with ");
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  %s\n", m->is_preconditioner && precond ? precond + 6 : info.description));
    if (!m->is_preconditioner && info.why[0])
        PetscCall(PetscViewerASCIIPrintf(viewer, "  because %s\n", info.why));
    for (int i = 0; i < info.levels; i++) {
        weft_level_info level = WEFT_LEVEL_INFO_INIT;
        CALL_WEFT(m, weft_solver_get_level(solver, i, &level));
        PetscCall(PetscViewerASCIIPrintf(viewer, "  level %d: %lld rows, %lld entries\n", i,
                                         (long long)level.rows, (long long)level.entries));
    }
    return 0;
}

PetscErrorCode mirror_view(const mirror *m, PetscViewer viewer) {
    weft_context_info context = WEFT_CONTEXT_INFO_INIT;
    weft_matrix_info matrix = WEFT_MATRIX_INFO_INIT;
    PetscBool is_ascii;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
    if (!is_ascii || !m->matrix)
        return 0;
    CALL_WEFT(m, weft_context_get_info(m->ctx, &context));
    CALL_WEFT(m, weft_matrix_get_info(m->matrix, &matrix));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  Weft %s on %s: %s\n", weft_version(),
                                     context.device == WEFT_DEVICE_CUDA ? "cuda" : "cpu",
                                     context.device_name));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  layout: %s\n", matrix.description));
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  plans: %" PetscInt_FMT ", updates of the values: %" PetscInt_FMT "\n", m->plans,
        m->updates));
    if (m->solvers[0] || m->solvers[1])
        PetscCall(view_solver(m, m->solvers[!m->solvers[0]], viewer));
    return m->failure[0] ? PetscViewerASCIIPrintf(viewer, "  failure: %s\n", m->failure) : 0;
}
