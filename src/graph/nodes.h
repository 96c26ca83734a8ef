/* The inside of a graph, shared by the files of this folder.
 *
 * Recording makes nodes, and lowering adds those that only the whole step shows to be needed. A
 * build turns them into a schedule, and that into a program, which each step walks from top to
 * bottom. */
#ifndef WEFT_GRAPH_NODES_H
#define WEFT_GRAPH_NODES_H

#include "core/numbers.h"
#include "core/region.h"
#include "graph/graph.h"
#include "graph/schedule/problem.h"

typedef struct weft_graph_node {
    char *name;
    double cost;
    int first; /* of the nodes that one call added */
    bool is_barrier;
    bool on_host;  /* although the context has a GPU */
    bool may_join; /* a segment */
    bool calls_user, is_host_function, is_loop;
    /* It runs one of these three, or nothing. */
    weft_kernel_fn *kernel;
    void *argument;
    weft_exchange *plan;
    weft_drive_fn *drive;
    int statement; /* that has the `self` of `drive` */

    /* A node that lowering has added is a part of a recorded one, its origin. */
    int origin, next_part; /* itself, and 0, if it has none */
    bool precedes_origin;

    weft_exchange_traits traits;
    bool owns_plan, is_users_plan, is_routed, reverse;
    weft_reduction reduction;

    int64_t first_use; /* among the graph's */
    int use_count;
} weft_graph_node;

typedef struct weft_access {
    weft_region region;
    int64_t use;
    int node;
    bool writes;
    bool borrows_picks; /* from another access */
} weft_access;

/* An array, as all its views together use it. */
typedef struct weft_slot {
    int64_t low, high; /* from its address */
    int64_t written_low, written_high;
    int alignment;
    weft_location location;
    bool has_node;
    bool changes; /* a node writes it, or it is rotated or a field */
} weft_slot;

typedef struct weft_claim {
    const void *thing;
    int node;
} weft_claim;

/* A call that all ranks record in the same order. The functions are optional. */
typedef struct weft_statement {
    uint64_t signature;
    int node; /* or -1 */
    void *self;
    /* Adds to two sets of fields: those whose ghosts it reads, and those that it writes. */
    void (*list_fields)(const void *self, uint64_t *needed, uint64_t *written);
    /* Collective, though the ranks need not agree on its status. `exchange` is the node that brings
     * its ghosts just before it, or -1. */
    weft_status (*lower)(weft_graph *graph, void *self, int exchange);
    int exchange;
} weft_statement;

typedef struct weft_held {
    void *object;
    weft_release_fn *release;
} weft_held;

/* An array of a user's plan, which follows a slot through swaps and rotations. */
typedef struct weft_follower {
    weft_exchange *plan;
    int number, slot;
    void *array; /* what the slot was when it last followed */
} weft_follower;

/* Places are the nodes' positions in the schedule's order. */
typedef struct weft_timetable {
    weft_task *tasks; /* by place */
    int *order, *place;
    weft_dag dag;     /* between places: the order of each stream, and the waits */
    weft_edges waits; /* between nodes */
    int streams, edges;
    double critical_path, makespan;
} weft_timetable;

/* Physical streams, to which the logical streams of the schedule are mapped. */
enum {
    WEFT_HOST_STREAM = -1,
    WEFT_CALLERS_STREAM = 0, /* the context's stream */
    WEFT_PLANS_STREAM = -2,  /* the stream of the node's exchange plan */
    WEFT_OWN_STREAMS = 32,   /* of each priority; a GPU has no more hardware queues */
    WEFT_PHYSICAL_STREAMS = 1 + 2 * WEFT_OWN_STREAMS
};

typedef enum weft_op_kind {
    WEFT_OP_RECORD, /* these two name an event: that of a place, or of the fork */
    WEFT_OP_WAIT,
    WEFT_OP_RUN,
    WEFT_OP_SEGMENT,
    WEFT_OP_LAUNCH, /* the three parts of an exchange that the host takes part in */
    WEFT_OP_POST,
    WEFT_OP_FINISH
} weft_op_kind;

typedef struct weft_op {
    weft_op_kind kind;
    int place;  /* of the node that it is for, or -1 for the context's stream */
    int number; /* of the event or the segment */
} weft_op;

typedef struct weft_ops {
    weft_op *list;
    int count;
} weft_ops;

/* Nodes that are launched together: as one CUDA graph, or on the CPU by a team of threads. The
 * public API calls it a stretch. */
typedef struct weft_graph_segment {
    int *places, count;
    int width; /* its streams */
    weft_ops ops;
    bool refused; /* by the capture */
} weft_graph_segment;

