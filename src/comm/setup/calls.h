/* The collective calls of the API, so that ranks in different ones can tell, and say which. */
#ifndef WEFT_COMM_SETUP_CALLS_H
#define WEFT_COMM_SETUP_CALLS_H

#define WEFT_COLLECTIVE_CALLS(X)                                                                   \
    X(WITHIN, "the middle of another call")                                                        \
    X(REQUIRE_SAME, "weft_context_require_same")                                                   \
    X(EXCHANGE_CREATE, "weft_exchange_create")                                                     \
    X(EXCHANGE_COMMIT, "weft_exchange_commit")                                                     \
    X(HALO, "weft_exchange_create_halo")                                                           \
    X(GHOSTS, "weft_exchange_create_ghosts")                                                       \
    X(ALLREDUCE, "weft_exchange_create_allreduce")                                                 \
    X(BROADCAST, "weft_exchange_create_broadcast")                                                 \
    X(ALLGATHER, "weft_exchange_create_allgather")                                                 \
    X(ALLTOALL, "weft_exchange_create_alltoall")                                                   \
    X(GRAPH_ALLREDUCE, "weft_graph_add_allreduce")                                                 \
    X(GRAPH_BUILD, "weft_graph_build")                                                             \
    X(GRAPH_RUN, "weft_graph_run")                                                                 \
    X(GRAPH_RUN_UNTIL, "weft_graph_run_until")                                                     \
    X(GRAPH_TUNE, "weft_graph_tune")                                                               \
    X(TRACE_START, "weft_trace_start")                                                             \
    X(TRACE_WRITE, "weft_trace_write")                                                             \
    X(MATRIX_CREATE, "weft_matrix_from_csr or _from_triplets")                                     \
    X(MATRIX_SET_VALUES, "weft_matrix_set_values")                                                 \
    X(MATRIX_TRANSPOSE, "weft_matrix_transpose")                                                   \
    X(MATRIX_TIME, "weft_matrix_time")                                                             \
    X(SPMM_CREATE, "weft_spmm_create")                                                             \
    X(PARTITION_CREATE, "weft_row_partition_create")                                               \
    X(PARTITION_FORWARD, "weft_row_partition_forward")                                             \
    X(PARTITION_BACKWARD, "weft_row_partition_backward")                                           \
    X(PARTITION_MATRIX, "weft_matrix_from_partition")                                              \
    X(SOLVER_CREATE, "weft_solver_create")                                                         \
    X(SOLVER_UPDATE, "weft_solver_update")                                                         \
    X(PRECONDITION, "weft_solver_precondition")                                                    \
    X(SOLVE, "weft_solve")                                                                         \
    X(SOLVE_SEVERAL, "weft_solve_several")                                                         \
    X(CSR_LOAD, "weft_csr_load")                                                                   \
    X(CSR_ALIGN, "weft_csr_align")                                                                 \
    X(CSR_WRITE, "weft_csr_write")                                                                 \
    X(RHS_FIND, "weft_rhs_find")                                                                   \
    X(VECTOR_READ, "weft_vector_read")                                                             \
    X(VECTOR_WRITE, "weft_vector_write")                                                           \
    X(VECTORS_READ, "weft_vectors_read")                                                           \
    X(VECTORS_WRITE, "weft_vectors_write")                                                         \
    X(GRID_LOAD, "weft_grid_load")                                                                 \
    X(GRID_CREATE, "weft_grid_create")                                                             \
    X(GRID_SET_TABLE, "weft_grid_set_table")                                                       \
    X(BOUNDARY_ROWS, "weft_grid_get_boundary_rows")                                                \
    X(FIELD_READ, "weft_field_read")                                                               \
    X(FIELDS_WRITE, "weft_fields_write")                                                           \
    X(SETTING_READ, "the reading of a file's variable or attribute")                               \
    X(DIFFUSION_CREATE, "weft_diffusion_create")                                                   \
    X(STENCIL_CREATE, "weft_stencil_create")                                                       \
    X(STENCIL_OPERATOR, "weft_stencil_from_operator")                                              \
    X(STENCIL_COMPOSE, "weft_stencil_compose")                                                     \
    X(STENCIL_PLAN, "weft_stencil_plan_create")                                                    \
    X(STENCIL_TUNE, "weft_stencil_tune")                                                           \
    X(STENCIL_TIME, "weft_stencil_time")

#define WEFT_NAME_CALL(name, text) WEFT_CALL_##name,
typedef enum weft_collective_call {
    WEFT_COLLECTIVE_CALLS(WEFT_NAME_CALL)
} weft_collective_call;

#endif
