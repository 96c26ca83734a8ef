"""The C API. Written by bindings/generate from include/weft; do not edit."""
# fmt: off
# ruff: noqa: E501

import ctypes as c

from ._library import Struct, declare

WEFT_OK = 0
WEFT_ERR_ARGUMENT = 1
WEFT_ERR_MEMORY = 2
WEFT_ERR_LIMIT = 3
WEFT_ERR_FILE = 4
WEFT_ERR_FORMAT = 5
WEFT_ERR_NO_DEVICE = 6
WEFT_ERR_DEVICE = 7
WEFT_ERR_MPI = 8
WEFT_ERR_PEER = 9
WEFT_ERR_TIMEOUT = 10
WEFT_ERR_CALLBACK = 11
WEFT_ERR_NOT_CONVERGED = 12
WEFT_F64 = 0
WEFT_F32 = 1
WEFT_I32 = 2
WEFT_I64 = 3
WEFT_BYTES = 4
WEFT_F16 = 5
WEFT_BF16 = 6
WEFT_C128 = 7
WEFT_C64 = 8
WEFT_SUM = 0
WEFT_MIN = 1
WEFT_MAX = 2
WEFT_DEVICE_AUTO = 0
WEFT_DEVICE_CPU = 1
WEFT_DEVICE_CUDA = 2
WEFT_TRANSPORT_AUTO = 0
WEFT_TRANSPORT_STAGED = 1
WEFT_TRANSPORT_DEVICE = 2
WEFT_TRANSPORT_IPC = 3
WEFT_TRANSPORT_HOST = 4
WEFT_TRANSPORT_LOCAL = 5
WEFT_METHOD_AUTO = 0
WEFT_METHOD_DIRECT = 1
WEFT_METHOD_PACK = 2
WEFT_METHOD_DATATYPE = 3
WEFT_SCHEDULE_AUTO = 0
WEFT_SCHEDULE_TILES = 1
WEFT_SCHEDULE_QUEUE = 2
WEFT_SCHEDULE_SPLITK = 3
WEFT_SCHEDULE_STREAMK = 4
WEFT_REDUCTION_AUTO = 0
WEFT_REDUCTION_LAST_ARRIVER = 1
WEFT_REDUCTION_SECOND_KERNEL = 2
WEFT_REDUCTION_BARRIER = 3
WEFT_REDUCTION_ATOMIC = 4
WEFT_TILES_SWIZZLED = 0
WEFT_TILES_ROW_MAJOR = 1
WEFT_TILES_MORTON = 2
WEFT_AT_MOST = 0
WEFT_AT_LEAST = 1
WEFT_NORM_2 = 0
WEFT_NORM_1 = 1
WEFT_NORM_MAX = 2
WEFT_VERTICES = 0
WEFT_EDGES = 1
WEFT_CELLS = 2
WEFT_E2C2V = 0
WEFT_V2E = 1
WEFT_E2C = 2
WEFT_C2E = 3
WEFT_C2V = 4
WEFT_PRIMAL_NORMAL_VERT_V1 = 5
WEFT_PRIMAL_NORMAL_VERT_V2 = 6
WEFT_INV_VERT_VERT_LENGTH = 7
WEFT_INV_PRIMAL_EDGE_LENGTH = 8
WEFT_RBF_COEFF_1 = 9
WEFT_RBF_COEFF_2 = 10
WEFT_EDGE_LENGTH = 11
WEFT_DUAL_EDGE_LENGTH = 12
WEFT_CELL_AREA = 13
WEFT_DUAL_AREA = 14
WEFT_ORIENTATION_OF_NORMAL = 15
WEFT_EDGE_ORIENTATION = 16
WEFT_EDGE_SYSTEM_ORIENTATION = 17
WEFT_VERTEX_COORDINATES = 18
WEFT_EDGE_COORDINATES = 19
WEFT_CELL_COORDINATES = 20
WEFT_REFIN_V_CTRL = 21
WEFT_REFIN_E_CTRL = 22
WEFT_REFIN_C_CTRL = 23
WEFT_C2E2C = 24
WEFT_INV_DUAL_EDGE_LENGTH = 25
WEFT_AREA_EDGE = 26
WEFT_DUAL_NORMAL_VERT_V1 = 27
WEFT_DUAL_NORMAL_VERT_V2 = 28
WEFT_GEOFAC_DIV = 29
WEFT_GEOFAC_N2S = 30
WEFT_GEOFAC_GRG_X = 31
WEFT_GEOFAC_GRG_Y = 32
WEFT_E_BLN_C_S = 33
WEFT_NUDGECOEFF_E = 34
WEFT_GEOMETRY_UNKNOWN = 0
WEFT_SPHERE = 1
WEFT_TORUS = 2
WEFT_RBF_GAUSSIAN = 0
WEFT_RBF_INVERSE_MULTIQUADRIC = 1
WEFT_MODE_AUTO = 0
WEFT_MODE_OVERLAP = 1
WEFT_MODE_ONESHOT = 2
WEFT_MODE_ALLGATHER = 3
WEFT_MODE_ALLGATHER_OVERLAP = 4
WEFT_FORMAT_AUTO = 0
WEFT_FORMAT_SLICED = 1
WEFT_FORMAT_BALANCED = 2
WEFT_FORMAT_PANELS = 3
WEFT_SOLVER_AUTO = 0
WEFT_SOLVER_CG = 1
WEFT_SOLVER_PIPECG = 2
WEFT_SOLVER_BICGSTAB = 3
WEFT_SOLVER_GMRES = 4
WEFT_SOLVER_MINRES = 5
WEFT_SOLVER_FGMRES = 6
WEFT_PRECOND_AUTO = 0
WEFT_PRECOND_NONE = 1
WEFT_PRECOND_JACOBI = 2
WEFT_PRECOND_BLOCK_JACOBI = 3
WEFT_PRECOND_CHEBYSHEV = 4
WEFT_PRECOND_ILU = 5
WEFT_PRECOND_CALLBACK = 6
WEFT_PRECOND_AMG = 7
WEFT_PRECOND_DIRECT = 8
WEFT_PRECOND_SCHUR = 9
WEFT_REASON_CONVERGED = 0
WEFT_REASON_MAX_ITERATIONS = 1
WEFT_REASON_STAGNATION = 2
WEFT_REASON_BREAKDOWN = 3
WEFT_REASON_INDEFINITE = 4
WEFT_REASON_ZERO_DIAGONAL = 5
WEFT_REASON_NAN = 6
WEFT_REASON_STOPPED = 7
WEFT_REASON_INCONSISTENT = 8
WEFT_REASON_SINGULAR = 9
WEFT_NABLA4 = 0
WEFT_INTERPOLATION = 1
WEFT_NABLA4_THEN_INTERPOLATION = 2
WEFT_INTERPOLATION_THEN_NABLA4 = 3
WEFT_DIVERGENCE = 4
WEFT_CURL = 5
WEFT_NORMAL_GRADIENT = 6
WEFT_TANGENTIAL_GRADIENT = 7
WEFT_CELL_LAPLACIAN = 8
WEFT_POINTS_CONTIGUOUS = 0
WEFT_LEVELS_CONTIGUOUS = 1
WEFT_BLOCKED = 2
WEFT_MEMORY_AUTO = 0
WEFT_MEMORY_HOST = 1
WEFT_MEMORY_DEVICE = 2
WEFT_ORDER_C = 0
WEFT_ORDER_FORTRAN = 1
WEFT_AUTO = -1
WEFT_NO_RANK = -1
WEFT_NO_TIMEOUT = -1.0
WEFT_CAPTURABLE = 1
WEFT_ONE_THREAD = 2
WEFT_NO_DIAGONALS = 4
WEFT_EVERYWHERE = -1
WEFT_POINT_SETS = 3
WEFT_EQUAL_WORK = -2
WEFT_MOST_FIELDS = 8
WEFT_MOST_DIMS = 6


