/* Stencils: each point of the outputs is a weighted sum of a few points of the inputs on the same
 * level. A stencil is only that table. A plan lays it out for a device and
 * for the shape of the caller's fields. Calls that make either are collective. */
#ifndef WEFT_STENCIL_H
#define WEFT_STENCIL_H

#include "weft/graph.h"
#include "weft/grid.h"

typedef struct weft_stencil weft_stencil;
typedef struct weft_stencil_plan weft_stencil_plan;

/* The most inputs of a stencil, and the most outputs. */
#define WEFT_MOST_FIELDS 8

/* With their inputs and outputs: u, v and chi are on vertices, z and vn on edges, psi on cells. */
typedef enum weft_operator {
    WEFT_NABLA4 = 0,                    /* u, v, z -> edges */
    WEFT_INTERPOLATION = 1,             /* vn -> u, v */
    WEFT_NABLA4_THEN_INTERPOLATION = 2, /* u, v, z -> u, v; fused: "the chain" */
    WEFT_INTERPOLATION_THEN_NABLA4 = 3, /* vn -> edges, with vn as z; the model's own order */
    WEFT_DIVERGENCE = 4,                /* vn -> cells */
    WEFT_CURL = 5,                      /* vn -> vertices */
    WEFT_NORMAL_GRADIENT = 6,           /* psi -> edges */
    WEFT_TANGENTIAL_GRADIENT = 7,       /* chi -> edges */
    WEFT_CELL_LAPLACIAN = 8             /* psi -> cells */
} weft_operator;

/* From the grid's tables. It is undefined where a boundary takes a neighbour away. */
WEFT_API weft_status weft_stencil_from_operator(weft_grid *grid, weft_operator which,
                                                weft_stencil **stencil);

/* Both tables have `width` slots for each of this rank's output points, halo included. */
typedef struct weft_stencil_input {
    size_t size;
    weft_points points;
    int width;
    const weft_table *neighbours; /* in the grid's base; missing ones are left out of the sum */
    const weft_table *weights[WEFT_MOST_FIELDS]; /* for each output; null means zeros */
} weft_stencil_input;

#define WEFT_STENCIL_INPUT_INIT                                                                    \
    {                                                                                              \
        sizeof(weft_stencil_input), WEFT_VERTICES, 0, NULL, {                                      \
            NULL                                                                                   \
        }                                                                                          \
    }

/* A stencil of the caller's own, undefined at points without any neighbour. It copies the tables.
 * If a table of weights has levels, the stencil is for fields with just that many. */
WEFT_API weft_status weft_stencil_create(weft_grid *grid, const weft_stencil_input *inputs,
                                         int input_count, weft_points output_points,
                                         int output_count, weft_stencil **stencil);

#define WEFT_OUTPUT(number) (number)
#define WEFT_INPUT(number) (-1 - (number))

/* One stencil that does `first` and then `second`, with no field between them. sources[i] says what
 * input i of `second` is: a WEFT_OUTPUT of `first`, or a WEFT_INPUT of the result. Those are the
 * inputs of `first`, and then any further ones. Null means the outputs in their order. */
WEFT_API weft_status weft_stencil_compose(const weft_stencil *first, const weft_stencil *second,
                                          const int *sources, weft_stencil **stencil);

/* The stencil lives on while plans use it. Accepts null; clears the handle. */
WEFT_API void weft_stencil_destroy(weft_stencil **stencil);

typedef enum weft_field_layout {
    WEFT_POINTS_CONTIGUOUS = 0, /* field[level][point] */
    WEFT_LEVELS_CONTIGUOUS = 1, /* field[point][level] */
    WEFT_BLOCKED = 2            /* field[block][level][index], as ICON's (nproma, levels, blocks) */
} weft_field_layout;

typedef struct weft_stencil_options {
    size_t size;
    /* These four are the same on all ranks. */
    int levels;
    weft_type type;      /* WEFT_F64 or WEFT_F32 */
    const char *variant; /* a weft_stencil_variant_name; null is "auto" */
    int exchange;        /* 0: the caller fills the halos of the inputs */
    weft_field_layout layout;
    int64_t nproma; /* for WEFT_BLOCKED; 0 with contiguous points */
    /* Only the output points from `first` to `end` - 1, counted from 0. WEFT_AUTO is the last. */
    int64_t first, end;
    weft_transport transport; /* between GPU ranks */
    /* WEFT_AUTO, or the figures of a weft_stencil_trial. */
    int block, levels_per_thread, register_cap;
    /* A plan in f32 is refused where smooth fields would leave its result fewer than two digits.
     * Not 0, on all ranks: the fields change from point to point, and so lose no digits. */
    int64_t rough;
    /* Only the output points in these rows of the lateral boundary, which count inwards from 1. A
     * last_row of WEFT_AUTO takes in the interior. The same on all ranks. */
    int first_row, last_row;
} weft_stencil_options;

