/* What operators and the graph use of exchange plans, beyond the public calls. */
#ifndef WEFT_COMM_EXCHANGE_H
#define WEFT_COMM_EXCHANGE_H

#include "comm/setup/route.h"
#include "weft/halo.h"

/* Collective. A committed plan between two arrays on the context's device. Peer i of `sends` gets
 * the source's elements picks[start[i]] to picks[start[i + 1] - 1], and the target holds what each
 * peer of `receives` sent, one after the other. Null picks stand for 0, 1, 2 and so on. */
weft_status weft_exchange_create_routed(weft_context *ctx, weft_type type, const weft_peers *sends,
                                        const uint32_t *picks, const weft_peers *receives,
                                        void *target, weft_transport transport,
                                        weft_exchange **plan);

/* Collective. Likewise without picks, and with no message split at the eager limit. */
weft_status weft_exchange_create_packed(weft_context *ctx, weft_type type, const weft_peers *sends,
                                        const weft_peers *receives, void *target,
                                        weft_transport transport, weft_exchange **plan);

/* Collective. Likewise, and every rank gets all sources. */
weft_status weft_exchange_create_gathered(weft_context *ctx, weft_type type, int64_t source_count,
                                          int64_t target_count, void *target, weft_exchange **plan);

/* A field whose owned points and ghosts may be anywhere in it. */
typedef struct weft_halo_slots {
    weft_view field;       /* its array is a stand-in, at a higher address than the last field's */
    weft_ghosts ghosts;    /* zeroed, on all ranks, for a field that does not travel */
    const int64_t *points; /* where each owned point is, and then each ghost */
} weft_halo_slots;

/* Collective. A committed plan whose arrays are the fields. An empty run leaves them alone. */
weft_status weft_exchange_create_in_slots(weft_context *ctx, const weft_halo_slots *halos,
                                          int count, weft_transport transport,
                                          weft_exchange **plan);

/* These copy and check what the caller gave. */
weft_status weft_read_halo(const weft_context *ctx, const weft_halo *halo, weft_halo *h);
weft_status weft_read_halo_field(const weft_halo *halo, const weft_view *given, int number,
                                 weft_view *field);
weft_status weft_read_ghosts(const weft_ghosts *ghosts, weft_ghosts *g);

/* Collective. These add fields to a plan that is not yet committed, so that fields of any shapes
 * share its messages. No two have the same number. Such a halo also carries the ghosts past the
 * domain's ends, which a kernel may have set, into its neighbours' corners. */
weft_status weft_exchange_add_halo(weft_exchange *plan, const weft_halo *halo,
                                   const weft_view *fields, int field_count, int first_number);
weft_status weft_exchange_add_ghosts(weft_exchange *plan, const weft_ghosts *ghosts,
                                     const weft_view *field, int number);

/* Names the source of a routed or gathered plan, for the runs that follow. */
void weft_exchange_set_source(weft_exchange *plan, const void *source);

/* A run in phases. Launching queues its packing behind the work on `stream`, and does not wait.
 * With `sends_empty` its messages are empty, which the peers report as WEFT_ERR_PEER. Failures show
 * at the finish. */
void weft_exchange_launch(weft_exchange *plan, const weft_stream *stream, bool reverse,
                          weft_reduction reduction, bool sends_empty);
/* Waits for the packing and hands the messages to MPI, unless that has been done. */
void weft_exchange_post(weft_exchange *plan);
/* Drives MPI progress, and says whether every message has been posted and has ended. */
bool weft_exchange_progress(weft_exchange *plan);
/* Posts, waits for MPI and unpacks. Later work on `stream` finds the views complete. */
weft_status weft_exchange_finish(weft_exchange *plan, const weft_stream *stream, double timeout);

typedef struct weft_exchange_traits {
    const weft_context *ctx;
    const weft_stream *stream; /* its own, if the host has to wait for the GPU; else null */
    int channel;               /* the same on all ranks, or -1 for a plan of one */
    int arrays;
    bool has_messages;
    bool on_host; /* it has data, and none on a GPU */
    bool capturable;
} weft_exchange_traits;

weft_status weft_exchange_get_traits(const weft_exchange *plan, bool reverse,
                                     weft_exchange_traits *traits);
/* It then takes one more weft_exchange_destroy to free it. */
void weft_exchange_retain(weft_exchange *plan);
bool weft_exchange_is_in_flight(const weft_exchange *plan);

void *weft_exchange_array(const weft_exchange *plan, int number);
/* Swaps each of the plan's arrays with its element of the list. */
void weft_exchange_trade_arrays(weft_exchange *plan, void **arrays);
void weft_exchange_replace_array(weft_exchange *plan, int number, void *array);

/* Is called for each box that is sent or received. Its picks are on the host. */
typedef weft_status weft_visit_fn(void *argument, int array, const weft_box *box, bool sent);
weft_status weft_exchange_visit(const weft_exchange *plan, weft_visit_fn *visit, void *argument);

/* Whether the plan would work with `array` in the place of that one of its own. */
weft_status weft_exchange_check_array(const weft_exchange *plan, int number, const void *array);

/* Collective. An allreduce in which every rank learns of one that has no data, on the host too. */
weft_status weft_exchange_create_flagged_allreduce(weft_context *ctx, const weft_view *sent,
                                                   const weft_view *received,
                                                   weft_reduction reduction, weft_exchange **plan);

/* Not collective. Views that `overlap` go through a buffer. Destroy the plan on failure too. */
weft_status weft_exchange_create_copy(weft_context *ctx, const weft_view *from, const weft_view *to,
                                      bool overlap, weft_exchange **made);

weft_exchange_info weft_exchange_measure(const weft_exchange *plan);

#endif
