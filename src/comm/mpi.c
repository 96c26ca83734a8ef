/* The wire over MPI, and the only file of the library that calls it. */
#include "comm/context.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "weft/weft_mpi.h"

#include <stdio.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* Ranks post their messages in the same order and MPI keeps it, so two tags do for good. */
enum {
    TAG_DATA,
    TAG_NOTIFY
};

typedef struct mpi_wire {
    weft_wire base;
    MPI_Comm all, host;
} mpi_wire;

struct weft_batch {
    const mpi_wire *wire;
    int count;
    int ended;   /* set once every request has */
    int failure; /* MPI's code */
    MPI_Request *requests;
    MPI_Status *statuses;
    int *senders; /* of each request that receives, else -1 */
};

static weft_status check(int code, const char *call) {
    if (code == MPI_SUCCESS)
        return WEFT_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return WEFT_FAIL(WEFT_ERR_MPI, "%s failed: %s", call, text);
}

#define MPI_CHECKED(call, ...) check(call(__VA_ARGS__), #call)

static MPI_Comm comm_of(const weft_wire *wire) {
    return ((const mpi_wire *)wire)->all;
}

static void close_wire(weft_wire *base) {
    mpi_wire *wire = (mpi_wire *)base;
    int finalized;
    MPI_Finalized(&finalized);
    if (!finalized && wire->host != MPI_COMM_NULL)
        MPI_Comm_free(&wire->host);
    if (!finalized && wire->all != MPI_COMM_NULL)
        MPI_Comm_free(&wire->all);
    free(wire);
}

static weft_status reduce(weft_wire *wire, bool host_only, void *values, int count, weft_type type,
                          weft_reduction reduction) {
    MPI_Op operations[] = {[WEFT_SUM] = MPI_SUM, [WEFT_LEAST] = MPI_MIN, [WEFT_GREATEST] = MPI_MAX};
    return MPI_CHECKED(MPI_Allreduce, MPI_IN_PLACE, values, count,
                       type == WEFT_I64 ? MPI_INT64_T : MPI_DOUBLE, operations[reduction],
                       host_only ? ((mpi_wire *)wire)->host : comm_of(wire));
}

static weft_status allgather(weft_wire *wire, const void *mine, int bytes, void *all) {
    return MPI_CHECKED(MPI_Allgather, mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm_of(wire));
}

static weft_status broadcast(weft_wire *wire, void *data, int bytes, int root) {
    return MPI_CHECKED(MPI_Bcast, data, bytes, MPI_BYTE, root, comm_of(wire));
}

static void destroy_batch(weft_batch *batch) {
    if (!batch)
        return;
    free(batch->requests);
    free(batch->statuses);
    free(batch->senders);
    free(batch);
}

static weft_status create_batch(weft_wire *wire, int messages, int64_t bytes, weft_batch **batch) {
    int64_t capacity = messages + bytes / wire->piece_bytes;
    WEFT_TRY(WEFT_NEW_ZEROED(*batch, 1));
    (*batch)->wire = (const mpi_wire *)wire;
    WEFT_TRY(WEFT_ALLOCATED((*batch)->requests = weft_array(capacity, sizeof(MPI_Request))));
    WEFT_TRY(WEFT_NEW((*batch)->statuses, capacity));
    return WEFT_NEW((*batch)->senders, capacity);
}

static MPI_Request *next_request(weft_batch *batch, int sender) {
    batch->ended = 0;
    batch->senders[batch->count] = sender;
    batch->requests[batch->count] = MPI_REQUEST_NULL;
    return &batch->requests[batch->count++];
}

static weft_status send_bytes(weft_batch *batch, int peer, const void *data, int64_t bytes) {
    int64_t piece = batch->wire->base.piece_bytes;
    for (int64_t at = 0; at < bytes; at += piece)
        WEFT_TRY(MPI_CHECKED(MPI_Isend, data ? (const char *)data + at : NULL,
                             data ? (int)weft_min(piece, bytes - at) : 0, MPI_BYTE, peer, TAG_DATA,
                             batch->wire->all, next_request(batch, -1)));
    return WEFT_OK;
}

static weft_status receive_bytes(weft_batch *batch, int peer, void *data, int64_t bytes) {
    int64_t piece = batch->wire->base.piece_bytes;
    for (int64_t at = 0; at < bytes; at += piece)
        WEFT_TRY(MPI_CHECKED(MPI_Irecv, (char *)data + at, (int)weft_min(piece, bytes - at),
                             MPI_BYTE, peer, TAG_DATA, batch->wire->all,
                             next_request(batch, peer)));
    return WEFT_OK;
}

static weft_status gather_all(weft_batch *batch, void *all, const int *counts, const int *starts,
                              size_t element_bytes) {
    return MPI_CHECKED(MPI_Iallgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, counts, starts,
                       element_bytes == 4 ? MPI_UINT32_T : MPI_UINT64_T, batch->wire->all,
                       next_request(batch, -1));
}

static void progress(weft_batch *batch) {
    if (!batch->ended && batch->failure == MPI_SUCCESS)
        batch->failure = MPI_Testall(batch->count, batch->requests, &batch->ended, batch->statuses);
}

