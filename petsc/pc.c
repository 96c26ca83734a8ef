/* One of Weft's preconditioners, by default multigrid, under PETSc's own Krylov methods. */
#include "pc.h"

#include "mirror.h"

#include <petsc/private/pcimpl.h>

/* A set-up of multigrid costs about as much as this many iterations. */
enum {
    SETUP_ITERATIONS = 20
};

typedef struct weft_pc {
    mirror mirror;
    coordinates coordinates;
    bool stands_by, is_stale;
    /* New values keep multigrid's aggregates until those have cost a set-up's worth of iterations.
     */
    PetscInt fresh_iterations, extra_iterations;
} weft_pc;

static PetscErrorCode refresh(PC pc) {
    weft_pc *self = pc->data;
    PetscCall(mirror_follow(&self->mirror, pc->pmat));
    if (self->extra_iterations > SETUP_ITERATIONS)
        mirror_drop_solvers(&self->mirror);
    if (!self->mirror.solvers[0])
        self->fresh_iterations = self->extra_iterations = 0;
    self->is_stale = false;
    self->mirror.failure[0] = 0;
    pc->failedreason = PC_NOERROR;
    return mirror_prepare_solver(&self->mirror, pc->pmat, false, &self->coordinates);
}

static PetscErrorCode set_up(PC pc) {
    weft_pc *self = pc->data;
    self->is_stale = true;
    return self->stands_by ? 0 : refresh(pc);
}

static PetscErrorCode count_iterations(PC pc, KSP ksp, Vec b, Vec x) {
    weft_pc *self = pc->data;
    PetscInt iterations;
    (void)b, (void)x;
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    if (self->fresh_iterations == 0)
        self->fresh_iterations = iterations;
    self->extra_iterations =
        PetscMax(0, self->extra_iterations + iterations - self->fresh_iterations);
    return 0;
}

/* As PETSc's own preconditioners do, it reports a fault of the values through infinities, so that
 * a nonlinear solver or a time stepper can recover. */
static PetscErrorCode apply_either(PC pc, bool is_transposed, Vec r, Vec z) {
    weft_pc *self = pc->data;
    mirror *m = &self->mirror;
    const PetscScalar *from;
    PetscScalar *to;
    if (self->is_stale || !m->matrix)
        PetscCall(refresh(pc));
    if (!m->solvers[is_transposed])
        PetscCall(mirror_prepare_solver(m, pc->pmat, is_transposed, &self->coordinates));
    PetscCall(VecGetArrayRead(r, &from));
    PetscCall(VecGetArrayWrite(z, &to));
    weft_status status = weft_solver_precondition(m->solvers[is_transposed], from, to);
    for (PetscInt row = 0; status != WEFT_OK && row < m->pattern.count; row++)
        to[row] = INFINITY;
    PetscCall(VecRestoreArrayWrite(z, &to));
    PetscCall(VecRestoreArrayRead(r, &from));
    if (status != WEFT_ERR_ARGUMENT || pc->erroriffailure) {
        CALL_WEFT(m, status);
        return 0;
    }
    pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
    return mirror_note_failure(m);
}

static PetscErrorCode apply(PC pc, Vec r, Vec z) {
    return apply_either(pc, false, r, z);
}

static PetscErrorCode apply_transpose(PC pc, Vec r, Vec z) {
    return apply_either(pc, true, r, z);
}

static PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt points,
                                      PetscReal *values) {
    weft_pc *self = pc->data;
    coordinates *c = &self->coordinates;
    size_t count = (size_t)points * (size_t)dimensions;
    PetscCall(PetscFree(c->values));
    *c = (coordinates){NULL, points, dimensions, c->version + 1};
    PetscCall(PetscMalloc1(count + 1, &c->values));
    for (size_t i = 0; i < count; i++)
        c->values[i] = values[i];
    self->is_stale = true;
    return 0;
}

static PetscErrorCode set_from_options(PC pc, option_items items) {
    weft_pc *self = pc->data;
    return self->stands_by ? 0 : mirror_read_options(&self->mirror, items);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
    return mirror_view(&((weft_pc *)pc->data)->mirror, viewer);
}

static PetscErrorCode reset(PC pc) {
    weft_pc *self = pc->data;
    PetscCall(PetscFree(self->coordinates.values));
    self->coordinates = (coordinates){0};
    return mirror_clear(&self->mirror);
}

static PetscErrorCode destroy(PC pc) {
    PetscCall(reset(pc));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
    return PetscFree(pc->data);
}

PetscErrorCode pc_create(PC pc) {
    weft_pc *self;
    PetscCall(PetscNew(&self));
    self->mirror = (mirror){(PetscObject)pc, PLUGIN_OPTIONS_INIT, .is_preconditioner = true};
    pc->data = self;
    pc->ops->setup = set_up;
    pc->ops->apply = apply;
    pc->ops->applytranspose = apply_transpose;
    pc->ops->postsolve = count_iterations;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    return PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", set_coordinates);
}

PetscErrorCode pc_stand_by(PC pc, const coordinates **given) {
    PetscCall(PCSetType(pc, TYPE_NAME));
    weft_pc *self = pc->data;
    self->stands_by = true;
    *given = &self->coordinates;
    return 0;
}

PetscErrorCode pc_resume(PC pc) {
    if (pc && pc->ops->apply == apply)
        ((weft_pc *)pc->data)->stands_by = false;
    return 0;
}
