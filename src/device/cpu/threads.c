/* The parallel for loop of CPU kernels. */
#include "device/cpu/threads.h"

#include "core/numbers.h"

#include <omp.h>

enum {
    SERIAL_ITEMS = 1 << 20, /* at about 10 ns each */
    TASK_ITEMS = 4096
};

/* OpenMP keeps a team for each thread that starts one. */
static _Thread_local int64_t serial_items_left = SERIAL_ITEMS;

int weft_threads_for(const weft_device *device, int64_t items) {
    serial_items_left = weft_max(0, serial_items_left - items);
    return serial_items_left > 0 ? 1 : device->threads;
}

void weft_use_all_threads(void) {
    serial_items_left = 0;
}

static void run_range(const weft_stream *stream, int64_t first, int64_t end, weft_task_fn *run,
                      const void *argument) {
    for (int64_t task = first; task < end; task++) {
        run(argument, task);
        if (first == 0 && stream->poll) /* the first range is the calling thread's */
            stream->poll(stream->poll_argument);
    }
}

/* Fixed ranges, so that a thread finds its part of a small problem in its own cache again. */
void weft_cpu_run(const weft_stream *stream, int64_t count, weft_task_fn *run,
                  const void *argument) {
    if (count <= 1 || weft_threads_for(stream->device, count * TASK_ITEMS) == 1) {
        run_range(stream, 0, count, run, argument);
        return;
    }
#pragma omp parallel num_threads(stream->device->threads)
    {
        int64_t thread = omp_get_thread_num(), team = weft_min(omp_get_num_threads(), count);
        if (thread < team)
            run_range(stream, weft_share_start(count, team, thread),
                      weft_share_start(count, team, thread + 1), run, argument);
    }
}

void weft_cpu_run_long(const weft_stream *stream, int64_t count, weft_task_fn *run,
                       const void *argument) {
    if (count > 1)
        weft_use_all_threads();
    weft_cpu_run(stream, count, run, argument);
}
