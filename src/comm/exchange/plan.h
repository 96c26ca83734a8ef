/* The inside of an exchange plan, shared by the files of this folder.
 *
 * Transfers are added; committing groups them into a link for each peer, chooses how each travels,
 * and writes a schedule for each direction; running only walks a schedule. */
#ifndef WEFT_COMM_EXCHANGE_PLAN_H
#define WEFT_COMM_EXCHANGE_PLAN_H

#include "comm/exchange.h"
#include "core/memory.h"
#include "core/numbers.h"

enum {
    WEFT_MAX_VIEWS = 1000000,
    WEFT_MIN_CHUNK_BYTES = 64,
    WEFT_MAX_CHUNK_BYTES = 2000000000, /* MPI counts in int */
    WEFT_MAX_CHUNKS = 1000, /* of a message, since MPI's time grows with the square of that */
    WEFT_ALL_RANKS = -2     /* the peer in a collective */
};

/* In direction d a link sends its ways[d], and receives the other. */
enum {
    WEFT_FORWARD = WEFT_SEND,
    WEFT_REVERSE = WEFT_RECEIVE
};

/* The caller's arrays follow these, then the caller's buffers and the peers' inboxes. */
enum {
    WEFT_HOST_BUFFER,
    WEFT_DEVICE_BUFFER,
    WEFT_INBOX, /* where peers write over IPC; it is double-buffered */
    WEFT_FIRST_ARRAY
};

/* Whether a field's shape suits whole_dims. One confirming rank overrides any doubts. */
typedef enum weft_shape_verdict {
    WEFT_SHAPE_UNDECIDED,
    WEFT_SHAPE_DOUBTED,
    WEFT_SHAPE_CONFIRMED
} weft_shape_verdict;

typedef struct weft_held_view {
    weft_box box; /* the view is its source, with the picks on the host */
    void *array;
    const void *gpu_picks;
    weft_type type;
    weft_location location;
    bool on_gpu;
    weft_shape_verdict verdict; /* on its index list */
} weft_held_view;

typedef struct weft_held_array {
    int view;                        /* one of it */
    bool barred[WEFT_IN_DEVICE + 1]; /* the locations from which it cannot be replaced */
} weft_held_array;

/* Where the packed bytes of a transfer are: a slot of the address table, and an offset. */
typedef struct weft_buffer_offset {
    int slot;
    int64_t offset;
} weft_buffer_offset;

typedef struct weft_transfer {
    weft_message_kind kind; /* a send or a receive */
    int view;
    int64_t first, bytes; /* the range of the view's bytes */
    int peer, tag;
    weft_transfer_options asked;

    int64_t at; /* within the message */
    weft_method method;
    weft_transport transport;
    weft_buffer_offset packed_at[2]; /* in each direction */
} weft_transfer;

/* One direction of a link: the transfers that make one message, in order. None is empty. */
typedef struct weft_way {
    weft_transfer **transfers;
    int64_t count, bytes;
} weft_way;

/* All traffic with one peer. */
typedef struct weft_link {
    int peer;
    weft_way ways[2];
    weft_transport transport; /* of its views on the GPU; else WEFT_TRANSPORT_HOST or _LOCAL */
    bool tries_ipc;
    /* The rest is for IPC. */
    bool is_time_sliced;
    char *peer_inbox;
    int64_t peer_half;
    int64_t landing[2], peer_landing[2]; /* within a half, in each direction */
    int slot;                            /* of the peer's inbox */
    int64_t tokens;                      /* two bytes of the host buffer */
} weft_link;

/* Stage i of the pipeline: chunk i of every message. Its receives come before its sends. */
typedef struct weft_chunk_stage {
    weft_moves pack[2], unpack[2]; /* on the host, and on the GPU */
    int64_t first_receive, first_send, end;
    void *packed; /* an event */
} weft_chunk_stage;

typedef struct weft_schedule {
    weft_chunk_stage *stages;
    int64_t stage_count;
    weft_move *moves[2];
    int64_t move_count[2];
    weft_message_list list;
    weft_requests *requests; /* null without messages */
    bool is_bound;
} weft_schedule;

typedef struct weft_collective {
    weft_message message; /* for all of it */
    int64_t bytes;
    int flag_bytes; /* these are all 0 unless a rank had no data */
    weft_buffer_offset
        flag;        /* after those bytes; but an allgather reduces it in a message of its own */
    int64_t *starts; /* of each rank's bytes in an allgather, and their end */
    int view;        /* works in place in this one, or if that is -1 in the host buffer */
    weft_buffer_offset place;
} weft_collective;