class weft_context_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("device", c.c_int),
        ("gpu", c.c_int),
        ("threads", c.c_int),
        ("progress", c.c_void_p),
        ("progress_user", c.c_void_p),
    ]
    defaults = {'size': 40, 'gpu': -1, 'threads': -1}


class weft_context_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("device", c.c_int),
        ("rank", c.c_int),
        ("ranks", c.c_int),
        ("host_ranks", c.c_int),
        ("threads", c.c_int),
        ("gpu", c.c_int),
        ("gpus", c.c_int),
        ("cache_bytes", c.c_int64),
        ("device_name", c.c_char_p),
        ("vector_instructions", c.c_char_p),
        ("no_gpu_reason", c.c_char_p),
        ("mpi_library", c.c_char_p),
        ("mpi_gpu_support", c.c_char_p),
    ]
    defaults = {'size': 88}


class weft_diffusion_namelist(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("hdiff_order", c.c_int),
        ("itype_vn_diffu", c.c_int),
        ("itype_t_diffu", c.c_int),
        ("lhdiff_vn", c.c_int),
        ("lsmag_3d", c.c_int),
        ("lhdiff_smag_w", c.c_int),
        ("lhdiff_w", c.c_int),
        ("lhdiff_temp", c.c_int),
        ("l_zdiffu_t", c.c_int),
        ("itype_sher", c.c_int),
        ("loutshs", c.c_int),
        ("limited_area", c.c_int),
        ("ndyn_substeps", c.c_int),
        ("nudge_zone_width", c.c_int),
        ("hdiff_efdt_ratio", c.c_double),
        ("hdiff_w_efdt_ratio", c.c_double),
        ("hdiff_smag_fac", c.c_double * 4),
        ("hdiff_smag_z", c.c_double * 4),
        ("denom_diffu_v", c.c_double),
        ("nudge_max_coeff", c.c_double),
        ("nudge_efold_width", c.c_double),
        ("a_hshr", c.c_double),
        ("damp_height", c.c_double),
    ]
    defaults = {'size': 184, 'hdiff_order': 5, 'itype_vn_diffu': 1, 'itype_t_diffu': 2, 'lhdiff_vn': 1, 'lhdiff_w': 1, 'lhdiff_temp': 1, 'l_zdiffu_t': -1, 'itype_sher': 2, 'limited_area': -1, 'ndyn_substeps': 5, 'nudge_zone_width': 10, 'hdiff_efdt_ratio': 24, 'hdiff_w_efdt_ratio': 15, 'hdiff_smag_fac': (0.025, 0.07137250670656087, 0, 1), 'hdiff_smag_z': (32500, 60686.25335328044, 50000, 90000), 'denom_diffu_v': 150, 'nudge_max_coeff': 0.075, 'nudge_efold_width': 2, 'damp_height': 45000}


class weft_terrain(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("vct_a", c.c_void_p),
        ("theta_ref_mc", c.c_void_p),
        ("wgtfac_c", c.c_void_p),
        ("zd_diffcoef", c.c_void_p),
        ("zd_vertoffset", c.c_void_p),
        ("zd_intcoef", c.c_void_p),
    ]
    defaults = {'size': 56}


class weft_diffusion_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("levels", c.c_int),
        ("mixed", c.c_int),
        ("exchange", c.c_int),
        ("layout", c.c_int),
        ("transport", c.c_int),
        ("nproma", c.c_int64),
    ]
    defaults = {'size': 40, 'exchange': 1}


class weft_diffusion_fields(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("vn", c.c_void_p),
        ("w", c.c_void_p),
        ("theta_v", c.c_void_p),
        ("exner", c.c_void_p),
        ("vn_out", c.c_void_p),
        ("w_out", c.c_void_p),
        ("theta_v_out", c.c_void_p),
        ("exner_out", c.c_void_p),
        ("div_ic", c.c_void_p),
        ("hdef_ic", c.c_void_p),
        ("dwdx", c.c_void_p),
        ("dwdy", c.c_void_p),
    ]
    defaults = {'size': 104}


