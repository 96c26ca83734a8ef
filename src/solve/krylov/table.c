/* The Krylov methods, by their public enum. */
#include "solve/krylov/table.h"

extern const weft_method_ops weft_cg_ops, weft_pipecg_ops, weft_bicgstab_ops, weft_gmres_ops,
    weft_minres_ops, weft_fgmres_ops;

static const weft_method_ops automatic = {.name = "auto"};

const weft_method_ops *weft_method_ops_of(weft_solver_method method) {
    static const weft_method_ops *const table[] = {
        [WEFT_SOLVER_AUTO] = &automatic,         [WEFT_SOLVER_CG] = &weft_cg_ops,
        [WEFT_SOLVER_PIPECG] = &weft_pipecg_ops, [WEFT_SOLVER_BICGSTAB] = &weft_bicgstab_ops,
        [WEFT_SOLVER_GMRES] = &weft_gmres_ops,   [WEFT_SOLVER_MINRES] = &weft_minres_ops,
        [WEFT_SOLVER_FGMRES] = &weft_fgmres_ops,
    };
    return (size_t)method < sizeof table / sizeof table[0] ? table[method] : NULL;
}

const char *weft_solver_method_name(weft_solver_method method) {
    const weft_method_ops *ops = weft_method_ops_of(method);
    return ops ? ops->name : NULL;
}
