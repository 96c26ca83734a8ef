/* Recording the nodes of a solver's graphs. A recorder goes on after a failure, since some of its
 * calls are collective; building the graph reports it. */
#ifndef WEFT_SOLVE_RECORDER_H
#define WEFT_SOLVE_RECORDER_H

#include "solve/launcher.h"
#include "weft/solve.h"

typedef struct weft_recorder {
    weft_launcher *launcher;
    weft_graph *graph;
} weft_recorder;

typedef void weft_recording_fn(const void *self, const weft_recorder *r);

/* Collective. A graph of `times` recordings. */
weft_status weft_record_graph(weft_launcher *l, weft_recording_fn *record, const void *self,
                              int times, weft_graph **graph);
void weft_record_status(const weft_recorder *r, weft_status status);

/* A fused kernel without sums, or with `count`; its scalar update follows their all-reduce. */
void weft_record_fused(const weft_recorder *r, const char *name, weft_fused fused);
void weft_record_sums(const weft_recorder *r, const char *name, weft_fused fused, int count);
/* What follows a kernel that has sums but no update, with room between them to hide the first. */
void weft_record_reduction(const weft_recorder *r, int count);
void weft_record_update(const weft_recorder *r, weft_fused update, int count);

/* A kernel of any other kind, from x to y. The argument is copied. */
void weft_record_node(const weft_recorder *r, const char *name, weft_kernel_fn *kernel,
                      const void *argument, size_t bytes, weft_vec x, weft_vec y);

/* y[i] = x[picks[i]], or x[i] without picks. */
void weft_record_copy(const weft_recorder *r, weft_vec x, const uint32_t *picks, weft_vec y);
/* A run of a routed plan. */
void weft_record_exchange(const weft_recorder *r, const char *name, weft_exchange *plan,
                          weft_vec source, weft_vec received);

/* A collective step from x to y that waits for the stream. Its failure shows when the ranks next
 * agree. */
typedef weft_status weft_host_step_fn(const void *self, const weft_stream *stream,
                                      const weft_context *ctx, weft_vec x, weft_vec y);
void weft_record_on_host(const weft_recorder *r, const char *name, weft_host_step_fn *step,
                         const void *self, weft_vec x, weft_vec y);

/* A parallel loop, whose arguments are copied and have at most WEFT_LOOP_ARGUMENT_BYTES. */
enum {
    WEFT_LOOP_ARGUMENT_BYTES = 128
};
void weft_record_loop(const weft_recorder *r, const char *name, const weft_parallel_loop *loop,
                      int64_t items, const void *arguments, size_t bytes, weft_vec x, weft_vec y);

/* The caller's operator or preconditioner. */
typedef struct weft_callback {
    weft_apply_fn *apply;
    void *user;
} weft_callback;

void weft_record_callback(const weft_recorder *r, const char *name, weft_callback callback,
                          weft_vec x, weft_vec y);

#endif
