/* The communicator: what Weft needs of MPI, as tables, so that only mpi/ sees an MPI type. */
#ifndef WEFT_COMM_COMMUNICATOR_H
#define WEFT_COMM_COMMUNICATOR_H

#include "core/box.h"
#include "weft/context.h"

typedef struct weft_communicator weft_communicator;

/* Messages of set-up, in flight together. */
typedef struct weft_batch weft_batch;

/* The messages of a plan, with their datatypes and persistent requests. */
typedef struct weft_requests weft_requests;

typedef enum weft_message_kind {
    WEFT_SEND,
    WEFT_RECEIVE,
    /* These work in place, on one contiguous part. */
    WEFT_ALLREDUCE,
    WEFT_BROADCAST,
    WEFT_ALLGATHER
} weft_message_kind;

typedef struct weft_message {
    weft_message_kind kind;
    int peer;  /* or the root */
    int bytes; /* of its parts together */
    int part_count;
    int64_t first_part;
    weft_type type; /* these two for an allreduce */
    weft_reduction reduction;
    int *shares; /* for an allgather: the bytes of each rank, then where each starts */
} weft_message;

/* MPI reads or writes the sources of the parts. The lists must outlive the requests. */
typedef struct weft_message_list {
    weft_message *messages;
    weft_box *parts;
    int64_t count, part_count;
    int tag;
    bool unplanned; /* the tag is then the user's */
} weft_message_list;

enum {
    WEFT_FIRST_PLAN_TAG = 2,
    WEFT_LAST_TAG = 32767 /* all that MPI promises */
};

typedef struct weft_request_ops {
    /* Collective if the messages are collectives. Destroy the requests on failure too. */
    weft_status (*create)(weft_communicator *communicator, const weft_message_list *list,
                          weft_requests **requests);
    /* Only with no message in flight. */
    void (*destroy)(weft_requests *requests);
    /* Cancels what MPI can, and says whether all has ended. It never waits, and may be repeated. */
    bool (*give_up)(weft_requests *requests);
    /* Gives each slot its address. The last few bindings cost nothing. */
    weft_status (*bind)(weft_requests *requests, char *const *addresses);
    /* An `empty` send tells its receiver that the data will not come. */
    weft_status (*start)(weft_requests *requests, int64_t message, bool empty);
    /* Waits until the `deadline` of omp_get_wtime, which may be 0 or infinite. WEFT_ERR_PEER if the
     * sender had no data. A message that is not in flight has ended, as has one that failed. */
    weft_status (*check)(weft_requests *requests, int64_t message, double deadline, bool *ended);

    /* These are for unplanned messages. `expect` waits for one, and drops it unless it has `bytes`
     * and they are not 0. */
    weft_status (*expect)(weft_communicator *communicator, int peer, int tag, int64_t bytes,
                          int64_t *found);
    weft_status (*send_empty)(weft_communicator *communicator, int peer, int tag);
} weft_request_ops;

enum {
    WEFT_BALLOT_VALUES = 10
};

/* A rank's input to an agreement. Its size is fixed, so that even mismatched calls can meet. */
typedef struct weft_ballot {
    int64_t call, inverted_call; /* whose maxima give the greatest and the least call */
    int64_t values[WEFT_BALLOT_VALUES];
} weft_ballot;

/* That of weft_context_destroy and MPI_Finalize. */
#define WEFT_CLOSING_CALL INT64_MAX

typedef struct weft_communicator_ops {
    /* Collective, but it waits only a moment for the others. Afterwards nothing can be sent. */
    void (*close)(weft_communicator *communicator);
    void (*release)(weft_communicator *communicator);
    bool (*is_running)(void); /* MPI has not been finalised */

    /* An allreduce with MPI_MAX on each word, which fails if the ranks are deadlocked. */
    weft_status (*agree)(weft_communicator *communicator, weft_ballot *ballot,
                         bool is_interruptible);

    /* The rest block in MPI, so an agreement must have shown that all ranks make the call. */

    /* In place, over WEFT_I64 or WEFT_F64 values, on all ranks or on those of this host. */
    weft_status (*reduce)(weft_communicator *communicator, bool host_only, void *values, int count,
                          weft_type type, weft_reduction reduction);
    /* The bitwise or over all ranks. */
    weft_status (*unite)(weft_communicator *communicator, uint64_t *bits, int words);
    weft_status (*allgather)(weft_communicator *communicator, const void *mine, int bytes,
                             void *all);
    weft_status (*broadcast)(weft_communicator *communicator, void *data, int bytes, int root);
    /* Collective: the NBX algorithm. Sends each of `peers` a number, and lists who sent this rank
     * one, in any order. The two lists that it fills have room for every rank. */
    weft_status (*discover_senders)(weft_communicator *communicator, weft_batch *batch, int count,
                                    const int *peers, const int64_t *numbers, int *heard,
                                    int *heard_from, int64_t *heard_numbers);

    /* With room for `messages` that hold `bytes` together. */
    weft_status (*create_batch)(weft_communicator *communicator, int messages, int64_t bytes,
                                weft_batch **batch);
    void (*destroy_batch)(weft_batch *batch);
    weft_status (*send)(weft_batch *batch, int peer, const void *data, int64_t bytes);
    weft_status (*receive)(weft_batch *batch, int peer, void *data, int64_t bytes);
    /* Ends and empties the batch. */
    weft_status (*wait)(weft_batch *batch);
} weft_communicator_ops;

struct weft_communicator {
    const weft_communicator_ops *ops;
    const weft_request_ops *request_ops;
    int rank, ranks;
    int host_rank, host_ranks;
    int world_rank;
    int host;            /* the lowest rank on this one's host */
    int64_t piece_bytes; /* longer messages go in pieces, since MPI counts are int */
    bool has_strays;     /* once closed: messages may be left that nothing will receive */
    bool all_have_closed;
    weft_failure failure; /* why nothing more can be sent */
    weft_interrupt_fn *is_interrupted;
    void *interrupt_user;
    weft_sole_thread_fn *is_sole_thread;
    void *sole_thread_user;
    const char *gpu_support;
    bool has_rdma; /* MPI may have a network that reads a GPU's memory itself */
    char library[128];
};

#endif