enum {
    WEFT_BINDINGS = 24 /* so that rotations of 2, 3 and 4 arrays fit together, twice */
};

typedef struct weft_binding {
    void **arrays;   /* of each slot */
    void **captures; /* of each segment */
    bool is_valid, has_run;
} weft_binding;

typedef struct weft_stamps {
    double seconds[2]; /* of its start and end, on the host's clock */
    void *timers[2];
} weft_stamps;

typedef struct weft_program {
    weft_ops ops;
    weft_graph_segment *segments;
    int *segment_places;
    int segment_count;
    int *physical_streams; /* by place */
    int *owners;           /* likewise: the first place of its segment, or itself */
    void **events;         /* likewise, then those of the step's fork and of a segment's */
    _Atomic int *ended;    /* likewise, within a segment on the CPU */
    int *in_flight, in_flight_count;
    bool involves_host;
    weft_binding bindings[WEFT_BINDINGS], *binding;
    int oldest_binding;
    weft_stamps *stamps; /* by place, then the step's; made when they are first needed */
} weft_program;

struct weft_graph {
    weft_context *ctx;
    int64_t id;         /* the same on all ranks; 0 until it is first built */
    weft_graph *parent; /* of a loop's body */

    weft_graph_node *nodes;
    int count;
    int current;           /* the node that gets the next uses and claims */
    int *sequence, *turns; /* the nodes in serial order, and the inverse of that */
    weft_access *accesses; /* in serial order, once it is sealed */
    int64_t access_count;
    weft_edges edges; /* those that were asked for */
    int last_barrier; /* or -1 */
    weft_claim *claims;
    int claim_count;
    double **scalars;
    int scalar_count;
    weft_held *held;
    int held_count;
    weft_statement *statements;
    int statement_count;
    struct weft_graph_loop **loops;
    int loop_count;
    bool calls_user;   /* or a body does */
    bool moves_arrays; /* it has a rotation, or a body has */

    struct weft_graph_field *fields; /* only the outermost graph has any */
    int field_count;
    /* Sets of fields: those whose ghosts must be fresh when a step begins, and those it writes. */
    uint64_t *assumed_fresh, *written_fields;
    weft_exchange *refresh; /* fills the first, before a run */

    /* A use is one array of one node, or of a rotation. */
    void **used; /* as recorded; then, as the node last saw it */
    int *use_slots;
    uint8_t *use_types;
    int64_t use_count;
    weft_edges rotations; /* ranges of uses */

    bool is_sealed, is_own, is_built, is_running;
    int slot_count;
    int64_t *recorded; /* the address of each slot; ascending */
    void **arrays;     /* what it is now */
    weft_slot *slots;
    struct weft_pair *spans; /* room for checking them */
    weft_follower *followers;
    int64_t follower_count;

    weft_graph_options options;
    weft_timetable table;
    weft_program program;
    void
        *streams[WEFT_PHYSICAL_STREAMS]; /* the first stands in for the caller's during a capture */

    /* Of the step that is running. */
    weft_replay what;
    bool is_trial, is_timed, is_direct, is_capturing;
    bool refuses_capture; /* the body of a conditional node could not be captured */
    bool is_rehearsed;    /* this body has just been captured on its own */

    /* The first failure of recording, or of the step. */
    weft_failure failure;
    char refusal[256]; /* why a capture failed */
    char description[512];
};

static inline weft_graph_node *weft_node_at(const weft_graph *graph, int place) {
    return &graph->nodes[graph->table.order[place]];
}

static inline weft_graph *weft_outermost(const weft_graph *graph) {
    while (graph->parent)
        graph = graph->parent;
    return (weft_graph *)graph;
}

/* Whether the host has to wait for it in the middle of a step. */
static inline bool weft_is_split(const weft_graph_node *node) {
    return node->plan && (node->traits.has_messages || node->traits.stream);
}

/* Notes a failure under the name of the node at `place`, if that is not -1. */
static inline void weft_graph_blame(weft_graph *graph, int place, weft_status status) {
    if (status == WEFT_OK)
        return;
    if (place >= 0)
        weft_set_error("%s: %s", weft_node_at(graph, place)->name, weft_last_error());
    weft_failure_note(&graph->failure, status);
}

weft_status weft_ops_add(weft_ops *ops, weft_op_kind kind, int place, int number);

weft_status weft_graph_require_node(const weft_graph *graph, int node);
weft_status weft_graph_require_built(const weft_graph *graph);
weft_status weft_graph_require_outermost(const weft_graph *graph);
/* Built, no body, and with no run of its plans in flight. Also activates the device. */
weft_status weft_graph_require_idle(const weft_graph *graph);

#endif
