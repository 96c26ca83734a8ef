/* Noticing that ranks of separate contexts have all been left on GPU 0. */
#ifndef WEFT_COMM_SETUP_GPU_CLAIM_H
#define WEFT_COMM_SETUP_GPU_CLAIM_H

#include "device/device.h"

/* The processes that the launcher has started on this host, or else 1. */
int weft_launcher_host_ranks(void);

/* Not collective. Says that the process at `place` of its host's `processes` now uses `gpu`, which
 * is WEFT_AUTO if an option chose it. Fails if that is GPU 0, another of them has claimed it, and
 * there are enough GPUs for all. A claim lasts until the process makes another or ends. */
weft_status weft_claim_gpu(const weft_gpu_list *list, int gpu, int place, int processes);

#endif