#define WEFT_STENCIL_OPTIONS_INIT                                                                  \
    {                                                                                              \
        sizeof(weft_stencil_options), 1, WEFT_F64, NULL, 1, WEFT_POINTS_CONTIGUOUS, 0, 0,          \
            WEFT_AUTO, WEFT_TRANSPORT_AUTO, WEFT_AUTO, WEFT_AUTO, WEFT_AUTO, 0, 1, WEFT_AUTO       \
    }

/* `options` may be null. */
WEFT_API weft_status weft_stencil_plan_create(weft_stencil *stencil,
                                              const weft_stencil_options *options,
                                              weft_stencil_plan **plan);

/* Waits for the context's stream, then frees. Accepts null; clears the handle. */
WEFT_API void weft_stencil_plan_destroy(weft_stencil_plan **plan);

/* Collective if the plan exchanges. The fields are in the device's memory, with all of this rank's
 * points, and no output overlaps another field. It fills the halo points of the inputs that it
 * needs, writes the owned output points at which it is defined, and leaves the rest untouched.
 * On a GPU the work is left on the context's stream. A rank whose arguments are wrong still takes
 * part, and those that needed its data return WEFT_ERR_PEER. */
WEFT_API weft_status weft_stencil_apply(weft_stencil_plan *plan, void *const *inputs,
                                        void *const *outputs);

/* The same as up to four nodes; *node is the last, and an edge to it precedes them all. */
WEFT_API weft_status weft_graph_add_stencil(weft_graph *graph, const char *name,
                                            weft_stencil_plan *plan, void *const *inputs,
                                            void *const *outputs, int *node);

/* One way to launch a plan's kernels. */
typedef struct weft_stencil_trial {
    size_t size;
    int block; /* the threads of a GPU's block, or the points of a CPU's task */
    int levels_per_thread;
    int register_cap; /* 0 for none, or 64 to 128 in steps of 8 */
    int registers;    /* that a GPU's thread has */
    double seconds;   /* of the kernel with most of the work, without the exchange */
} weft_stencil_trial;

typedef void weft_trial_fn(const weft_stencil_trial *trial, void *user);

/* Collective, before the plan is recorded in a graph. Each rank times block sizes, level counts and
 * register caps, shows each to `report`, which may be null, and keeps its best. The fields end as
 * after weft_stencil_apply. */
WEFT_API weft_status weft_stencil_tune(weft_stencil_plan *plan, void *const *inputs,
                                       void *const *outputs, weft_trial_fn *report, void *user);

/* Collective. Applies the plan once and then `repeats` times, and gives the slowest rank's median.
 */
WEFT_API weft_status weft_stencil_time(weft_stencil_plan *plan, void *const *inputs,
                                       void *const *outputs, int repeats, double *seconds);

/* Of this rank. The strings belong to the plan. */
typedef struct weft_stencil_info {
    size_t size;
    int inputs, outputs;
    weft_points input_points[WEFT_MOST_FIELDS], output_points;
    int64_t elements[WEFT_POINT_SETS]; /* of a field on each set, in whole blocks */
    int reads;                         /* the most neighbours of a point, in all inputs together */
    int64_t points, rim_points;        /* that it writes, and those that wait for the exchange */
    int64_t least_bytes;               /* that must move: each field and weight once */
    int64_t sent_bytes, received_bytes;
    int64_t held_bytes;         /* on the device */
    int64_t intermediate_bytes; /* of those, a field between two kernels */
    int block, levels_per_thread, register_cap, registers;
    const char *variant;
    const char *description;
    /* As in the options. */
    int64_t nproma;
    weft_field_layout layout;
    int levels;
    weft_type type;
} weft_stencil_info;

#define WEFT_STENCIL_INFO_INIT                                                                     \
    {                                                                                              \
        sizeof(weft_stencil_info), 0, 0, {WEFT_VERTICES}, WEFT_VERTICES, {0}, 0, 0, 0, 0, 0, 0, 0, \
            0, 0, 0, 0, 0, NULL, NULL, 0, WEFT_POINTS_CONTIGUOUS, 0, WEFT_F64                      \
    }

WEFT_API weft_status weft_stencil_get_info(const weft_stencil_plan *plan, weft_stencil_info *info);

/* Null past the last. Variant 0 is "auto"; the others are for WEFT_NABLA4_THEN_INTERPOLATION, and
 * those called "separate" also for its two stencils alone. */
WEFT_API const char *weft_stencil_variant_name(int number);
WEFT_API const char *weft_operator_name(weft_operator which);

#endif
