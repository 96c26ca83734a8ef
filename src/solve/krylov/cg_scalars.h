/* The scalars of CG and pipelined CG, and the coefficients that their kernels read from them. It is
 * included in the kernels' part of each method's file, after kernel_set.h. */
#ifndef WEFT_SOLVE_KRYLOV_CG_SCALARS_H
#define WEFT_SOLVE_KRYLOV_CG_SCALARS_H

typedef WEFT_SCALARS scalars {
    double alpha, beta, rho;
}
scalars;

typedef struct coefficients {
    real *x;
    real alpha, beta;
    real step; /* alpha for x, which is not scaled */
} coefficients;

READ_COEFFICIENTS {
    const scalars *m = (const scalars *)s->method;
    c->x = (real *)s->x;
    c->alpha = (real)m->alpha;
    c->beta = (real)m->beta;
    c->step = (real)(s->unscale * m->alpha);
}

#endif
