/* The loops of the multigrid cycle, for vectors in f32. */
#define WEFT_LOOP_SET amg_f32
#define LOOPS weft_amg_f32_loops
typedef float real;

#include "solve/amg/cycle_loops.h"
