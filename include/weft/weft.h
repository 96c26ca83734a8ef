/* Weft's whole API, but for the calls that name MPI types: those are in weft_mpi.h. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include "weft/base.h"
#include "weft/collective.h"
#include "weft/context.h"
#include "weft/diffusion.h"
#include "weft/exchange.h"
#include "weft/gemm.h"
#include "weft/graph.h"
#include "weft/graph_fields.h"
#include "weft/graph_vectors.h"
#include "weft/grid.h"
#include "weft/halo.h"
#include "weft/io.h"
#include "weft/matrix.h"
#include "weft/partition.h"
#include "weft/solve.h"
#include "weft/spmm.h"
#include "weft/stencil.h"
#include "weft/view.h"

#endif
