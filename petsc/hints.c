/* Copying null spaces, near-null spaces and coordinates. */
#include "hints.h"

enum {
    MAX_NEAR_NULL = 6
};

static PetscErrorCode find_spaces(Mat a, bool is_transposed, MatNullSpace *null_space,
                                  MatNullSpace *near_null) {
    PetscCall((is_transposed ? MatGetTransposeNullSpace : MatGetNullSpace)(a, null_space));
    return MatGetNearNullSpace(a, near_null);
}

PetscErrorCode hints_find_versions(Mat a, bool is_transposed, const coordinates *given,
                                   hint_versions *versions) {
    MatNullSpace null_space, near_null;
    *versions = (hint_versions){.coordinates = given->version};
    PetscCall(find_spaces(a, is_transposed, &null_space, &near_null));
    if (null_space)
        PetscCall(PetscObjectGetId((PetscObject)null_space, &versions->null_space));
    return near_null ? PetscObjectGetId((PetscObject)near_null, &versions->near_null) : 0;
}

/* The vectors follow one another, the constant first. */
static PetscErrorCode copy_space(MatNullSpace space, PetscInt rows, int64_t *count,
                                 PetscScalar **to) {
    PetscBool has_constant;
    PetscInt others;
    const Vec *vectors;
    PetscCall(MatNullSpaceGetVecs(space, &has_constant, &others, &vectors));
    *count = others + (has_constant ? 1 : 0);
    PetscCall(PetscMalloc1((size_t)(*count * rows) + 1, to));
    PetscScalar *next = *to;
    for (PetscInt row = 0; has_constant && row < rows; row++)
        *next++ = 1;
    for (PetscInt i = 0; i < others; i++, next += rows) {
        const PetscScalar *values;
        PetscCall(VecGetArrayRead(vectors[i], &values));
        PetscCall(PetscArraycpy(next, values, rows));
        PetscCall(VecRestoreArrayRead(vectors[i], &values));
    }
    return 0;
}

static PetscErrorCode copy_near_null(MatNullSpace space, PetscInt rows, weft_solver_options *o) {
    PetscScalar *all;
    double *reals;
    int64_t count;
    PetscCall(copy_space(space, rows, &count, &all));
    o->near_null_count = (int)PetscMin(count, MAX_NEAR_NULL);
    PetscCall(PetscMalloc1((size_t)o->near_null_count * (size_t)rows + 1, &reals));
    for (int64_t i = 0; i < (int64_t)o->near_null_count * rows; i++)
        reals[i] = PetscRealPart(all[i]);
    o->near_null = reals;
    return PetscFree(all);
}

/* PETSc takes a point for each node, or for each row. */
static PetscErrorCode copy_coordinates(Mat a, PetscInt rows, const coordinates *given,
                                       weft_solver_options *o) {
    PetscInt block_size;
    double *values;
    PetscCall(MatGetBlockSize(a, &block_size));
    int64_t step = given->points == rows ? block_size : 1;
    o->nodes = given->points / step;
    o->dimensions = (int)given->dimensions;
    PetscCall(PetscMalloc1((size_t)(o->nodes * o->dimensions) + 1, &values));
    o->coordinates = values;
    for (int64_t i = 0; i < o->nodes * o->dimensions; i++)
        values[i] = given->values[i / o->dimensions * step * o->dimensions + i % o->dimensions];
    return 0;
}

PetscErrorCode hints_copy(Mat a, bool is_transposed, const coordinates *given,
                          weft_solver_options *options) {
    MatNullSpace null_space, near_null;
    PetscScalar *vectors = NULL;
    PetscInt rows;
    PetscCall(MatGetLocalSize(a, &rows, NULL));
    PetscCall(find_spaces(a, is_transposed, &null_space, &near_null));
    if (null_space)
        PetscCall(copy_space(null_space, rows, &options->null_space_count, &vectors));
    options->null_space = vectors;
    if (PetscDefined(USE_COMPLEX)) /* the rest is for multigrid, which is real */
        return 0;
    if (near_null)
        return copy_near_null(near_null, rows, options);
    return given->version > 0 ? copy_coordinates(a, rows, given, options) : 0;
}

PetscErrorCode hints_free(weft_solver_options *options) {
    PetscCall(PetscFree(options->null_space));
    PetscCall(PetscFree(options->near_null));
    return PetscFree(options->coordinates);
}