class weft_diffusion_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("edge_elements", c.c_int64),
        ("cell_elements", c.c_int64),
        ("half_level_elements", c.c_int64),
        ("steep_points", c.c_int64),
        ("least_bytes", c.c_int64),
        ("sent_bytes", c.c_int64),
        ("received_bytes", c.c_int64),
        ("held_bytes", c.c_int64),
        ("temporary_bytes", c.c_int64),
        ("description", c.c_char_p),
        ("has_divergence", c.c_int),
        ("has_gradient", c.c_int),
        ("nproma", c.c_int64),
        ("layout", c.c_int),
        ("levels", c.c_int),
        ("mixed", c.c_int64),
    ]
    defaults = {'size': 120}


class weft_exchange_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("transport", c.c_int),
        ("reversible", c.c_int),
        ("chunk_bytes", c.c_int64),
    ]
    defaults = {'size': 24, 'chunk_bytes': -1}


class weft_transfer_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("method", c.c_int),
        ("transport", c.c_int),
        ("buffer", c.c_void_p),
        ("buffer_bytes", c.c_int64),
    ]
    defaults = {'size': 32}


class weft_transfer_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("bytes", c.c_int64),
        ("contiguous", c.c_int),
        ("peer", c.c_int),
        ("method", c.c_int),
        ("transport", c.c_int),
    ]
    defaults = {'size': 32, 'peer': -1}


class weft_exchange_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("transfers", c.c_int64),
        ("sent_bytes", c.c_int64),
        ("received_bytes", c.c_int64),
        ("sent_messages", c.c_int64),
        ("buffer_bytes", c.c_int64),
        ("table_bytes", c.c_int64),
        ("description", c.c_char_p),
    ]
    defaults = {'size': 64}


class weft_gemm_problem(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("m", c.c_int64),
        ("n", c.c_int64),
        ("k", c.c_int64),
        ("type", c.c_int),
        ("c_in_f32", c.c_int),
        ("order", c.c_int),
        ("transpose_a", c.c_int),
        ("transpose_b", c.c_int),
        ("unaligned", c.c_int),
        ("lda", c.c_int64),
        ("ldb", c.c_int64),
        ("ldc", c.c_int64),
        ("batch", c.c_int64),
        ("stride_a", c.c_int64),
        ("stride_b", c.c_int64),
        ("stride_c", c.c_int64),
    ]
    defaults = {'size': 112, 'lda': -1, 'ldb': -1, 'ldc': -1, 'batch': 1, 'stride_a': -1, 'stride_b': -1, 'stride_c': -1}


class weft_gemm_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("schedule", c.c_int),
        ("reduction", c.c_int),
        ("tile_order", c.c_int),
        ("workers", c.c_int),
        ("tile_m", c.c_int),
        ("tile_n", c.c_int),
        ("tile_k", c.c_int),
        ("splits", c.c_int),
        ("claim", c.c_int),
        ("cluster", c.c_int),
        ("portable", c.c_int),
    ]
    defaults = {'size': 56, 'workers': -1, 'tile_m': -1, 'tile_n': -1, 'tile_k': -1, 'splits': -1, 'claim': -1, 'cluster': -1}


class weft_gemm_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("schedule", c.c_int),
        ("reduction", c.c_int),
        ("tile_m", c.c_int),
        ("tile_n", c.c_int),
        ("tile_k", c.c_int),
        ("workers", c.c_int),
        ("busy_workers", c.c_int),
        ("cluster", c.c_int),
        ("most_pieces", c.c_int),
        ("tiles", c.c_int64),
        ("split_tiles", c.c_int64),
        ("waves", c.c_double),
        ("utilization", c.c_double),
        ("padding", c.c_double),
        ("workspace_bytes", c.c_int64),
        ("repacked_bytes", c.c_int64),
        ("kernel", c.c_char_p),
        ("description", c.c_char_p),
        ("elements", c.c_int64 * 3),
        ("leading", c.c_int64 * 3),
        ("types", c.c_int * 3),
    ]
    defaults = {'size': 184}


class weft_call(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("user", c.c_void_p),
        ("stream", c.c_void_p),
        ("reads", c.c_void_p),
        ("writes", c.c_void_p),
        ("threads", c.c_int),
        ("is_trial", c.c_int),
        ("offset", c.c_int64 * 3),
        ("extent", c.c_int64 * 3),
    ]
    defaults = {'size': 96}


class weft_node(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("name", c.c_char_p),
        ("run", c.c_void_p),
        ("user", c.c_void_p),
        ("reads", c.c_void_p),
        ("writes", c.c_void_p),
        ("read_count", c.c_int),
        ("write_count", c.c_int),
        ("flags", c.c_int),
    ]
    defaults = {'size': 64}


class weft_graph_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("streams", c.c_int),
        ("infer", c.c_int),
        ("capture", c.c_int),
        ("priorities", c.c_int),
        ("recorded_order", c.c_int),
        ("serial", c.c_int),
        ("check", c.c_int64),
    ]
    defaults = {'size': 40, 'streams': -1, 'infer': 1, 'capture': 1, 'priorities': 1}


class weft_graph_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("nodes", c.c_int),
        ("streams", c.c_int),
        ("edges", c.c_int64),
        ("waits", c.c_int64),
        ("critical_path", c.c_double),
        ("makespan", c.c_double),
        ("stretches", c.c_int),
        ("captured", c.c_int),
        ("description", c.c_char_p),
    ]
    defaults = {'size': 64}


class weft_node_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("name", c.c_char_p),
        ("stream", c.c_int),
        ("position", c.c_int),
        ("critical", c.c_int),
        ("urgent", c.c_int),
        ("cost", c.c_double),
        ("start", c.c_double),
        ("earliest", c.c_double),
        ("latest", c.c_double),
        ("slack", c.c_double),
    ]
    defaults = {'size': 72}


