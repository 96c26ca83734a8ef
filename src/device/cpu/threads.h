/* A parallel for loop over OpenMP threads, with a static schedule. */
#ifndef WEFT_DEVICE_CPU_THREADS_H
#define WEFT_DEVICE_CPU_THREADS_H

#include "device/device.h"

typedef void weft_task_fn(const void *argument, int64_t task);

/* The threads for a loop over about so many rows or entries. Starting OpenMP's team can take 10 ms,
 * while a new thread spins on the core of its parent. So this is 1 until the calling thread's loops
 * add up to about that time, and a small system is read and solved without it. */
int weft_threads_for(const weft_device *device, int64_t items);

/* From now on the calling thread's loops get all of the device's threads. */
void weft_use_all_threads(void);

/* Runs tasks 0 to count - 1. They should be of equal cost, some tens of microseconds each. */
void weft_cpu_run(const weft_stream *stream, int64_t count, weft_task_fn *run,
                  const void *argument);

/* The same for tasks that may be far longer, and so get all threads at once. */
void weft_cpu_run_long(const weft_stream *stream, int64_t count, weft_task_fn *run,
                       const void *argument);

#endif
