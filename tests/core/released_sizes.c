/* Compile-time ABI checks: a public struct that begins with `size` may only grow past each size at
 * which it was released. A member that went into the tail padding would take its value from an
 * older caller's uninitialised bytes.
 *
 * Each release has a line for each such struct that is new or has grown, with its size on 64-bit
 * Linux. */
#include "weft/weft.h"

#include <stddef.h>
#include <stdint.h>

#if SIZE_MAX == UINT64_MAX

/* The release had no tail padding, so any member after `last` lies past its size. */
#define ENDED_FLUSH(type, size, last)                                                              \
    _Static_assert(offsetof(type, last) + sizeof(__typeof__(((type *)0)->last)) == (size),         \
                   "a released member of " #type " has moved")

/* The release had tail padding, and the struct has not grown since. There is a zero for each member
 * after `size`, so a new member is an error here: change the line to GREW_PAST_PADDING. */
#pragma GCC diagnostic error "-Wmissing-field-initializers"
#define ENDS_IN_PADDING(type, size, ...)                                                           \
    __attribute__((unused)) static const type type##_of_##size = {size, __VA_ARGS__};              \
    _Static_assert(sizeof(type) == (size), #type " has grown: use GREW_PAST_PADDING")

/* The release had tail padding, and `first_new` is the first member that was added afterwards. */
#define GREW_PAST_PADDING(type, size, first_new)                                                   \
    _Static_assert(offsetof(type, first_new) >= (size), #first_new                                 \
                   " lies in the tail padding of a released " #type ": give it 8 bytes")

/* Release 0.1.0. */
ENDED_FLUSH(weft_call, 48, is_trial);
ENDED_FLUSH(weft_context_info, 88, mpi_gpu_support);
ENDED_FLUSH(weft_context_options, 40, progress_user);
ENDED_FLUSH(weft_csr, 64, base);
ENDED_FLUSH(weft_decomposition, 96, nproma);
ENDED_FLUSH(weft_dense, 40, values);
ENDED_FLUSH(weft_exchange_info, 64, description);
ENDED_FLUSH(weft_exchange_options, 24, chunk_bytes);
ENDED_FLUSH(weft_field, 32, values);
ENDED_FLUSH(weft_gemm_info, 120, description);
ENDED_FLUSH(weft_gemm_problem, 112, stride_c);
ENDED_FLUSH(weft_ghosts, 56, whole_dims);
ENDED_FLUSH(weft_graph_info, 64, description);
ENDED_FLUSH(weft_graph_options, 32, serial);
ENDED_FLUSH(weft_grid_info, 136, global_indices);
ENDED_FLUSH(weft_grid_options, 32, rbf_scale);
ENDED_FLUSH(weft_halo, 64, width);
ENDED_FLUSH(weft_index_list, 48, whole_dims);
ENDED_FLUSH(weft_matrix_info, 120, description);
ENDED_FLUSH(weft_matrix_options, 40, reproducible);
ENDED_FLUSH(weft_matrix_timing, 40, hidden);
ENDED_FLUSH(weft_node_info, 72, slack);
ENDED_FLUSH(weft_solve_options, 56, monitor_user);
ENDED_FLUSH(weft_solve_result, 56, row);
ENDED_FLUSH(weft_solver_info, 48, why);
ENDED_FLUSH(weft_solver_options, 48, precondition_user);
ENDED_FLUSH(weft_stencil_info, 176, description);
ENDED_FLUSH(weft_stencil_input, 88, weights);
ENDED_FLUSH(weft_stencil_options, 72, register_cap);
ENDED_FLUSH(weft_stencil_trial, 32, seconds);
ENDED_FLUSH(weft_table, 48, slot_stride);
ENDED_FLUSH(weft_transfer_info, 32, transport);
ENDED_FLUSH(weft_transfer_options, 32, buffer_bytes);
ENDED_FLUSH(weft_view, 152, dims);

ENDS_IN_PADDING(weft_gemm_options, 56, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_linear_operator, 56, 0, 0, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_node, 64, 0, 0, 0, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_triplets, 72, 0, 0, 0, 0, 0, 0, 0, 0, 0);

/* Release 0.2.0. */
ENDED_FLUSH(weft_call, 96, extent);
ENDED_FLUSH(weft_diffusion_fields, 104, dwdy);
ENDED_FLUSH(weft_diffusion_info, 120, mixed);
ENDED_FLUSH(weft_diffusion_namelist, 184, damp_height);
ENDED_FLUSH(weft_diffusion_options, 40, nproma);
ENDED_FLUSH(weft_factor, 32, over);
ENDED_FLUSH(weft_field, 40, slots);
ENDED_FLUSH(weft_graph_options, 40, check);
ENDED_FLUSH(weft_level_info, 48, ranks);
ENDED_FLUSH(weft_row_partition_options, 16, always);
ENDED_FLUSH(weft_solve_result, 64, scaled_residual);
ENDED_FLUSH(weft_solver_options, 104, null_space_count);
ENDED_FLUSH(weft_spmm_info, 80, description);
ENDED_FLUSH(weft_stencil_options, 88, last_row);
ENDED_FLUSH(weft_table, 96, block_stride);
ENDED_FLUSH(weft_terrain, 56, zd_intcoef);

ENDS_IN_PADDING(weft_gemm_info, 184, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, {0}, {0},
                {0});
ENDS_IN_PADDING(weft_grid_options, 40, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_matrix_info, 136, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_matrix_options, 56, 0, 0, 0, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_row_partition_info, 80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_solver_info, 80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
ENDS_IN_PADDING(weft_stencil_info, 200, 0, 0, {0}, 0, {0}, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                0, 0, 0, 0);

#endif