static weft_status wait_for_batch(weft_batch *batch) {
    int count = batch->count, failure = batch->failure;
    if (!batch->ended && failure == MPI_SUCCESS)
        failure = MPI_Waitall(count, batch->requests, batch->statuses);
    batch->count = batch->ended = 0;
    batch->failure = MPI_SUCCESS;
    WEFT_TRY(check(failure, "waiting for MPI messages"));
    for (int i = 0; i < count; i++) {
        int bytes = 1;
        if (batch->senders[i] >= 0)
            WEFT_TRY(MPI_CHECKED(MPI_Get_count, &batch->statuses[i], MPI_BYTE, &bytes));
        if (bytes == 0)
            return WEFT_FAIL(WEFT_ERR_PEER, "rank %d failed and sent no data", batch->senders[i]);
    }
    return WEFT_OK;
}

/* A synchronous send ends only once it has been received. So when every rank's have ended, which
 * a nonblocking barrier detects, nothing is left to hear: no rank needs a count for each other. */
static weft_status notify(weft_wire *wire, weft_batch *batch, int count, const int *peers,
                          const int64_t *numbers, int *heard, int *heard_from,
                          int64_t *heard_numbers) {
    MPI_Comm comm = comm_of(wire);
    for (int i = 0; i < count; i++)
        WEFT_TRY(MPI_CHECKED(MPI_Issend, &numbers[i], 1, MPI_INT64_T, peers[i], TAG_NOTIFY, comm,
                             next_request(batch, -1)));
    *heard = 0;
    for (bool in_barrier = false;;) {
        int arrived;
        MPI_Status status;
        WEFT_TRY(MPI_CHECKED(MPI_Iprobe, MPI_ANY_SOURCE, TAG_NOTIFY, comm, &arrived, &status));
        if (arrived) {
            heard_from[*heard] = status.MPI_SOURCE;
            WEFT_TRY(MPI_CHECKED(MPI_Recv, &heard_numbers[(*heard)++], 1, MPI_INT64_T,
                                 status.MPI_SOURCE, TAG_NOTIFY, comm, MPI_STATUS_IGNORE));
        }
        progress(batch);
        if (!batch->ended && batch->failure == MPI_SUCCESS)
            continue;
        WEFT_TRY(wait_for_batch(batch));
        if (in_barrier)
            return WEFT_OK;
        WEFT_TRY(MPI_CHECKED(MPI_Ibarrier, comm, next_request(batch, -1)));
        in_barrier = true;
    }
}

static const weft_wire_ops mpi_ops = {
    .close = close_wire,
    .reduce = reduce,
    .allgather = allgather,
    .broadcast = broadcast,
    .notify = notify,
    .create_batch = create_batch,
    .destroy_batch = destroy_batch,
    .send = send_bytes,
    .receive = receive_bytes,
    .gather_all = gather_all,
    .progress = progress,
    .wait = wait_for_batch,
};

static const char *gpu_support(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(OMPI_HAVE_MPI_EXT_CUDA)
    return MPIX_Query_cuda_support() ? "yes" : "no";
#else
    return "unknown";
#endif
}

static weft_status join(MPI_Comm comm, mpi_wire *wire) {
    weft_wire *base = &wire->base;
    WEFT_TRY(MPI_CHECKED(MPI_Comm_dup, comm, &wire->all));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_set_errhandler, wire->all, MPI_ERRORS_RETURN));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_rank, wire->all, &base->rank));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_size, wire->all, &base->ranks));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_split_type, wire->all, MPI_COMM_TYPE_SHARED, base->rank,
                         MPI_INFO_NULL, &wire->host));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_rank, wire->host, &base->host_rank));
    WEFT_TRY(MPI_CHECKED(MPI_Comm_size, wire->host, &base->host_ranks));
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    WEFT_TRY(MPI_CHECKED(MPI_Get_library_version, version, &length));
    snprintf(base->library, sizeof base->library, "%.*s", (int)strcspn(version, ",\n"), version);
    base->gpu_support = gpu_support();
    return WEFT_OK;
}

static weft_status check_communicator(MPI_Comm comm) {
    int initialized, finalized, between_groups;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (!initialized || finalized)
        return WEFT_FAIL(WEFT_ERR_MPI, "MPI is not running: call MPI_Init first");
    if (comm == MPI_COMM_NULL)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    WEFT_TRY(MPI_CHECKED(MPI_Comm_test_inter, comm, &between_groups));
    if (between_groups)
        return WEFT_FAIL(WEFT_ERR_ARGUMENT, "an intercommunicator cannot hold a context");
    return WEFT_OK;
}

weft_status weft_context_create_mpi(MPI_Comm comm, const weft_context_options *options,
                                    weft_context **ctx) {
    if (ctx)
        *ctx = NULL;
    WEFT_TRY(check_communicator(comm));
    mpi_wire *wire = weft_array(1, sizeof *wire);
    int all_have_memory = wire != NULL;
    weft_status status =
        MPI_CHECKED(MPI_Allreduce, MPI_IN_PLACE, &all_have_memory, 1, MPI_INT, MPI_MIN, comm);
    if (status != WEFT_OK || !all_have_memory || !wire) {
        free(wire);
        return status ? status : WEFT_FAIL(WEFT_ERR_MEMORY, "a rank is out of host memory");
    }
    *wire = (mpi_wire){{.ops = &mpi_ops, .piece_bytes = 1 << 30}, MPI_COMM_NULL, MPI_COMM_NULL};
    status = join(comm, wire);
    if (status == WEFT_OK)
        return weft_context_open(&wire->base, options, ctx);
    close_wire(&wire->base);
    return status;
}