class weft_factor(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("value", c.c_double),
        ("times", c.c_void_p),
        ("over", c.c_void_p),
    ]
    defaults = {'size': 32, 'value': 1}


class weft_table(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("entries", c.c_void_p),
        ("blocks", c.c_void_p),
        ("type", c.c_int),
        ("point_stride", c.c_int64),
        ("slot_stride", c.c_int64),
        ("points", c.c_int64),
        ("slots", c.c_int),
        ("from_zero", c.c_int),
        ("levels", c.c_int64),
        ("level_stride", c.c_int64),
        ("nproma", c.c_int64),
        ("block_stride", c.c_int64),
    ]
    defaults = {'size': 96}


class weft_decomposition(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("points", c.c_int64 * 3),
        ("owned", c.c_void_p * 3),
        ("global_indices", c.c_void_p * 3),
        ("base", c.c_int),
        ("nproma", c.c_int64),
    ]
    defaults = {'size': 96}


class weft_grid_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("geometry", c.c_int),
        ("is_lattice", c.c_int),
        ("total", c.c_int64 * 3),
        ("points", c.c_int64 * 3),
        ("owned", c.c_int64 * 3),
        ("is_owned", c.c_void_p * 3),
        ("global_indices", c.c_void_p * 3),
    ]
    defaults = {'size': 136}


class weft_grid_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("renumber", c.c_int),
        ("halo", c.c_int),
        ("rbf_kernel", c.c_int),
        ("rbf_scale", c.c_double),
        ("base", c.c_int),
    ]
    defaults = {'size': 40, 'halo': -1, 'rbf_scale': -1}


class weft_halo(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("dims", c.c_int),
        ("ranks", c.c_int * 3),
        ("periodic", c.c_int * 3),
        ("corners", c.c_int),
        ("width", c.c_int64 * 3),
    ]
    defaults = {'size': 64, 'ranks': (1, 1, 1), 'width': (1, 1, 1)}


class weft_ghosts(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("owned", c.c_int64),
        ("ghosts", c.c_int64),
        ("owned_indices", c.c_void_p),
        ("ghost_indices", c.c_void_p),
        ("index_type", c.c_int),
        ("base", c.c_int),
        ("whole_dims", c.c_uint64),
    ]
    defaults = {'size': 56, 'index_type': 2}


class weft_dense(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("rows", c.c_int64),
        ("cols", c.c_int64),
        ("type", c.c_int),
        ("order", c.c_int),
        ("values", c.c_void_p),
    ]
    defaults = {'size': 40}


class weft_field(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("name", c.c_char_p),
        ("points", c.c_int),
        ("levels", c.c_int),
        ("values", c.c_void_p),
        ("slots", c.c_int64),
    ]
    defaults = {'size': 40}


class weft_csr(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("rows", c.c_int64),
        ("cols", c.c_int64),
        ("row_start", c.c_void_p),
        ("columns", c.c_void_p),
        ("values", c.c_void_p),
        ("start_type", c.c_int),
        ("index_type", c.c_int),
        ("value_type", c.c_int),
        ("base", c.c_int),
    ]
    defaults = {'size': 64, 'start_type': 2, 'index_type': 2}


class weft_triplets(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("rows", c.c_int64),
        ("cols", c.c_int64),
        ("count", c.c_int64),
        ("row_indices", c.c_void_p),
        ("columns", c.c_void_p),
        ("values", c.c_void_p),
        ("index_type", c.c_int),
        ("value_type", c.c_int),
        ("base", c.c_int),
    ]
    defaults = {'size': 72, 'index_type': 2}


class weft_matrix_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("mode", c.c_int),
        ("format", c.c_int),
        ("local_rows", c.c_int64),
        ("local_cols", c.c_int64),
        ("transport", c.c_int),
        ("reproducible", c.c_int),
        ("block_size", c.c_int64),
        ("keep_order", c.c_int),
    ]
    defaults = {'size': 56, 'local_rows': -1, 'local_cols': -1, 'block_size': -1}


class weft_matrix_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("rows", c.c_int64),
        ("cols", c.c_int64),
        ("entries", c.c_int64),
        ("first_row", c.c_int64),
        ("local_rows", c.c_int64),
        ("first_col", c.c_int64),
        ("local_cols", c.c_int64),
        ("local_entries", c.c_int64),
        ("sent_bytes", c.c_int64),
        ("received_bytes", c.c_int64),
        ("streamed_bytes", c.c_int64),
        ("held_bytes", c.c_int64),
        ("mode", c.c_int),
        ("format", c.c_int),
        ("description", c.c_char_p),
        ("given_values", c.c_int64),
        ("value_type", c.c_int),
    ]
    defaults = {'size': 136}


class weft_matrix_timing(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("seconds", c.c_double),
        ("exchange_seconds", c.c_double),
        ("kernel_seconds", c.c_double),
        ("hidden", c.c_double),
    ]
    defaults = {'size': 40}


class weft_row_partition_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("block_size", c.c_int),
        ("always", c.c_int),
    ]
    defaults = {'size': 16, 'block_size': -1}


class weft_row_partition_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("is_renumbered", c.c_int),
        ("block_size", c.c_int),
        ("given_sent", c.c_int64),
        ("sent", c.c_int64),
        ("why", c.c_char_p),
        ("given_first_row", c.c_int64),
        ("given_rows", c.c_int64),
        ("first_row", c.c_int64),
        ("local_rows", c.c_int64),
        ("value_type", c.c_int),
    ]
    defaults = {'size': 80}


class weft_linear_operator(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("rows", c.c_int64),
        ("apply", c.c_void_p),
        ("user", c.c_void_p),
        ("diagonal", c.c_void_p),
        ("type", c.c_int),
        ("is_symmetric", c.c_int),
        ("reproducible", c.c_int),
    ]
    defaults = {'size': 56}


