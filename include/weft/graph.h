/* The step graph: record a time step in serial order, and replay it with all its overlap.
 *
 * Recording is local, and ranks may record different work. They all record the same exchanges and
 * products, in any order, and the same allreduces, solves and loops in the same order. Arrays stay
 * the caller's and outlive the graph; plans, matrices and solvers live as long as it needs them.
 * After a failure of recording the build fails on all ranks, so it is enough to check that. Each
 * add call gives its node's number in *node, which may be null. */
#ifndef WEFT_GRAPH_H
#define WEFT_GRAPH_H

#include "weft/exchange.h"

typedef struct weft_graph weft_graph;

/* What a callback is given. All of it is valid during the call. */
typedef struct weft_call {
    size_t size;
    void *user;
    void *stream; /* on a GPU, the cudaStream_t for all of a kernel's work; it may be null */
    /* The node's views without their index lists, with the arrays that they mean in this step. */
    const weft_view *const *reads;
    const weft_view *const *writes;
    int threads;  /* that the callback may use on the host */
    int is_trial; /* not 0 in a call for tuning or checking, whose writes are then undone */
    /* Of a kernel of graph_fields.h: the part to do, as the owned points that lie before it in each
     * dimension, and its size. */
    int64_t offset[3], extent[3];
} weft_call;

/* Returns 0, or any code of failure. It does not communicate, and does not call the graph; a call
 * of Weft's that would reach other ranks is refused, and fails the node. */
typedef int weft_node_fn(const weft_call *call);

/* On a GPU: the kernel only queues work, and the same whenever its arrays are the same. It then
 * becomes part of a CUDA graph, and its callback is no longer called for each step. */
#define WEFT_CAPTURABLE 1
/* On the CPU: the kernel uses one thread, and may run on any, beside other such kernels. */
#define WEFT_ONE_THREAD 2
/* A box kernel reads along one dimension at a time, so it needs no edges and corners of a halo. */
#define WEFT_NO_DIAGONALS 4

typedef struct weft_node {
    size_t size;
    const char *name;  /* optional; it is copied, as are the views */
    weft_node_fn *run; /* null makes an empty node */
    void *user;
    const weft_view *reads;
    const weft_view *writes; /* those that it also reads need only be here */
    int read_count, write_count;
    int flags;
} weft_node;

#define WEFT_NODE_INIT                                                                             \
    { sizeof(weft_node), NULL, NULL, NULL, NULL, NULL, 0, 0, 0 }

WEFT_API weft_status weft_graph_create(weft_context *ctx, weft_graph **graph);
/* Waits for the context's stream, then frees. Accepts null; clears the handle, and for the body of
 * a loop does no more. */
WEFT_API void weft_graph_destroy(weft_graph **graph);

/* Work for the context's device. */
WEFT_API weft_status weft_graph_add_kernel(weft_graph *graph, const weft_node *kernel, int *node);
/* Runs on the calling thread, when the device has finished all that it depends on. */
WEFT_API weft_status weft_graph_add_host(weft_graph *graph, const weft_node *function, int *node);

/* Names are optional. The two views have as many elements, in any kind of memory, and may
 * overlap. */
WEFT_API weft_status weft_graph_add_copy(weft_graph *graph, const char *name, const weft_view *from,
                                         const weft_view *to, int *node);

/* A run of a committed plan, on the arrays that it has now. The plan follows the graph's swaps and
 * rotations, so between steps it fills the arrays that the next one will use. */
WEFT_API weft_status weft_graph_add_exchange(weft_graph *graph, const char *name,
                                             weft_exchange *plan, int *node);
WEFT_API weft_status weft_graph_add_reverse(weft_graph *graph, const char *name,
                                            weft_exchange *plan, weft_reduction reduction,
                                            int *node);

/* Collective, with the same name. As weft_exchange_create_allreduce, with a plan that the graph
 * owns. */
WEFT_API weft_status weft_graph_add_allreduce(weft_graph *graph, const char *name,
                                              const weft_view *sent, const weft_view *received,
                                              weft_reduction reduction, int *node);

/* Follows every node that was added before it, and precedes every later one. */
WEFT_API weft_status weft_graph_add_barrier(weft_graph *graph, const char *name, int *node);
WEFT_API weft_status weft_graph_add_edge(weft_graph *graph, int earlier, int later);

/* These three add a node that runs a subgraph. *body belongs to the graph: record into it with the
 * same calls, until the graph is built. It has its own node numbers, and its rotations follow each
 * of its trips. This one runs it `times` times. */
WEFT_API weft_status weft_graph_add_repeat(weft_graph *graph, const char *name, int64_t times,
                                           weft_graph **body, int *node);
/* Runs it once in every `period` steps, in the last of them. Within a loop, a step is a trip. */
WEFT_API weft_status weft_graph_add_every(weft_graph *graph, const char *name, int64_t period,
                                          weft_graph **body, int *node);

typedef enum weft_bound {
    WEFT_AT_MOST = 0,
    WEFT_AT_LEAST = 1
} weft_bound;

/* Runs it, and again until a scalar that it writes is on that `side` of the bound on every rank. A
 * NaN, or `limit` trips without an end, fail the step with WEFT_ERR_NOT_CONVERGED. */
WEFT_API weft_status weft_graph_add_until(weft_graph *graph, const char *name, const double *scalar,
                                          weft_bound side, double bound, int64_t limit,
                                          weft_graph **body, int *node);

