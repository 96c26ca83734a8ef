/* The state of a communicator over MPI, shared by the files of this folder. Only they call MPI. */
#ifndef WEFT_COMM_MPI_MPI_COMMUNICATOR_H
#define WEFT_COMM_MPI_MPI_COMMUNICATOR_H

#include "comm/communicator.h"
#include "comm/mpi/check.h"

#include <pthread.h>
#include <stdatomic.h>

/* Ranks post their messages in the same order and MPI keeps it, so each purpose needs one tag. The
 * tags of exchange plans lie between WEFT_TAG_NBX and WEFT_TAG_AGREEMENT. */
enum {
    WEFT_TAG_DATA,
    WEFT_TAG_NBX,
    WEFT_TAG_AGREEMENT = WEFT_LAST_TAG - 1,
    WEFT_TAG_PROBE = WEFT_LAST_TAG
};

typedef enum weft_need_kind {
    WEFT_NEEDS_PLAN,       /* run `number` of the plan with that tag */
    WEFT_NEEDS_COLLECTIVE, /* likewise, from the peer and from all ranks after it */
    WEFT_NEEDS_ROUND,      /* round `number` of the agreements */
    WEFT_NEEDS_SEND,       /* unplanned message `number` of those that the peer sends this rank */
    WEFT_NEEDS_RECEIVE     /* an unplanned receive with that tag */
} weft_need_kind;

/* What a peer has to post before a wait can end: an edge of the wait-for graph. */
typedef struct weft_need {
    weft_need_kind kind;
    int peer, tag;
    uint32_t number;
} weft_need;

typedef struct weft_probe {
    weft_need need;
    int waiter;         /* the rank that has the need, or that gives the notice */
    int hops;           /* how many more it may make */
    uint64_t origin;    /* the process that sent it first, which may not be of this communicator */
    uint32_t wait;      /* the origin's */
    weft_status notice; /* not WEFT_OK: this is no probe, but says that the waiter has given up */
} weft_probe;

/* Starts zeroed, but for the first three members. */
typedef struct weft_mpi_wait {
    weft_need need;
    bool has_deadline; /* so it is no part of a deadlock */
    bool is_interruptible;
    bool spans_contexts; /* a rank of another communicator has waited for it */
    bool is_alone;       /* no other thread can call Weft, as of the last poll */
    uint32_t serial;     /* unique in the process, once it is not 0 */
    double since, next_probe, next_poll, next_interrupt;
    double idle_since, others_used; /* of the other threads; the second is their CPU time */
} weft_mpi_wait;

/* An allreduce by dissemination, which can be watched, left and resumed as MPI's cannot. */
typedef struct weft_mpi_agreement {
    weft_ballot most, sent, received;
    MPI_Request requests[2];
    int distance; /* to the peers of this round */
    uint32_t rounds;
    bool is_posted;
    weft_mpi_wait wait;
} weft_mpi_agreement;

typedef enum weft_mpi_stage {
    WEFT_OPEN,
    WEFT_MEETING,  /* until all ranks are closing */
    WEFT_DRAINING, /* until this rank's probes have been received */
    WEFT_AUDITING, /* until the balances have been summed */
    WEFT_CLOSED
} weft_mpi_stage;

typedef struct weft_mpi_peer {
    weft_probe probe;
    MPI_Request probe_request;
    uint32_t unplanned_sends, unplanned_receives;
} weft_mpi_peer;

typedef struct mpi_communicator {
    weft_communicator base;
    MPI_Comm all, host;
    MPI_Comm unplanned; /* all ranks again, so that the user's tags meet none of Weft's */
    MPI_Op extrema[2];  /* the minimum and the maximum of reals */
    weft_mpi_agreement agreement;

    /* For finding deadlocks. */
    weft_mpi_peer *peers;
    uint32_t *runs; /* that this rank has posted, by tag */
    uint64_t process;
    int max_hops;
    uint32_t blocking_wait; /* on another communicator, which a rank of this one has waited for */
    weft_probe notice;
    bool allows_threads; /* MPI_THREAD_MULTIPLE */
    pthread_t first_thread;
    atomic_bool has_threads;

    /* For closing. The ranks' balances add up to 0 if every message was received. */
    _Atomic uint64_t balance;
    uint64_t total_balance;
    MPI_Request audit;
    weft_mpi_stage stage;
    bool is_broken, is_released;
    struct mpi_communicator *next;
} mpi_communicator;

#endif
