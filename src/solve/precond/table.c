/* The preconditioners, by their public enum. */
#include "solve/precond/table.h"

extern const weft_precond_ops weft_jacobi_ops, weft_block_jacobi_ops, weft_chebyshev_ops,
    weft_ilu_ops, weft_callback_precond_ops, weft_amg_ops, weft_direct_ops, weft_schur_ops;

static const weft_precond_ops automatic = {.name = "auto"};
static const weft_precond_ops identity = {.name = "none", .title = "no preconditioner"};

const weft_precond_ops *weft_precond_ops_of(weft_precond precond) {
    static const weft_precond_ops *const table[] = {
        [WEFT_PRECOND_AUTO] = &automatic,
        [WEFT_PRECOND_NONE] = &identity,
        [WEFT_PRECOND_JACOBI] = &weft_jacobi_ops,
        [WEFT_PRECOND_BLOCK_JACOBI] = &weft_block_jacobi_ops,
        [WEFT_PRECOND_CHEBYSHEV] = &weft_chebyshev_ops,
        [WEFT_PRECOND_ILU] = &weft_ilu_ops,
        [WEFT_PRECOND_CALLBACK] = &weft_callback_precond_ops,
        [WEFT_PRECOND_AMG] = &weft_amg_ops,
        [WEFT_PRECOND_DIRECT] = &weft_direct_ops,
        [WEFT_PRECOND_SCHUR] = &weft_schur_ops,
    };
    return (size_t)precond < sizeof table / sizeof table[0] ? table[precond] : NULL;
}

const char *weft_precond_name(weft_precond precond) {
    const weft_precond_ops *ops = weft_precond_ops_of(precond);
    return ops ? ops->name : NULL;
}
