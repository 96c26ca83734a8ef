/* Closing a communicator, when its context is destroyed or else at MPI_Finalize.
 *
 * MPI would deliver a message that nobody has received to the next communicator that gets the
 * number of a freed one. So the ranks meet and add up their messages, and free only if none is
 * left. The meeting also tells a rank that is still in another call that it waits in vain. A rank
 * that finds the others late goes on, and its communicator stays on a list until they have come. */
#include "comm/mpi/shutdown.h"

#include "comm/mpi/deadlock.h"
#include "comm/mpi/reduction.h"
#include "comm/mpi/registry.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define CLOSING_SECONDS 2.0

static bool has_hook; /* under the registry's lock */

static void begin_meeting(mpi_communicator *communicator) {
    weft_mpi_begin_agreement(communicator,
                             &(weft_ballot){WEFT_CLOSING_CALL, ~WEFT_CLOSING_CALL, {0}}, false);
}

/* A rank that was in another call has failed in it, and may make more before it closes. */
static weft_status meet(mpi_communicator *communicator) {
    bool ended;
    WEFT_TRY(weft_mpi_advance_agreement(communicator, &ended));
    if (ended && ~communicator->agreement.most.inverted_call == WEFT_CLOSING_CALL)
        communicator->stage = WEFT_DRAINING;
    else if (ended)
        begin_meeting(communicator);
    return WEFT_OK;
}

static weft_status audit(mpi_communicator *communicator) {
    bool are_received;
    int complete;
    WEFT_TRY(weft_mpi_drain_probes(communicator, &are_received));
    if (!are_received)
        return WEFT_OK;
    if (communicator->stage == WEFT_DRAINING) {
        communicator->stage = WEFT_AUDITING;
        communicator->total_balance = communicator->balance;
        WEFT_TRY(MPI_CHECKED(MPI_Iallreduce, MPI_IN_PLACE, &communicator->total_balance, 1,
                             MPI_UINT64_T, MPI_SUM, communicator->all, &communicator->audit));
    }
    WEFT_TRY(MPI_CHECKED(MPI_Test, &communicator->audit, &complete, MPI_STATUS_IGNORE));
    if (complete) {
        communicator->stage = WEFT_CLOSED;
        communicator->base.all_have_closed = true;
        communicator->base.has_strays = communicator->total_balance != 0;
    }
    return WEFT_OK;
}

static void free_handles(mpi_communicator *communicator) {
    MPI_Comm *comms[] = {&communicator->host, &communicator->unplanned, &communicator->all};
    for (int i = 0; i < (communicator->base.has_strays ? 1 : 3); i++)
        if (*comms[i] != MPI_COMM_NULL)
            MPI_Comm_free(comms[i]);
    for (int i = 0; i < 2 && !communicator->base.has_strays; i++)
        if (communicator->extrema[i] != MPI_OP_NULL)
            MPI_Op_free(&communicator->extrema[i]);
}

static bool is_closing(const mpi_communicator *communicator) {
    return communicator->stage != WEFT_OPEN && communicator->stage != WEFT_CLOSED;
}

static void advance(mpi_communicator *communicator) {
    if (communicator->is_broken ||
        (communicator->stage == WEFT_MEETING ? meet(communicator) : audit(communicator)) !=
            WEFT_OK) {
        communicator->is_broken = true;
        communicator->stage = WEFT_CLOSED;
    }
    if (communicator->stage == WEFT_CLOSED)
        free_handles(communicator);
}

/* With the lock. A broken communicator stays, since MPI may yet use its buffers. */
static void free_unused(mpi_communicator **list) {
    for (mpi_communicator **at = list; *at;) {
        mpi_communicator *communicator = *at;
        if (communicator->stage != WEFT_CLOSED || !communicator->is_released ||
            communicator->is_broken) {
            at = &communicator->next;
            continue;
        }
        *at = communicator->next;
        free(communicator->runs);
        free(communicator->peers);
        free(communicator);
    }
}

/* With the lock. Returns whether any is still closing. */
static bool advance_all(mpi_communicator *first) {
    bool any = false;
    for (mpi_communicator *communicator = first; communicator; communicator = communicator->next) {
        if (is_closing(communicator))
            advance(communicator);
        any |= is_closing(communicator);
    }
    return any;
}

/* With the lock. Until the balances are summed, unreceived messages must be assumed. */
static void begin_closing(mpi_communicator *communicator, const char *reason) {
    if (communicator->stage != WEFT_OPEN)
        return;
    communicator->stage = WEFT_MEETING;
    communicator->base.has_strays = true;
    if (communicator->base.failure.status == WEFT_OK) {
        communicator->base.failure.status = WEFT_ERR_MPI;
        snprintf(communicator->base.failure.message, WEFT_MESSAGE_BYTES,
                 "%s, so the other ranks cannot be reached", reason);
    }
    if (!communicator->is_broken)
        begin_meeting(communicator);
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while all of MPI still works. */
static int close_all(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    mpi_communicator **list = weft_mpi_lock_registry();
    for (mpi_communicator *communicator = *list; communicator; communicator = communicator->next)
        begin_closing(communicator, "MPI_Finalize has been called");
    while (advance_all(*list)) {
    }
    weft_mpi_unlock_registry();
    return MPI_SUCCESS;
}

static weft_status add_hook(void) {
    int key;
    WEFT_TRY(MPI_CHECKED(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, close_all, &key, NULL));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_set_attr, MPI_COMM_SELF, key, NULL));
    has_hook = true;
    return MPI_CHECKED(MPI_Comm_free_keyval, &key);
}

weft_status weft_mpi_enlist(mpi_communicator *communicator) {
    mpi_communicator **list = weft_mpi_lock_registry();
    weft_status status = has_hook ? WEFT_OK : add_hook();
    communicator->next = *list;
    *list = communicator;
    weft_mpi_unlock_registry();
    return status;
}

void weft_mpi_close(weft_communicator *base) {
    mpi_communicator *communicator = (mpi_communicator *)base;
    double deadline = omp_get_wtime() + CLOSING_SECONDS;
    for (bool waits = true; waits;) {
        mpi_communicator **list = weft_mpi_lock_registry();
        begin_closing(communicator, "the context has been destroyed");
        advance_all(*list);
        waits = is_closing(communicator) && omp_get_wtime() < deadline;
        weft_mpi_unlock_registry();
    }
}

void weft_mpi_release(weft_communicator *base) {
    mpi_communicator *communicator = (mpi_communicator *)base;
    mpi_communicator **list = weft_mpi_lock_registry();
    if (communicator->stage == WEFT_OPEN) { /* it could not be set up, and has carried no message */
        communicator->stage = WEFT_CLOSED;
        free_handles(communicator);
    }
    communicator->is_released = true;
    free_unused(list);
    weft_mpi_unlock_registry();
}
