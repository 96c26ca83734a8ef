/* Deadlock detection by edge chasing (Chandy, Misra and Haas, 1983), and interruption of waits.
 *
 * A rank that has waited for long sends a probe to the peer that it waits for. If that one has not
 * posted what is needed, and has been waiting too, it passes the probe on to its own peer. A probe
 * that comes back has gone round a cycle, so no time limit decides and a slow rank is no error.
 * A short wait costs only a read of the clock.
 *
 * The peer may be waiting on another context. So a rank that has no other thread to serve them also
 * answers the probes of all its other communicators, and passes them on through the one it waits
 * on. Under MPI_THREAD_MULTIPLE nothing proves that other threads will not serve them, so those
 * count only until they have been idle for long. */
#include "comm/mpi/deadlock.h"

#include "comm/mpi/registry.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"

#include <omp.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 0.1 /* before the first poll for probes, and between those for interrupts */
#define PATIENCE_SECONDS 0.5
/* A thread that has not yet used the context may be about to post what is needed. */
#define THREADED_PATIENCE_SECONDS 3.0
#define IDLE_SECONDS 20.0
#define IDLE_LOAD 0.05 /* of a core; timers and progress threads stay below it */

weft_status weft_mpi_prepare_probes(mpi_communicator *communicator) {
    int level, world;
    WEFT_TRY(MPI_CHECKED(MPI_Query_thread, &level));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_size, MPI_COMM_WORLD, &world));
    communicator->allows_threads = level == MPI_THREAD_MULTIPLE;
    communicator->max_hops = 2 * (int)weft_max(world, communicator->base.ranks) + 1;
    communicator->process =
        weft_hash_pair((uint64_t)communicator->base.world_rank, (uint64_t)getpid());
    communicator->first_thread = pthread_self();
    WEFT_TRY(WEFT_NEW_ZEROED(communicator->runs, WEFT_LAST_TAG + 1));
    WEFT_TRY(WEFT_NEW_ZEROED(communicator->peers, communicator->base.ranks));
    for (int rank = 0; rank < communicator->base.ranks; rank++)
        communicator->peers[rank].probe_request = MPI_REQUEST_NULL;
    return WEFT_OK;
}

void weft_mpi_note_thread(mpi_communicator *communicator) {
    if (communicator->allows_threads && !pthread_equal(communicator->first_thread, pthread_self()))
        communicator->has_threads = true;
}

/* Messages are left in flight, so nothing more can be sent or received safely. */
static weft_status break_communicator(mpi_communicator *communicator, weft_status status) {
    communicator->is_broken = communicator->base.has_strays = true;
    return weft_failure_note(&communicator->base.failure, status);
}

static weft_status break_on_all_ranks(mpi_communicator *communicator, weft_status notice,
                                      weft_status status) {
    communicator->notice = (weft_probe){.waiter = communicator->base.rank, .notice = notice};
    for (int rank = 0; rank < communicator->base.ranks; rank++) {
        MPI_Request request;
        if (rank != communicator->base.rank &&
            MPI_Isend(&communicator->notice, sizeof communicator->notice, MPI_BYTE, rank,
                      WEFT_TAG_PROBE, communicator->all, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
    } /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): a freed request needs no wait. */
    return break_communicator(communicator, status);
}

static const char *name_of(const mpi_communicator *communicator, weft_need_kind kind) {
    static const char *const names[] = {"an exchange, a product or a stencil", "a collective plan",
                                        "a collective call", "weft_receive", "weft_send"};
    return communicator->stage == WEFT_OPEN ? names[kind] : "weft_context_destroy or MPI_Finalize";
}

static weft_status deadlock(const mpi_communicator *communicator, const weft_mpi_wait *wait) {
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "the ranks' calls do not match, so they would wait for ever: rank %d waits "
                     "for rank %d in %s%s. The context can now only be destroyed",
                     communicator->base.rank, wait->need.peer,
                     name_of(communicator, wait->need.kind),
                     wait->spans_contexts ? ", and others wait on a different context" : "");
}

/* For a context other than the one that this rank waits on. */
static weft_status deadlock_elsewhere(void) {
    return WEFT_FAIL(WEFT_ERR_ARGUMENT,
                     "the ranks' calls do not match, so they would wait for ever: they are in "
                     "calls on different contexts. The context can now only be destroyed");
}

/* `wait` is null if this rank is waiting on another communicator. */
static weft_status read_notice(const mpi_communicator *communicator, const weft_mpi_wait *wait,
                               const weft_probe *probe) {
    if (probe->notice == WEFT_ERR_ARGUMENT)
        return wait ? deadlock(communicator, wait) : deadlock_elsewhere();
    return WEFT_FAIL(WEFT_ERR_PEER,
                     "rank %d was interrupted. The context can now only be destroyed",
                     probe->waiter);
}

/* The send is synchronous, so that probes cannot pile up at a rank that never looks for them. One
 * that finds the last still under way is dropped, and its origin will send another. */
