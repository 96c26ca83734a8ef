/* The loops of the multigrid cycle, for vectors in f64. */
#define WEFT_LOOP_SET amg_f64
#define LOOPS weft_amg_f64_loops
typedef double real;

#include "solve/amg/cycle_loops.h"
