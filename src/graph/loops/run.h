/* Running a loop's body. */
#ifndef WEFT_GRAPH_LOOPS_RUN_H
#define WEFT_GRAPH_LOOPS_RUN_H

#include "graph/loops/loop.h"
#include "graph/nodes.h"

/* A loop is a driven node, unless it can be part of a CUDA graph. It is then a kernel, whose
 * argument is the address of the loop. */
weft_drive_fn weft_drive_loop;
weft_kernel_fn weft_queue_loop;

#endif
