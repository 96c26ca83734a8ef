/* Noticing that ranks of separate contexts have all been left on GPU 0.
 *
 * They share no communicator, so each takes a shared lock on one byte of /dev/null, at an offset
 * made from its job, the GPU and its place on the host. The kernel shows such locks to the others,
 * nothing is written, and they end with the process. Where locks do not work, nothing is noticed.
 */
#include "comm/setup/gpu_claim.h"

#include "core/random.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

int weft_launcher_host_ranks(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                        "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
                                        "SLURM_STEP_TASKS_PER_NODE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value)
            return (int)(strtoul(value, NULL, 10) % INT32_MAX);
    }
    return 1;
}

/* A launcher that names no job is the parent of its ranks. */
static uint64_t job_identity(void) {
    const char *name = getenv("PMIX_NAMESPACE");
    name = name ? name : getenv("PALS_APID");
    uint64_t hash = weft_hash_pair(getuid(), name ? 0 : (uint64_t)getppid());
    for (; name && *name; name++)
        hash = weft_hash_pair(hash, (uint64_t)*name);
    return hash;
}

static bool is_locked(int file, int64_t first, int64_t count) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = first, .l_len = count};
    return count > 0 && fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Returns the descriptor that holds the lock, or -1. */
static int lock_place(int64_t offset) {
    struct flock lock = {.l_type = F_RDLCK, .l_start = offset, .l_len = 1};
    int file = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (file >= 0)
        fcntl(file, F_OFD_SETLK, &lock);
    return file;
}

static void hold(int file) {
    static _Atomic int held = -1;
    int before = atomic_exchange(&held, file);
    if (before >= 0)
        close(before);
}

weft_status weft_claim_gpu(const weft_gpu_list *list, int gpu, int place, int processes) {
    if (gpu != 0 || processes < 2 || processes > list->count || place >= processes) {
        hold(-1);
        return WEFT_OK;
    }
    int64_t first = (int64_t)(weft_hash_pair(job_identity(), (uint64_t)list->identities[0]) >> 2);
    int file = lock_place(first + place);
    bool is_shared =
        is_locked(file, first, place) || is_locked(file, first + place + 1, processes - place - 1);
    hold(file);
    if (!is_shared)
        return WEFT_OK;
    hold(-1);
    return WEFT_FAIL(
        WEFT_ERR_ARGUMENT,
        "ranks of separate contexts would share GPU 0, which CUDA makes current by "
        "default, though the host has a GPU for each. Call cudaSetDevice with each "
        "rank's own before any other use of CUDA, or choose by the option `gpu`, --gpu "
        "or device=\"cuda:N\"");
}