class weft_solver_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("method", c.c_int),
        ("precond", c.c_int),
        ("restart", c.c_int),
        ("block_size", c.c_int),
        ("degree", c.c_int),
        ("precondition", c.c_void_p),
        ("precondition_user", c.c_void_p),
        ("coordinates", c.c_void_p),
        ("nodes", c.c_int64),
        ("dimensions", c.c_int),
        ("near_null_count", c.c_int),
        ("near_null", c.c_void_p),
        ("fields", c.c_void_p),
        ("null_space", c.c_void_p),
        ("null_space_count", c.c_int64),
    ]
    defaults = {'size': 104, 'restart': -1, 'block_size': -1, 'degree': -1}


class weft_solve_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("rtol", c.c_double),
        ("atol", c.c_double),
        ("max_iterations", c.c_int64),
        ("has_guess", c.c_int),
        ("monitor", c.c_void_p),
        ("monitor_user", c.c_void_p),
    ]
    defaults = {'size': 56, 'rtol': -1, 'max_iterations': -1}


class weft_solve_result(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("reason", c.c_int),
        ("iterations", c.c_int64),
        ("residual", c.c_double),
        ("tolerance", c.c_double),
        ("norm_b", c.c_double),
        ("row", c.c_int64),
        ("scaled_residual", c.c_double),
    ]
    defaults = {'size': 64, 'row': -1}


class weft_solver_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("method", c.c_int),
        ("precond", c.c_int),
        ("is_symmetric", c.c_int),
        ("vectors", c.c_int),
        ("held_bytes", c.c_int64),
        ("description", c.c_char_p),
        ("why", c.c_char_p),
        ("local_rows", c.c_int64),
        ("value_type", c.c_int),
        ("operator_complexity", c.c_double),
        ("levels", c.c_int),
    ]
    defaults = {'size': 80}


class weft_level_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("rows", c.c_int64),
        ("entries", c.c_int64),
        ("held_bytes", c.c_int64),
        ("entry_type", c.c_int),
        ("vector_type", c.c_int),
        ("block_size", c.c_int),
        ("ranks", c.c_int),
    ]
    defaults = {'size': 48}


class weft_spmm_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("local_rows", c.c_int64),
        ("local_cols", c.c_int64),
        ("sent_bytes", c.c_int64),
        ("received_bytes", c.c_int64),
        ("sent_messages", c.c_int64),
        ("held_bytes", c.c_int64),
        ("vectors", c.c_int),
        ("order", c.c_int),
        ("value_type", c.c_int),
        ("description", c.c_char_p),
    ]
    defaults = {'size': 80}


class weft_stencil_input(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("points", c.c_int),
        ("width", c.c_int),
        ("neighbours", c.c_void_p),
        ("weights", c.c_void_p * 8),
    ]
    defaults = {'size': 88}


class weft_stencil_options(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("levels", c.c_int),
        ("type", c.c_int),
        ("variant", c.c_char_p),
        ("exchange", c.c_int),
        ("layout", c.c_int),
        ("nproma", c.c_int64),
        ("first", c.c_int64),
        ("end", c.c_int64),
        ("transport", c.c_int),
        ("block", c.c_int),
        ("levels_per_thread", c.c_int),
        ("register_cap", c.c_int),
        ("rough", c.c_int64),
        ("first_row", c.c_int),
        ("last_row", c.c_int),
    ]
    defaults = {'size': 88, 'levels': 1, 'exchange': 1, 'end': -1, 'block': -1, 'levels_per_thread': -1, 'register_cap': -1, 'first_row': 1, 'last_row': -1}


class weft_stencil_trial(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("block", c.c_int),
        ("levels_per_thread", c.c_int),
        ("register_cap", c.c_int),
        ("registers", c.c_int),
        ("seconds", c.c_double),
    ]
    defaults = {'size': 32}


class weft_stencil_info(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("inputs", c.c_int),
        ("outputs", c.c_int),
        ("input_points", c.c_int * 8),
        ("output_points", c.c_int),
        ("elements", c.c_int64 * 3),
        ("reads", c.c_int),
        ("points", c.c_int64),
        ("rim_points", c.c_int64),
        ("least_bytes", c.c_int64),
        ("sent_bytes", c.c_int64),
        ("received_bytes", c.c_int64),
        ("held_bytes", c.c_int64),
        ("intermediate_bytes", c.c_int64),
        ("block", c.c_int),
        ("levels_per_thread", c.c_int),
        ("register_cap", c.c_int),
        ("registers", c.c_int),
        ("variant", c.c_char_p),
        ("description", c.c_char_p),
        ("nproma", c.c_int64),
        ("layout", c.c_int),
        ("levels", c.c_int),
        ("type", c.c_int),
    ]
    defaults = {'size': 200}


class weft_index_list(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("count", c.c_int64),
        ("indices", c.c_void_p),
        ("blocks", c.c_void_p),
        ("index_type", c.c_int),
        ("base", c.c_int),
        ("whole_dims", c.c_uint64),
    ]
    defaults = {'size': 48, 'index_type': 2}


class weft_view(Struct):
    _fields_ = [
        ("size", c.c_size_t),
        ("array", c.c_void_p),
        ("offset", c.c_int64),
        ("extent", c.c_int64 * 6),
        ("stride", c.c_int64 * 6),
        ("picks", c.c_void_p),
        ("element_bytes", c.c_int64),
        ("type", c.c_int),
        ("memory", c.c_int),
        ("order", c.c_int),
        ("dims", c.c_int),
    ]
    defaults = {'size': 152, 'element_bytes': 1}


