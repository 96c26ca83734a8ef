/* Reductions and vector updates as nodes of a graph, with scalars that stay on the device.
 *
 * Views are of f64 or f32 in the device's memory, with any strides and no index list. Those of one
 * call have the same type and extents. Arithmetic is in f64. A scalar is the address of a double in
 * the device's memory, such as weft_graph_add_scalar gives. */
#ifndef WEFT_GRAPH_VECTORS_H
#define WEFT_GRAPH_VECTORS_H

#include "weft/graph.h"

/* Initialises a view of a scalar. A kernel that reads one that a node writes must declare it. */
#define WEFT_SCALAR_VIEW(scalar)                                                                   \
    {                                                                                              \
        sizeof(weft_view), (scalar), 0, {0}, {0}, NULL, 1, WEFT_F64, WEFT_MEMORY_AUTO,             \
            WEFT_ORDER_C, 0                                                                        \
    }

typedef enum weft_norm {
    WEFT_NORM_2 = 0, /* its squares neither overflow nor underflow */
    WEFT_NORM_1 = 1,
    WEFT_NORM_MAX = 2
} weft_norm;

/* These three reduce over all elements of all ranks, which record them in the same order. A NaN is
 * kept. The least and the greatest of no elements are infinite. */
WEFT_API weft_status weft_graph_add_reduction(weft_graph *graph, const char *name,
                                              const weft_view *x, weft_reduction reduction,
                                              double *scalar, int *node);
WEFT_API weft_status weft_graph_add_norm(weft_graph *graph, const char *name, const weft_view *x,
                                         weft_norm norm, double *scalar, int *node);
WEFT_API weft_status weft_graph_add_dot(weft_graph *graph, const char *name, const weft_view *x,
                                        const weft_view *y, double *scalar, int *node);

/* A number that is worked out on the device. A null scalar, like a null factor, stands for 1. */
typedef struct weft_factor {
    size_t size;
    double value;
    const double *times, *over;
} weft_factor;

#define WEFT_FACTOR_INIT                                                                           \
    { sizeof(weft_factor), 1, NULL, NULL }

/* w = a x + b y. A null x stands for ones, and a null y for zeros. w is x or y, or is apart from
 * them, and from the factors' scalars. */
WEFT_API weft_status weft_graph_add_update(weft_graph *graph, const char *name,
                                           const weft_factor *a, const weft_view *x,
                                           const weft_factor *b, const weft_view *y,
                                           const weft_view *w, int *node);
/* Likewise w = a x y, element by element. */
WEFT_API weft_status weft_graph_add_hadamard(weft_graph *graph, const char *name,
                                             const weft_factor *a, const weft_view *x,
                                             const weft_view *y, const weft_view *w, int *node);
/* scalar = a, brought between `least` and `most`, which may be infinite. A NaN is kept. */
WEFT_API weft_status weft_graph_add_assignment(weft_graph *graph, const char *name,
                                               const weft_factor *a, double least, double most,
                                               double *scalar, int *node);

#endif