/* In any one unit; by default 1. It counts from the next build on. */
WEFT_API weft_status weft_graph_set_cost(weft_graph *graph, int node, double cost);

/* A number in the device's memory, which the graph owns. Kernels read it through the pointer. */
WEFT_API weft_status weft_graph_add_scalar(weft_graph *graph, double value, double **scalar);
/* For the steps that follow. It does not wait for the device. */
WEFT_API weft_status weft_graph_set_scalar(weft_graph *graph, double *scalar, double value);
/* Waits for the steps so far. */
WEFT_API weft_status weft_graph_get_scalar(weft_graph *graph, const double *scalar, double *value);

/* After each step, the views of arrays[i] take the array that those of arrays[i + 1] had, and the
 * last that of the first. With two arrays, that swaps them. These are the very pointers that
 * the views have as `array`. */
WEFT_API weft_status weft_graph_add_rotation(weft_graph *graph, void *const *arrays, int count);

typedef struct weft_graph_options {
    size_t size;
    int streams;        /* at most; 0 means 1, and WEFT_AUTO is no cap */
    int infer;          /* 0: only edges and barriers order the nodes, and not their views */
    int capture;        /* 0: launch every kernel directly */
    int priorities;     /* 0: do not favour the work that feeds an exchange */
    int recorded_order; /* not 0: prefer the order of recording to the critical path */
    int serial;         /* not 0: one node at a time, each awaited; for debugging */
    int64_t check;      /* not 0, as with WEFT_CHECK=1: fail where a callback exceeds its views */
} weft_graph_options;

#define WEFT_GRAPH_OPTIONS_INIT                                                                    \
    { sizeof(weft_graph_options), WEFT_AUTO, 1, 1, 1, 0, 0, 0 }

/* Collective, with the same options on all ranks; they may be null. It ends the recording, and may
 * be called again with other options or costs. */
WEFT_API weft_status weft_graph_build(weft_graph *graph, const weft_graph_options *options);

/* Collective. The steps start after the work on the context's stream, and leave their own there.
 * If a node fails, all ranks return its error, and what the graph writes is undefined. Ranks
 * that get no data from that one may run up to 256 more steps first. */
WEFT_API weft_status weft_graph_run(weft_graph *graph, int64_t steps);

/* Called when the device has finished `steps` steps. Returns not 0 to stop. */
typedef int weft_stop_fn(int64_t steps, void *user);

/* Collective. Likewise, and asks after `every` steps; all ranks stop when any says so. */
WEFT_API weft_status weft_graph_run_until(weft_graph *graph, int64_t most_steps, int64_t every,
                                          weft_stop_fn *stop, void *user, int64_t *steps);

/* Between runs: views that mean `array` now mean `other`, and any of `other` now mean `array`. */
WEFT_API weft_status weft_graph_swap(weft_graph *graph, void *array, void *other);
/* What the views that were recorded with an array mean in the next step. */
WEFT_API weft_status weft_graph_get_array(const weft_graph *graph, const void *recorded,
                                          void **array);

/* Collective. Measures the nodes' costs, times other options for about that long, or for seven
 * steps, and builds with the best. It needs room for a copy of all that the graph writes, and
 * leaves that as it was. */
WEFT_API weft_status weft_graph_tune(weft_graph *graph, double seconds);

/* Collective. From now on notes when each node of the context's graphs and products runs. Each step
 * is then launched without CUDA graphs, and awaited. weft_trace_write of io.h ends it. */
WEFT_API weft_status weft_trace_start(weft_context *ctx);

/* The rest describes a built graph on this rank. Times are in the unit of the costs. */
typedef struct weft_graph_info {
    size_t size;
    int nodes, streams; /* the nodes that the build has added follow the recorded ones */
    int64_t edges; /* that no others imply; past 11,500 nodes some that are implied may remain */
    int64_t waits;
    double critical_path, makespan;
    int stretches, captured; /* graph segments, and those that are now CUDA graphs */
    const char *description; /* the graph owns it, until the next call on it */
} weft_graph_info;

#define WEFT_GRAPH_INFO_INIT                                                                       \
    { sizeof(weft_graph_info), 0, 0, 0, 0, 0, 0, 0, 0, NULL }

typedef struct weft_node_info {
    size_t size;
    const char *name; /* the graph owns it */
    int stream;
    int position; /* among all nodes; each stream runs its own in this order */
    int critical; /* it lies on one longest path, which these nodes make up */
    int urgent;   /* it feeds an exchange, and has the higher priority */
    double cost, start;
    double earliest, latest, slack; /* of its start, given streams enough */
} weft_node_info;

#define WEFT_NODE_INFO_INIT                                                                        \
    { sizeof(weft_node_info), NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0 }

WEFT_API weft_status weft_graph_get_info(weft_graph *graph, weft_graph_info *info);
/* Those of the last build, or those that tuning chose. */
WEFT_API weft_status weft_graph_get_options(const weft_graph *graph, weft_graph_options *options);
WEFT_API weft_status weft_graph_get_node(const weft_graph *graph, int node, weft_node_info *info);
/* Wait `number`, from 0: the stream of *later waits for *earlier before it runs that node. */
WEFT_API weft_status weft_graph_get_wait(const weft_graph *graph, int64_t number, int *earlier,
                                         int *later);

/* Proves, pair by pair and apart from the scheduler, that the streams and waits order every hazard,
 * edge and barrier. Its time grows as the nodes squared. */
WEFT_API weft_status weft_graph_check(const weft_graph *graph);

#endif
