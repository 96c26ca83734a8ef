/* Committed plans for the two usual halos. Both calls are collective, and `options` may be null. */
#ifndef WEFT_HALO_H
#define WEFT_HALO_H

#include "weft/exchange.h"

/* A block for each rank, on a grid of ranks that is numbered as MPI_Cart_create numbers it: the
 * last dimension runs fastest, whatever the order of the fields. Blocks may differ in size. */
typedef struct weft_halo {
    size_t size;
    int dims;         /* 1, 2 or 3 */
    int ranks[3];     /* along each; their product is the context's ranks */
    int periodic[3];  /* where 0, the ghosts beyond the domain are left alone */
    int corners;      /* not 0: fill the edges and corners too, and not only the faces */
    int64_t width[3]; /* of the ghosts on either side; it may exceed a neighbour's block */
} weft_halo;

#define WEFT_HALO_INIT                                                                             \
    {                                                                                              \
        sizeof(weft_halo), 0, {1, 1, 1}, {0, 0, 0}, 0, {                                           \
            1, 1, 1                                                                                \
        }                                                                                          \
    }

/* Each field views a block with its ghosts. Its first halo->dims dimensions are the block's, and
 * any further ones, such as levels or components, travel whole. */
WEFT_API weft_status weft_exchange_create_halo(weft_context *ctx, const weft_halo *halo,
                                               const weft_view *fields, int field_count,
                                               const weft_exchange_options *options,
                                               weft_exchange **plan);

/* Points that each have one owner, and copies of them. The lists are in host memory. */
typedef struct weft_ghosts {
    size_t size;
    int64_t owned, ghosts; /* how many this rank has */
    /* The global index of each owned point. If null, the ranks own ranges in rank order. */
    const void *owned_indices;
    const void *ghost_indices; /* global; in any order, and repeats or own points are fine */
    weft_type index_type;      /* WEFT_I32 or WEFT_I64 */
    int base;                  /* 0 or 1 */
    uint64_t whole_dims;       /* of the fields, as in weft_index_list */
} weft_ghosts;

#define WEFT_GHOSTS_INIT                                                                           \
    { sizeof(weft_ghosts), 0, 0, NULL, NULL, WEFT_I32, 0, 0 }

/* The owned points come first in each field, and the ghosts follow in the order of their list.
 * With `ghost_fields`, one for each field, the ghosts are the first points of those instead. */
WEFT_API weft_status weft_exchange_create_ghosts(weft_context *ctx, const weft_ghosts *ghosts,
                                                 const weft_view *fields,
                                                 const weft_view *ghost_fields, int field_count,
                                                 const weft_exchange_options *options,
                                                 weft_exchange **plan);
#endif