weft_progress_fn = c.CFUNCTYPE(None, c.c_char_p, c.c_double, c.c_void_p)
weft_interrupt_fn = c.CFUNCTYPE(c.c_int, c.c_void_p)
weft_sole_thread_fn = c.CFUNCTYPE(c.c_int, c.c_void_p)
weft_node_fn = c.CFUNCTYPE(c.c_int, c.c_void_p)
weft_stop_fn = c.CFUNCTYPE(c.c_int, c.c_int64, c.c_void_p)
weft_apply_fn = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_monitor_fn = c.CFUNCTYPE(c.c_int, c.c_int64, c.c_double, c.c_void_p)
weft_trial_fn = c.CFUNCTYPE(None, c.c_void_p, c.c_void_p)

weft_version = declare("weft_version", c.c_char_p)
weft_last_error = declare("weft_last_error", c.c_char_p)
weft_explain_failure = declare("weft_explain_failure", None, c.c_char_p)
weft_exchange_create_allreduce = declare("weft_exchange_create_allreduce", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p, c.c_void_p)
weft_exchange_create_broadcast = declare("weft_exchange_create_broadcast", c.c_int, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p, c.c_void_p)
weft_exchange_create_allgather = declare("weft_exchange_create_allgather", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_exchange_create_alltoall = declare("weft_exchange_create_alltoall", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_context_create = declare("weft_context_create", c.c_int, c.c_void_p, c.c_void_p)
weft_context_create_fortran = declare("weft_context_create_fortran", c.c_int, c.c_int, c.c_void_p, c.c_void_p)
weft_context_destroy = declare("weft_context_destroy", None, c.c_void_p)
weft_context_get_info = declare("weft_context_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_context_set_stream = declare("weft_context_set_stream", c.c_int, c.c_void_p, c.c_void_p)
weft_context_set_interrupt = declare("weft_context_set_interrupt", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_context_set_sole_thread = declare("weft_context_set_sole_thread", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_context_require_same = declare("weft_context_require_same", c.c_int, c.c_void_p, c.c_int64, c.c_char_p)
weft_context_wait = declare("weft_context_wait", c.c_int, c.c_void_p)
weft_malloc = declare("weft_malloc", c.c_int, c.c_void_p, c.c_size_t, c.c_void_p)
weft_free = declare("weft_free", None, c.c_void_p, c.c_void_p)
weft_copy = declare("weft_copy", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_size_t)
weft_transport_name = declare("weft_transport_name", c.c_char_p, c.c_int)
weft_diffusion_create = declare("weft_diffusion_create", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_diffusion_destroy = declare("weft_diffusion_destroy", None, c.c_void_p)
weft_diffusion_apply = declare("weft_diffusion_apply", c.c_int, c.c_void_p, c.c_void_p, c.c_double, c.c_int)
weft_graph_add_diffusion = declare("weft_graph_add_diffusion", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_double, c.c_int, c.c_void_p)
weft_diffusion_get_info = declare("weft_diffusion_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_exchange_create = declare("weft_exchange_create", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_exchange_add_send = declare("weft_exchange_add_send", c.c_int, c.c_void_p, c.c_void_p, c.c_int, c.c_int, c.c_void_p)
weft_exchange_add_receive = declare("weft_exchange_add_receive", c.c_int, c.c_void_p, c.c_void_p, c.c_int, c.c_int, c.c_void_p)
weft_exchange_commit = declare("weft_exchange_commit", c.c_int, c.c_void_p)
weft_exchange_begin = declare("weft_exchange_begin", c.c_int, c.c_void_p)
weft_exchange_begin_reverse = declare("weft_exchange_begin_reverse", c.c_int, c.c_void_p, c.c_int)
weft_exchange_test = declare("weft_exchange_test", c.c_int, c.c_void_p, c.c_void_p)
weft_exchange_end = declare("weft_exchange_end", c.c_int, c.c_void_p, c.c_double)
weft_exchange_run = declare("weft_exchange_run", c.c_int, c.c_void_p)
weft_exchange_swap = declare("weft_exchange_swap", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_exchange_destroy = declare("weft_exchange_destroy", None, c.c_void_p)
weft_exchange_get_info = declare("weft_exchange_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_exchange_get_transfer = declare("weft_exchange_get_transfer", c.c_int, c.c_void_p, c.c_int64, c.c_void_p)
weft_view_get_needs = declare("weft_view_get_needs", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_send = declare("weft_send", c.c_int, c.c_void_p, c.c_void_p, c.c_int, c.c_int)
weft_receive = declare("weft_receive", c.c_int, c.c_void_p, c.c_void_p, c.c_int, c.c_int)
weft_send_receive = declare("weft_send_receive", c.c_int, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p, c.c_int, c.c_int)
weft_gemm_create = declare("weft_gemm_create", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_gemm_destroy = declare("weft_gemm_destroy", None, c.c_void_p)
weft_gemm_run = declare("weft_gemm_run", c.c_int, c.c_void_p, c.c_double, c.c_void_p, c.c_void_p, c.c_double, c.c_void_p)
weft_graph_add_gemm = declare("weft_graph_add_gemm", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_gemm_tune = declare("weft_gemm_tune", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_gemm_time = declare("weft_gemm_time", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p)
weft_gemm_get_info = declare("weft_gemm_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_gemm_schedule_name = declare("weft_gemm_schedule_name", c.c_char_p, c.c_int)
weft_gemm_reduction_name = declare("weft_gemm_reduction_name", c.c_char_p, c.c_int)
weft_tile_order_name = declare("weft_tile_order_name", c.c_char_p, c.c_int)
weft_graph_create = declare("weft_graph_create", c.c_int, c.c_void_p, c.c_void_p)
weft_graph_destroy = declare("weft_graph_destroy", None, c.c_void_p)
weft_graph_add_kernel = declare("weft_graph_add_kernel", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_host = declare("weft_graph_add_host", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_copy = declare("weft_graph_add_copy", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_exchange = declare("weft_graph_add_exchange", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p)
weft_graph_add_reverse = declare("weft_graph_add_reverse", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_int, c.c_void_p)
weft_graph_add_allreduce = declare("weft_graph_add_allreduce", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p)
weft_graph_add_barrier = declare("weft_graph_add_barrier", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p)
weft_graph_add_edge = declare("weft_graph_add_edge", c.c_int, c.c_void_p, c.c_int, c.c_int)
weft_graph_add_repeat = declare("weft_graph_add_repeat", c.c_int, c.c_void_p, c.c_char_p, c.c_int64, c.c_void_p, c.c_void_p)
weft_graph_add_every = declare("weft_graph_add_every", c.c_int, c.c_void_p, c.c_char_p, c.c_int64, c.c_void_p, c.c_void_p)
weft_graph_add_until = declare("weft_graph_add_until", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_int, c.c_double, c.c_int64, c.c_void_p, c.c_void_p)
weft_graph_set_cost = declare("weft_graph_set_cost", c.c_int, c.c_void_p, c.c_int, c.c_double)
weft_graph_add_scalar = declare("weft_graph_add_scalar", c.c_int, c.c_void_p, c.c_double, c.c_void_p)
weft_graph_set_scalar = declare("weft_graph_set_scalar", c.c_int, c.c_void_p, c.c_void_p, c.c_double)
weft_graph_get_scalar = declare("weft_graph_get_scalar", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_rotation = declare("weft_graph_add_rotation", c.c_int, c.c_void_p, c.c_void_p, c.c_int)
weft_graph_build = declare("weft_graph_build", c.c_int, c.c_void_p, c.c_void_p)
weft_graph_run = declare("weft_graph_run", c.c_int, c.c_void_p, c.c_int64)
weft_graph_run_until = declare("weft_graph_run_until", c.c_int, c.c_void_p, c.c_int64, c.c_int64, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_swap = declare("weft_graph_swap", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_get_array = declare("weft_graph_get_array", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_tune = declare("weft_graph_tune", c.c_int, c.c_void_p, c.c_double)
weft_trace_start = declare("weft_trace_start", c.c_int, c.c_void_p)
weft_graph_get_info = declare("weft_graph_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_graph_get_options = declare("weft_graph_get_options", c.c_int, c.c_void_p, c.c_void_p)
weft_graph_get_node = declare("weft_graph_get_node", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_graph_get_wait = declare("weft_graph_get_wait", c.c_int, c.c_void_p, c.c_int64, c.c_void_p, c.c_void_p)
weft_graph_check = declare("weft_graph_check", c.c_int, c.c_void_p)
weft_graph_add_fields = declare("weft_graph_add_fields", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int)
weft_graph_add_mesh_fields = declare("weft_graph_add_mesh_fields", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int)
weft_graph_add_box_kernel = declare("weft_graph_add_box_kernel", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_mesh_kernel = declare("weft_graph_add_mesh_kernel", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int64, c.c_void_p)
weft_graph_add_reduction = declare("weft_graph_add_reduction", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_int, c.c_void_p, c.c_void_p)
weft_graph_add_norm = declare("weft_graph_add_norm", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_int, c.c_void_p, c.c_void_p)
weft_graph_add_dot = declare("weft_graph_add_dot", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_update = declare("weft_graph_add_update", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_hadamard = declare("weft_graph_add_hadamard", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_assignment = declare("weft_graph_add_assignment", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_double, c.c_double, c.c_void_p, c.c_void_p)
weft_grid_create = declare("weft_grid_create", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_grid_set_table = declare("weft_grid_set_table", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_grid_get_table = declare("weft_grid_get_table", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_grid_get_boundary_rows = declare("weft_grid_get_boundary_rows", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_grid_destroy = declare("weft_grid_destroy", None, c.c_void_p)
weft_grid_get_info = declare("weft_grid_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_exchange_create_halo = declare("weft_exchange_create_halo", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p, c.c_void_p)
weft_exchange_create_ghosts = declare("weft_exchange_create_ghosts", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p, c.c_void_p)
weft_csr_load = declare("weft_csr_load", c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_void_p)
weft_csr_load_as_stored = declare("weft_csr_load_as_stored", c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_void_p)
weft_csr_align = declare("weft_csr_align", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_csr_write = declare("weft_csr_write", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p)
weft_rhs_find = declare("weft_rhs_find", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p)
weft_csr_free = declare("weft_csr_free", None, c.c_void_p)
weft_vector_read = declare("weft_vector_read", c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_int64, c.c_void_p)
weft_vector_write = declare("weft_vector_write", c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_int64, c.c_void_p)
weft_history_write = declare("weft_history_write", c.c_int, c.c_char_p, c.c_void_p, c.c_int64, c.c_double)
weft_pattern_write = declare("weft_pattern_write", c.c_int, c.c_char_p, c.c_void_p, c.c_void_p)
weft_dense_read = declare("weft_dense_read", c.c_int, c.c_char_p, c.c_void_p)
weft_dense_free = declare("weft_dense_free", None, c.c_void_p)
weft_dense_write = declare("weft_dense_write", c.c_int, c.c_char_p, c.c_void_p)
weft_coordinates_read = declare("weft_coordinates_read", c.c_int, c.c_char_p, c.c_int64, c.c_void_p)
weft_vectors_read = declare("weft_vectors_read", c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_int64, c.c_void_p)
weft_vectors_write = declare("weft_vectors_write", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p)
weft_convert = declare("weft_convert", c.c_int, c.c_int64, c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_grid_load = declare("weft_grid_load", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p)
weft_field_read = declare("weft_field_read", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p)
weft_field_free = declare("weft_field_free", None, c.c_void_p)
weft_variable_find = declare("weft_variable_find", c.c_int, c.c_void_p, c.c_char_p, c.c_char_p, c.c_void_p)
weft_attribute_read = declare("weft_attribute_read", c.c_int, c.c_void_p, c.c_char_p, c.c_char_p, c.c_void_p, c.c_int)
weft_profile_read = declare("weft_profile_read", c.c_int, c.c_void_p, c.c_char_p, c.c_char_p, c.c_void_p, c.c_int)
weft_fields_write = declare("weft_fields_write", c.c_int, c.c_void_p, c.c_char_p, c.c_int, c.c_void_p, c.c_int)
weft_graph_read = declare("weft_graph_read", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p)
weft_graph_write_dot = declare("weft_graph_write_dot", c.c_int, c.c_void_p, c.c_char_p)
weft_trace_write = declare("weft_trace_write", c.c_int, c.c_void_p, c.c_char_p)
weft_matrix_from_csr = declare("weft_matrix_from_csr", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_matrix_from_triplets = declare("weft_matrix_from_triplets", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_matrix_destroy = declare("weft_matrix_destroy", None, c.c_void_p)
weft_matrix_set_values = declare("weft_matrix_set_values", c.c_int, c.c_void_p, c.c_void_p)
weft_graph_add_set_values = declare("weft_graph_add_set_values", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_matrix_multiply = declare("weft_matrix_multiply", c.c_int, c.c_void_p, c.c_double, c.c_void_p, c.c_double, c.c_void_p)
weft_matrix_multiply_complex = declare("weft_matrix_multiply_complex", c.c_int, c.c_void_p, c.c_double, c.c_double, c.c_void_p, c.c_double, c.c_double, c.c_void_p)
weft_graph_add_multiply = declare("weft_graph_add_multiply", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_matrix_get_order = declare("weft_matrix_get_order", c.c_int, c.c_void_p, c.c_void_p)
weft_matrix_multiply_ordered = declare("weft_matrix_multiply_ordered", c.c_int, c.c_void_p, c.c_double, c.c_void_p, c.c_double, c.c_void_p)
weft_matrix_transpose = declare("weft_matrix_transpose", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_matrix_get_info = declare("weft_matrix_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_matrix_time = declare("weft_matrix_time", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p)
weft_mode_name = declare("weft_mode_name", c.c_char_p, c.c_int)
weft_format_name = declare("weft_format_name", c.c_char_p, c.c_int)
weft_row_partition_create = declare("weft_row_partition_create", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_row_partition_destroy = declare("weft_row_partition_destroy", None, c.c_void_p)
weft_row_partition_get_info = declare("weft_row_partition_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_row_partition_get_rows = declare("weft_row_partition_get_rows", c.c_int, c.c_void_p, c.c_void_p)
weft_row_partition_forward = declare("weft_row_partition_forward", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_row_partition_backward = declare("weft_row_partition_backward", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_matrix_from_partition = declare("weft_matrix_from_partition", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_solver_create = declare("weft_solver_create", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_solver_create_for_operator = declare("weft_solver_create_for_operator", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_solver_create_preconditioner = declare("weft_solver_create_preconditioner", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_solver_precondition = declare("weft_solver_precondition", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_solver_destroy = declare("weft_solver_destroy", None, c.c_void_p)
weft_solver_update = declare("weft_solver_update", c.c_int, c.c_void_p)
weft_solve = declare("weft_solve", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_solve_several = declare("weft_solve_several", c.c_int, c.c_void_p, c.c_int, c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_solve = declare("weft_graph_add_solve", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_get_solve_result = declare("weft_graph_get_solve_result", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_solver_get_info = declare("weft_solver_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_solver_get_level = declare("weft_solver_get_level", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_solver_method_name = declare("weft_solver_method_name", c.c_char_p, c.c_int)
weft_precond_name = declare("weft_precond_name", c.c_char_p, c.c_int)
weft_reason_name = declare("weft_reason_name", c.c_char_p, c.c_int)
weft_spmm_create = declare("weft_spmm_create", c.c_int, c.c_void_p, c.c_int, c.c_int, c.c_void_p)
weft_spmm_run = declare("weft_spmm_run", c.c_int, c.c_void_p, c.c_double, c.c_void_p, c.c_int64, c.c_double, c.c_void_p, c.c_int64)
weft_spmm_run_complex = declare("weft_spmm_run_complex", c.c_int, c.c_void_p, c.c_double, c.c_double, c.c_void_p, c.c_int64, c.c_double, c.c_double, c.c_void_p, c.c_int64)
weft_spmm_get_info = declare("weft_spmm_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_spmm_destroy = declare("weft_spmm_destroy", None, c.c_void_p)
weft_stencil_from_operator = declare("weft_stencil_from_operator", c.c_int, c.c_void_p, c.c_int, c.c_void_p)
weft_stencil_create = declare("weft_stencil_create", c.c_int, c.c_void_p, c.c_void_p, c.c_int, c.c_int, c.c_int, c.c_void_p)
weft_stencil_compose = declare("weft_stencil_compose", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_stencil_destroy = declare("weft_stencil_destroy", None, c.c_void_p)
weft_stencil_plan_create = declare("weft_stencil_plan_create", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_stencil_plan_destroy = declare("weft_stencil_plan_destroy", None, c.c_void_p)
weft_stencil_apply = declare("weft_stencil_apply", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
weft_graph_add_stencil = declare("weft_graph_add_stencil", c.c_int, c.c_void_p, c.c_char_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_stencil_tune = declare("weft_stencil_tune", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
weft_stencil_time = declare("weft_stencil_time", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_int, c.c_void_p)
weft_stencil_get_info = declare("weft_stencil_get_info", c.c_int, c.c_void_p, c.c_void_p)
weft_stencil_variant_name = declare("weft_stencil_variant_name", c.c_char_p, c.c_int)
weft_operator_name = declare("weft_operator_name", c.c_char_p, c.c_int)
weft_view_dense = declare("weft_view_dense", c.c_int, c.c_void_p, c.c_int, c.c_int, c.c_int, c.c_void_p, c.c_void_p)
weft_view_part = declare("weft_view_part", c.c_int, c.c_void_p, c.c_void_p, c.c_void_p, c.c_void_p)