typedef struct weft_buffers {
    void *memory[WEFT_FIRST_ARRAY];
    int64_t bytes[WEFT_FIRST_ARRAY]; /* of the inbox, one half */
    bool pinned;
} weft_buffers;

typedef struct weft_run_state {
    bool in_flight, posted, timed_out, sends_empty, sends_data, unpacked_early;
    int direction;
    weft_reduction reduction;
    int64_t unpacked, ended; /* the stages that are, and the first so many messages that have */
} weft_run_state;

typedef struct weft_retired weft_retired;

struct weft_exchange {
    weft_context *ctx;
    int users; /* the caller, and each graph that has it */
    weft_exchange_options options;
    int unplanned_tag;    /* or -1 */
    const void *stand_in; /* or null: an address for an array that is named only later */

    weft_held_view *views;
    weft_transfer *transfers;
    int view_count;
    int64_t transfer_count;
    weft_collective *collective;
    bool packs_own;   /* what it sends itself may overlap what it receives */
    bool sends_whole; /* it splits no message at the eager limit */
    bool committed;

    weft_transfer **sorted;
    weft_link *links;
    int link_count;
    int channel; /* or -1 */

    char **addresses;        /* of each slot */
    weft_held_array *arrays; /* the caller's */
    int slot_count, array_count;
    weft_addresses host_addresses, gpu_addresses;
    bool uploaded; /* the GPU has the present addresses */
    weft_buffers buffers;
    char *gpu_picks;
    weft_schedule schedules[2];
    weft_scatter_table scatter[2]; /* on the host, and on the GPU */

    bool uses_gpu;
    bool fences; /* the host waits for the GPU in a run, so the plan has a stream of its own */
    bool is_time_sliced; /* all its peers are reached over IPC, and share a time-sliced GPU */
    weft_stream urgent;
    void *event;
    int half; /* of the inboxes, in this run */
    weft_run_state run;
    uint32_t runs[2]; /* that were posted, in each direction */

    weft_retired *retired; /* room for what will outlive the plan */

    /* The first failure of adding, or of the run. */
    weft_failure failure;

    weft_exchange_info info;
    char description[256];
};

static inline const weft_held_view *weft_view_of(const weft_exchange *plan,
                                                 const weft_transfer *t) {
    return &plan->views[t->view];
}

static inline const weft_stream *weft_upload_stream(const weft_exchange *plan) {
    return plan->fences ? &plan->urgent : &plan->ctx->stream;
}

/* For a message of so many bytes. Both ends find the same. */
static inline int64_t weft_chunk_bytes(const weft_exchange *plan, int64_t bytes) {
    int64_t least = weft_round_up(weft_ceil_div(bytes, WEFT_MAX_CHUNKS), WEFT_WIDEST_UNIT);
    return weft_min(WEFT_MAX_CHUNK_BYTES, weft_max(least, plan->options.chunk_bytes));
}

static inline int64_t weft_chunk_count(const weft_exchange *plan, int64_t bytes) {
    return weft_ceil_div(bytes, weft_chunk_bytes(plan, bytes));
}

/* The number of a link's transfers, and each of them, the sends first. */
static inline int64_t weft_link_count(const weft_link *link) {
    return link->ways[WEFT_SEND].count + link->ways[WEFT_RECEIVE].count;
}

static inline weft_transfer *weft_link_at(const weft_link *link, int64_t i) {
    return link->ways[WEFT_SEND].transfers[i];
}

/* Each fails unless the plan is in that state. */
weft_status weft_exchange_require_committed(const weft_exchange *plan);
weft_status weft_exchange_require_direction(const weft_exchange *plan, bool reverse);
weft_status weft_exchange_require_idle(const weft_exchange *plan);
weft_status weft_exchange_require_in_flight(const weft_exchange *plan);

/* Makes the context's GPU the current one, if the plan has any data. */
weft_status weft_exchange_activate(const weft_exchange *plan);

enum {
    WEFT_CHANNELS = 16000, /* each is two tags, one for each direction */
    WEFT_RECENT_PLANS = 32
};

typedef struct weft_channels {
    uint64_t bits[WEFT_CHANNELS / 64];
} weft_channels;

static inline bool weft_has_channel(const weft_channels *set, int channel) {
    return set->bits[channel / 64] >> channel % 64 & 1;
}

struct weft_plans {
    weft_channels taken;                  /* by this rank's plans */
    weft_exchange *owners[WEFT_CHANNELS]; /* of those */
    weft_channels in_use, spoiled;        /* as of the last commit; the same on all ranks */
    uint32_t balances[WEFT_CHANNELS];
    weft_retired *retired;
    weft_exchange *recent[WEFT_RECENT_PLANS]; /* of unplanned calls, the latest first */
};

#endif