static weft_status send_probe(mpi_communicator *communicator, weft_probe probe) {
    weft_mpi_peer *peer = &communicator->peers[probe.need.peer];
    int is_free;
    WEFT_TRY(MPI_CHECKED(MPI_Test, &peer->probe_request, &is_free, MPI_STATUS_IGNORE));
    if (!is_free || probe.hops-- == 0)
        return WEFT_OK;
    peer->probe = probe;
    return MPI_CHECKED(MPI_Issend, &peer->probe, sizeof probe, MPI_BYTE, probe.need.peer,
                       WEFT_TAG_PROBE, communicator->all, &peer->probe_request);
}

static weft_status receive_probe(const mpi_communicator *communicator, weft_probe *probe,
                                 int *arrived) {
    MPI_Message message;
    WEFT_TRY(MPI_CHECKED(MPI_Improbe, MPI_ANY_SOURCE, WEFT_TAG_PROBE, communicator->all, arrived,
                         &message, MPI_STATUS_IGNORE));
    if (!*arrived)
        return WEFT_OK;
    return MPI_CHECKED(MPI_Mrecv, probe, sizeof *probe, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

/* The counts wrap round. */
static bool has_reached(uint32_t count, uint32_t number) {
    return count - number <= INT32_MAX;
}

/* `wait` is null if this rank is waiting on another communicator. */
static bool has_posted(const mpi_communicator *communicator, const weft_mpi_wait *wait,
                       const weft_probe *probe) {
    weft_need need = probe->need;
    switch (need.kind) {
    case WEFT_NEEDS_ROUND:
        return has_reached(communicator->agreement.rounds, need.number);
    case WEFT_NEEDS_SEND:
        return has_reached(communicator->peers[probe->waiter].unplanned_sends, need.number);
    case WEFT_NEEDS_RECEIVE:
        return wait && wait->need.kind == WEFT_NEEDS_SEND && wait->need.peer == probe->waiter &&
               wait->need.tag == need.tag;
    default:
        return has_reached(communicator->runs[need.tag], need.number);
    }
}

static weft_status declare_deadlock(mpi_communicator *communicator, const weft_mpi_wait *wait) {
    return break_on_all_ranks(communicator, WEFT_ERR_ARGUMENT, deadlock(communicator, wait));
}

/* The probe has arrived on `source`, while this rank waits on `communicator`. */
static weft_status chase(mpi_communicator *communicator, weft_mpi_wait *wait,
                         mpi_communicator *source, weft_probe probe) {
    if (has_posted(source, source == communicator ? wait : NULL, &probe)) {
        probe.need.peer = (source->base.rank + 1) % source->base.ranks;
        bool goes_round =
            probe.need.kind == WEFT_NEEDS_COLLECTIVE && probe.need.peer != probe.waiter;
        return goes_round ? send_probe(source, probe) : WEFT_OK;
    }
    if (source != communicator) {
        source->blocking_wait = wait->serial;
        wait->spans_contexts = true;
    }
    if (probe.origin == communicator->process)
        return probe.wait == wait->serial ? declare_deadlock(communicator, wait) : WEFT_OK;
    probe.need = wait->need;
    probe.waiter = communicator->base.rank;
    return send_probe(communicator, probe);
}

/* A deadlock of a communicator that waits for this rank includes this rank's own wait. */
static weft_status serve_other(mpi_communicator *communicator, weft_mpi_wait *wait,
                               mpi_communicator *other) {
    weft_probe probe;
    int arrived;
    WEFT_TRY(receive_probe(other, &probe, &arrived));
    if (!arrived)
        return WEFT_OK;
    if (probe.notice == WEFT_OK)
        return chase(communicator, wait, other, probe);
    break_communicator(other, read_notice(other, NULL, &probe));
    return probe.notice == WEFT_ERR_ARGUMENT && other->blocking_wait == wait->serial
               ? declare_deadlock(communicator, wait)
               : WEFT_OK;
}

static bool is_other(const mpi_communicator *other, const mpi_communicator *communicator) {
    return other != communicator && other->stage == WEFT_OPEN && !other->is_broken;
}

static weft_status serve_others(mpi_communicator *communicator, weft_mpi_wait *wait) {
    weft_status status = WEFT_OK;
    for (mpi_communicator *other = *weft_mpi_lock_registry(); other && status == WEFT_OK;
         other = other->next)
        if (is_other(other, communicator))
            status = serve_other(communicator, wait, other);
    weft_mpi_unlock_registry();
    return status;
}

/* After a deadlock, the ranks that waited for this one on other contexts must fail too. */
static void release_others(const mpi_communicator *communicator, const weft_mpi_wait *wait) {
    for (mpi_communicator *other = *weft_mpi_lock_registry(); other; other = other->next)
        if (is_other(other, communicator) && other->blocking_wait == wait->serial)
            break_on_all_ranks(other, WEFT_ERR_ARGUMENT, deadlock_elsewhere());
    weft_mpi_unlock_registry();
}

/* The pauses grow, and differ between ranks, so that their probes do not keep displacing each
 * other. */
static weft_status start_chase(mpi_communicator *communicator, weft_mpi_wait *wait, double now) {
    int rank = communicator->base.rank;
    wait->next_probe =
        now + 0.2 * (now - wait->since) * (1 + weft_uniform(wait->serial + (uint64_t)(1e6 * now)));
    return send_probe(communicator, (weft_probe){wait->need, rank, communicator->max_hops,
                                                 communicator->process, .wait = wait->serial});
}

static weft_status check_interrupt(mpi_communicator *communicator, weft_mpi_wait *wait,
                                   double now) {
    const weft_communicator *base = &communicator->base;
    if (!wait->is_interruptible || !base->is_interrupted || now < wait->next_interrupt)
        return WEFT_OK;
    wait->next_interrupt = now + QUIET_SECONDS;
    if (!base->is_interrupted(base->interrupt_user))
        return WEFT_OK;
    return break_on_all_ranks(communicator, WEFT_ERR_PEER,
                              WEFT_FAIL(WEFT_ERR_CALLBACK,
                                        "rank %d was interrupted while it waited for rank %d. The "
                                        "context can now only be destroyed",
                                        base->rank, wait->need.peer));
}

static double seconds_of(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* For each poll. Another thread that waits in Weft spins, and so is not idle. */
static bool are_others_idle(weft_mpi_wait *wait, double now) {
    double used = seconds_of(CLOCK_PROCESS_CPUTIME_ID) - seconds_of(CLOCK_THREAD_CPUTIME_ID);
    if (wait->idle_since == 0 || used > wait->others_used + IDLE_LOAD * QUIET_SECONDS)
        wait->idle_since = now;
    wait->others_used = used;
    return now >= wait->idle_since + IDLE_SECONDS;
}

/* A closing communicator waits under the registry's lock, and perhaps only for a while. */
static bool is_alone(const mpi_communicator *communicator, weft_mpi_wait *wait, double now) {
    const weft_communicator *base = &communicator->base;
    return communicator->stage == WEFT_OPEN &&
           (!communicator->allows_threads || are_others_idle(wait, now) ||
            (base->is_sole_thread && base->is_sole_thread(base->sole_thread_user)));
}

/* Whether the wait has been long, and nothing in this process can end it. */
static bool is_stuck(const mpi_communicator *communicator, weft_mpi_wait *wait, double now) {
    static _Atomic uint32_t waits;
    double patience = communicator->allows_threads ? THREADED_PATIENCE_SECONDS : PATIENCE_SECONDS;
    if (now < wait->since + patience || wait->has_deadline)
        return false;
    while (!wait->serial)
        wait->serial = ++waits;
    if (now >= wait->next_poll) {
        wait->next_poll = now + QUIET_SECONDS;
        wait->is_alone = is_alone(communicator, wait, now);
    }
    return wait->is_alone || !communicator->has_threads;
}

static weft_status detect_deadlock(mpi_communicator *communicator, weft_mpi_wait *wait,
                                   double now) {
    weft_probe probe;
    int arrived;
    WEFT_TRY(receive_probe(communicator, &probe, &arrived));
    if (arrived && probe.notice != WEFT_OK)
        return break_communicator(communicator, read_notice(communicator, wait, &probe));
    if (!is_stuck(communicator, wait, now))
        return WEFT_OK;
    if (arrived)
        WEFT_TRY(chase(communicator, wait, communicator, probe));
    if (wait->is_alone)
        WEFT_TRY(serve_others(communicator, wait));
    return now >= wait->next_probe ? start_chase(communicator, wait, now) : WEFT_OK;
}

weft_status weft_mpi_keep_waiting(mpi_communicator *communicator, weft_mpi_wait *wait) {
    double now = omp_get_wtime();
    wait->since = wait->since == 0 ? now : wait->since;
    if (now < wait->since + QUIET_SECONDS)
        return WEFT_OK;
    if (communicator->is_broken)
        return weft_failure_raise(&communicator->base.failure);
    weft_status status = detect_deadlock(communicator, wait, now);
    if (status == WEFT_ERR_ARGUMENT && wait->spans_contexts && wait->is_alone) {
        release_others(communicator, wait);
        return weft_failure_raise(&communicator->base.failure);
    }
    return status == WEFT_OK ? check_interrupt(communicator, wait, now) : status;
}

weft_status weft_mpi_drain_probes(mpi_communicator *communicator, bool *are_received) {
    weft_probe probe;
    int arrived, complete = 1;
    WEFT_TRY(receive_probe(communicator, &probe, &arrived));
    if (arrived && probe.notice != WEFT_OK)
        return break_communicator(communicator,
                                  read_notice(communicator, &communicator->agreement.wait, &probe));
    for (int rank = 0; complete && rank < communicator->base.ranks; rank++)
        WEFT_TRY(MPI_CHECKED(MPI_Test, &communicator->peers[rank].probe_request, &complete,
                             MPI_STATUS_IGNORE));
    *are_received = complete;
    return WEFT_OK;
}
