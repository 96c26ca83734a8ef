! The C API, with Fortran's strings and defaults.
! Written by bindings/generate from include/weft; do not edit.
module weft_api
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, c_funptr, &
        c_int, c_int64_t, c_null_char, c_null_funptr, c_null_ptr, c_ptr, c_size_t
  implicit none
  private :: c_associated, c_char, c_double, c_f_pointer, c_funptr, c_int, c_int64_t, c_null_char, &
        c_null_funptr, c_null_ptr, c_ptr, c_size_t

  integer(c_int), parameter :: WEFT_OK = 0
  integer(c_int), parameter :: WEFT_ERR_ARGUMENT = 1
  integer(c_int), parameter :: WEFT_ERR_MEMORY = 2
  integer(c_int), parameter :: WEFT_ERR_LIMIT = 3
  integer(c_int), parameter :: WEFT_ERR_FILE = 4
  integer(c_int), parameter :: WEFT_ERR_FORMAT = 5
  integer(c_int), parameter :: WEFT_ERR_NO_DEVICE = 6
  integer(c_int), parameter :: WEFT_ERR_DEVICE = 7
  integer(c_int), parameter :: WEFT_ERR_MPI = 8
  integer(c_int), parameter :: WEFT_ERR_PEER = 9
  integer(c_int), parameter :: WEFT_ERR_TIMEOUT = 10
  integer(c_int), parameter :: WEFT_ERR_CALLBACK = 11
  integer(c_int), parameter :: WEFT_ERR_NOT_CONVERGED = 12
  integer(c_int), parameter :: WEFT_F64 = 0
  integer(c_int), parameter :: WEFT_F32 = 1
  integer(c_int), parameter :: WEFT_I32 = 2
  integer(c_int), parameter :: WEFT_I64 = 3
  integer(c_int), parameter :: WEFT_BYTES = 4
  integer(c_int), parameter :: WEFT_F16 = 5
  integer(c_int), parameter :: WEFT_BF16 = 6
  integer(c_int), parameter :: WEFT_C128 = 7
  integer(c_int), parameter :: WEFT_C64 = 8
  integer(c_int), parameter :: WEFT_SUM = 0
  integer(c_int), parameter :: WEFT_MIN = 1
  integer(c_int), parameter :: WEFT_MAX = 2
  integer(c_int), parameter :: WEFT_DEVICE_AUTO = 0
  integer(c_int), parameter :: WEFT_DEVICE_CPU = 1
  integer(c_int), parameter :: WEFT_DEVICE_CUDA = 2
  integer(c_int), parameter :: WEFT_TRANSPORT_AUTO = 0
  integer(c_int), parameter :: WEFT_TRANSPORT_STAGED = 1
  integer(c_int), parameter :: WEFT_TRANSPORT_DEVICE = 2
  integer(c_int), parameter :: WEFT_TRANSPORT_IPC = 3
  integer(c_int), parameter :: WEFT_TRANSPORT_HOST = 4
  integer(c_int), parameter :: WEFT_TRANSPORT_LOCAL = 5
  integer(c_int), parameter :: WEFT_METHOD_AUTO = 0
  integer(c_int), parameter :: WEFT_METHOD_DIRECT = 1
  integer(c_int), parameter :: WEFT_METHOD_PACK = 2
  integer(c_int), parameter :: WEFT_METHOD_DATATYPE = 3
  integer(c_int), parameter :: WEFT_SCHEDULE_AUTO = 0
  integer(c_int), parameter :: WEFT_SCHEDULE_TILES = 1
  integer(c_int), parameter :: WEFT_SCHEDULE_QUEUE = 2
  integer(c_int), parameter :: WEFT_SCHEDULE_SPLITK = 3
  integer(c_int), parameter :: WEFT_SCHEDULE_STREAMK = 4
  integer(c_int), parameter :: WEFT_REDUCTION_AUTO = 0
  integer(c_int), parameter :: WEFT_REDUCTION_LAST_ARRIVER = 1
  integer(c_int), parameter :: WEFT_REDUCTION_SECOND_KERNEL = 2
  integer(c_int), parameter :: WEFT_REDUCTION_BARRIER = 3
  integer(c_int), parameter :: WEFT_REDUCTION_ATOMIC = 4
  integer(c_int), parameter :: WEFT_TILES_SWIZZLED = 0
  integer(c_int), parameter :: WEFT_TILES_ROW_MAJOR = 1
  integer(c_int), parameter :: WEFT_TILES_MORTON = 2
  integer(c_int), parameter :: WEFT_AT_MOST = 0
  integer(c_int), parameter :: WEFT_AT_LEAST = 1
  integer(c_int), parameter :: WEFT_NORM_2 = 0
  integer(c_int), parameter :: WEFT_NORM_1 = 1
  integer(c_int), parameter :: WEFT_NORM_MAX = 2
  integer(c_int), parameter :: WEFT_VERTICES = 0
  integer(c_int), parameter :: WEFT_EDGES = 1
  integer(c_int), parameter :: WEFT_CELLS = 2
  integer(c_int), parameter :: WEFT_E2C2V = 0
  integer(c_int), parameter :: WEFT_V2E = 1
  integer(c_int), parameter :: WEFT_E2C = 2
  integer(c_int), parameter :: WEFT_C2E = 3
  integer(c_int), parameter :: WEFT_C2V = 4
  integer(c_int), parameter :: WEFT_PRIMAL_NORMAL_VERT_V1 = 5
  integer(c_int), parameter :: WEFT_PRIMAL_NORMAL_VERT_V2 = 6
  integer(c_int), parameter :: WEFT_INV_VERT_VERT_LENGTH = 7
  integer(c_int), parameter :: WEFT_INV_PRIMAL_EDGE_LENGTH = 8
  integer(c_int), parameter :: WEFT_RBF_COEFF_1 = 9
  integer(c_int), parameter :: WEFT_RBF_COEFF_2 = 10
  integer(c_int), parameter :: WEFT_EDGE_LENGTH = 11
  integer(c_int), parameter :: WEFT_DUAL_EDGE_LENGTH = 12
  integer(c_int), parameter :: WEFT_CELL_AREA = 13
  integer(c_int), parameter :: WEFT_DUAL_AREA = 14
  integer(c_int), parameter :: WEFT_ORIENTATION_OF_NORMAL = 15
  integer(c_int), parameter :: WEFT_EDGE_ORIENTATION = 16
  integer(c_int), parameter :: WEFT_EDGE_SYSTEM_ORIENTATION = 17
  integer(c_int), parameter :: WEFT_VERTEX_COORDINATES = 18
  integer(c_int), parameter :: WEFT_EDGE_COORDINATES = 19
  integer(c_int), parameter :: WEFT_CELL_COORDINATES = 20
  integer(c_int), parameter :: WEFT_REFIN_V_CTRL = 21
  integer(c_int), parameter :: WEFT_REFIN_E_CTRL = 22
  integer(c_int), parameter :: WEFT_REFIN_C_CTRL = 23
  integer(c_int), parameter :: WEFT_C2E2C = 24
  integer(c_int), parameter :: WEFT_INV_DUAL_EDGE_LENGTH = 25
  integer(c_int), parameter :: WEFT_AREA_EDGE = 26
  integer(c_int), parameter :: WEFT_DUAL_NORMAL_VERT_V1 = 27
  integer(c_int), parameter :: WEFT_DUAL_NORMAL_VERT_V2 = 28
  integer(c_int), parameter :: WEFT_GEOFAC_DIV = 29
  integer(c_int), parameter :: WEFT_GEOFAC_N2S = 30
  integer(c_int), parameter :: WEFT_GEOFAC_GRG_X = 31
  integer(c_int), parameter :: WEFT_GEOFAC_GRG_Y = 32
  integer(c_int), parameter :: WEFT_E_BLN_C_S = 33
  integer(c_int), parameter :: WEFT_NUDGECOEFF_E = 34
  integer(c_int), parameter :: WEFT_GEOMETRY_UNKNOWN = 0
  integer(c_int), parameter :: WEFT_SPHERE = 1
  integer(c_int), parameter :: WEFT_TORUS = 2
  integer(c_int), parameter :: WEFT_RBF_GAUSSIAN = 0
  integer(c_int), parameter :: WEFT_RBF_INVERSE_MULTIQUADRIC = 1
  integer(c_int), parameter :: WEFT_MODE_AUTO = 0
  integer(c_int), parameter :: WEFT_MODE_OVERLAP = 1
  integer(c_int), parameter :: WEFT_MODE_ONESHOT = 2
  integer(c_int), parameter :: WEFT_MODE_ALLGATHER = 3
  integer(c_int), parameter :: WEFT_MODE_ALLGATHER_OVERLAP = 4
  integer(c_int), parameter :: WEFT_FORMAT_AUTO = 0
  integer(c_int), parameter :: WEFT_FORMAT_SLICED = 1
  integer(c_int), parameter :: WEFT_FORMAT_BALANCED = 2
  integer(c_int), parameter :: WEFT_FORMAT_PANELS = 3
  integer(c_int), parameter :: WEFT_SOLVER_AUTO = 0
  integer(c_int), parameter :: WEFT_SOLVER_CG = 1
  integer(c_int), parameter :: WEFT_SOLVER_PIPECG = 2
  integer(c_int), parameter :: WEFT_SOLVER_BICGSTAB = 3
  integer(c_int), parameter :: WEFT_SOLVER_GMRES = 4
  integer(c_int), parameter :: WEFT_SOLVER_MINRES = 5
  integer(c_int), parameter :: WEFT_SOLVER_FGMRES = 6
  integer(c_int), parameter :: WEFT_PRECOND_AUTO = 0
  integer(c_int), parameter :: WEFT_PRECOND_NONE = 1
  integer(c_int), parameter :: WEFT_PRECOND_JACOBI = 2
  integer(c_int), parameter :: WEFT_PRECOND_BLOCK_JACOBI = 3
  integer(c_int), parameter :: WEFT_PRECOND_CHEBYSHEV = 4
  integer(c_int), parameter :: WEFT_PRECOND_ILU = 5
  integer(c_int), parameter :: WEFT_PRECOND_CALLBACK = 6
  integer(c_int), parameter :: WEFT_PRECOND_AMG = 7
  integer(c_int), parameter :: WEFT_PRECOND_DIRECT = 8
  integer(c_int), parameter :: WEFT_PRECOND_SCHUR = 9
  integer(c_int), parameter :: WEFT_REASON_CONVERGED = 0
  integer(c_int), parameter :: WEFT_REASON_MAX_ITERATIONS = 1
  integer(c_int), parameter :: WEFT_REASON_STAGNATION = 2
  integer(c_int), parameter :: WEFT_REASON_BREAKDOWN = 3
  integer(c_int), parameter :: WEFT_REASON_INDEFINITE = 4
  integer(c_int), parameter :: WEFT_REASON_ZERO_DIAGONAL = 5
  integer(c_int), parameter :: WEFT_REASON_NAN = 6
  integer(c_int), parameter :: WEFT_REASON_STOPPED = 7
  integer(c_int), parameter :: WEFT_REASON_INCONSISTENT = 8
  integer(c_int), parameter :: WEFT_REASON_SINGULAR = 9
  integer(c_int), parameter :: WEFT_NABLA4 = 0
  integer(c_int), parameter :: WEFT_INTERPOLATION = 1
  integer(c_int), parameter :: WEFT_NABLA4_THEN_INTERPOLATION = 2
  integer(c_int), parameter :: WEFT_INTERPOLATION_THEN_NABLA4 = 3
  integer(c_int), parameter :: WEFT_DIVERGENCE = 4
  integer(c_int), parameter :: WEFT_CURL = 5
  integer(c_int), parameter :: WEFT_NORMAL_GRADIENT = 6
  integer(c_int), parameter :: WEFT_TANGENTIAL_GRADIENT = 7
  integer(c_int), parameter :: WEFT_CELL_LAPLACIAN = 8
  integer(c_int), parameter :: WEFT_POINTS_CONTIGUOUS = 0
  integer(c_int), parameter :: WEFT_LEVELS_CONTIGUOUS = 1
  integer(c_int), parameter :: WEFT_BLOCKED = 2
  integer(c_int), parameter :: WEFT_MEMORY_AUTO = 0
  integer(c_int), parameter :: WEFT_MEMORY_HOST = 1
  integer(c_int), parameter :: WEFT_MEMORY_DEVICE = 2
  integer(c_int), parameter :: WEFT_ORDER_C = 0
  integer(c_int), parameter :: WEFT_ORDER_FORTRAN = 1
  integer(c_int), parameter :: WEFT_AUTO = -1
  integer(c_int), parameter :: WEFT_NO_RANK = -1
  real(c_double), parameter :: WEFT_NO_TIMEOUT = -1.0
  integer(c_int), parameter :: WEFT_CAPTURABLE = 1
  integer(c_int), parameter :: WEFT_ONE_THREAD = 2
  integer(c_int), parameter :: WEFT_NO_DIAGONALS = 4
  integer(c_int), parameter :: WEFT_EVERYWHERE = -1
  integer(c_int), parameter :: WEFT_POINT_SETS = 3
  integer(c_int), parameter :: WEFT_EQUAL_WORK = -2
  integer(c_int), parameter :: WEFT_MOST_FIELDS = 8
  integer(c_int), parameter :: WEFT_MOST_DIMS = 6

  type, bind(C) :: weft_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_diffusion
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_exchange
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_gemm
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_graph
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_grid
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_row_partition
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_spmm
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_stencil
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_stencil_plan
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: weft_context_options
    integer(c_size_t) :: size = 40
    integer(c_int) :: device = 0
    integer(c_int) :: gpu = -1
    integer(c_int) :: threads = -1
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_user = c_null_ptr
  end type

  type, bind(C) :: weft_context_info
    integer(c_size_t) :: size = 88
    integer(c_int) :: device = 0
    integer(c_int) :: rank = 0
    integer(c_int) :: ranks = 0
    integer(c_int) :: host_ranks = 0
    integer(c_int) :: threads = 0
    integer(c_int) :: gpu = 0
    integer(c_int) :: gpus = 0
    integer(c_int64_t) :: cache_bytes = 0
    type(c_ptr) :: device_name = c_null_ptr
    type(c_ptr) :: vector_instructions = c_null_ptr
    type(c_ptr) :: no_gpu_reason = c_null_ptr
    type(c_ptr) :: mpi_library = c_null_ptr
    type(c_ptr) :: mpi_gpu_support = c_null_ptr
  end type

  type, bind(C) :: weft_diffusion_namelist
    integer(c_size_t) :: size = 184
    integer(c_int) :: hdiff_order = 5
    integer(c_int) :: itype_vn_diffu = 1
    integer(c_int) :: itype_t_diffu = 2
    integer(c_int) :: lhdiff_vn = 1
    integer(c_int) :: lsmag_3d = 0
    integer(c_int) :: lhdiff_smag_w = 0
    integer(c_int) :: lhdiff_w = 1
    integer(c_int) :: lhdiff_temp = 1
    integer(c_int) :: l_zdiffu_t = -1
    integer(c_int) :: itype_sher = 2
    integer(c_int) :: loutshs = 0
    integer(c_int) :: limited_area = -1
    integer(c_int) :: ndyn_substeps = 5
    integer(c_int) :: nudge_zone_width = 10
    real(c_double) :: hdiff_efdt_ratio = 24
    real(c_double) :: hdiff_w_efdt_ratio = 15
    real(c_double) :: hdiff_smag_fac(4) = [real(c_double) :: 0.025_c_double, &
        0.07137250670656087_c_double, 0, 1]
    real(c_double) :: hdiff_smag_z(4) = [real(c_double) :: 32500, 60686.25335328044_c_double, &
        50000, 90000]
    real(c_double) :: denom_diffu_v = 150
    real(c_double) :: nudge_max_coeff = 0.075_c_double
    real(c_double) :: nudge_efold_width = 2
    real(c_double) :: a_hshr = 0
    real(c_double) :: damp_height = 45000
  end type

  type, bind(C) :: weft_terrain
    integer(c_size_t) :: size = 56
    type(c_ptr) :: vct_a = c_null_ptr
    type(c_ptr) :: theta_ref_mc = c_null_ptr
    type(c_ptr) :: wgtfac_c = c_null_ptr
    type(c_ptr) :: zd_diffcoef = c_null_ptr
    type(c_ptr) :: zd_vertoffset = c_null_ptr
    type(c_ptr) :: zd_intcoef = c_null_ptr
  end type

  type, bind(C) :: weft_diffusion_options
    integer(c_size_t) :: size = 40
    integer(c_int) :: levels = 0
    integer(c_int) :: mixed = 0
    integer(c_int) :: exchange = 1
    integer(c_int) :: layout = 0
    integer(c_int) :: transport = 0
    integer(c_int64_t) :: nproma = 0
  end type

  type, bind(C) :: weft_diffusion_fields
    integer(c_size_t) :: size = 104
    type(c_ptr) :: vn = c_null_ptr
    type(c_ptr) :: w = c_null_ptr
    type(c_ptr) :: theta_v = c_null_ptr
    type(c_ptr) :: exner = c_null_ptr
    type(c_ptr) :: vn_out = c_null_ptr
    type(c_ptr) :: w_out = c_null_ptr
    type(c_ptr) :: theta_v_out = c_null_ptr
    type(c_ptr) :: exner_out = c_null_ptr
    type(c_ptr) :: div_ic = c_null_ptr
    type(c_ptr) :: hdef_ic = c_null_ptr
    type(c_ptr) :: dwdx = c_null_ptr
    type(c_ptr) :: dwdy = c_null_ptr
  end type

  type, bind(C) :: weft_diffusion_info
    integer(c_size_t) :: size = 120
    integer(c_int64_t) :: edge_elements = 0
    integer(c_int64_t) :: cell_elements = 0
    integer(c_int64_t) :: half_level_elements = 0
    integer(c_int64_t) :: steep_points = 0
    integer(c_int64_t) :: least_bytes = 0
    integer(c_int64_t) :: sent_bytes = 0
    integer(c_int64_t) :: received_bytes = 0
    integer(c_int64_t) :: held_bytes = 0
    integer(c_int64_t) :: temporary_bytes = 0
    type(c_ptr) :: description = c_null_ptr
    integer(c_int) :: has_divergence = 0
    integer(c_int) :: has_gradient = 0
    integer(c_int64_t) :: nproma = 0
    integer(c_int) :: layout = 0
    integer(c_int) :: levels = 0
    integer(c_int64_t) :: mixed = 0
  end type

  type, bind(C) :: weft_exchange_options
    integer(c_size_t) :: size = 24
    integer(c_int) :: transport = 0
    integer(c_int) :: reversible = 0
    integer(c_int64_t) :: chunk_bytes = -1
  end type

  type, bind(C) :: weft_transfer_options
    integer(c_size_t) :: size = 32
    integer(c_int) :: method = 0
    integer(c_int) :: transport = 0
    type(c_ptr) :: buffer = c_null_ptr
    integer(c_int64_t) :: buffer_bytes = 0
  end type

  type, bind(C) :: weft_transfer_info
    integer(c_size_t) :: size = 32
    integer(c_int64_t) :: bytes = 0
    integer(c_int) :: contiguous = 0
    integer(c_int) :: peer = -1
    integer(c_int) :: method = 0
    integer(c_int) :: transport = 0
  end type

  type, bind(C) :: weft_exchange_info
    integer(c_size_t) :: size = 64
    integer(c_int64_t) :: transfers = 0
    integer(c_int64_t) :: sent_bytes = 0
    integer(c_int64_t) :: received_bytes = 0
    integer(c_int64_t) :: sent_messages = 0
    integer(c_int64_t) :: buffer_bytes = 0
    integer(c_int64_t) :: table_bytes = 0
    type(c_ptr) :: description = c_null_ptr
  end type

  type, bind(C) :: weft_gemm_problem
    integer(c_size_t) :: size = 112
    integer(c_int64_t) :: m = 0
    integer(c_int64_t) :: n = 0
    integer(c_int64_t) :: k = 0
    integer(c_int) :: type = 0
    integer(c_int) :: c_in_f32 = 0
    integer(c_int) :: order = 1
    integer(c_int) :: transpose_a = 0
    integer(c_int) :: transpose_b = 0
    integer(c_int) :: unaligned = 0
    integer(c_int64_t) :: lda = -1
    integer(c_int64_t) :: ldb = -1
    integer(c_int64_t) :: ldc = -1
    integer(c_int64_t) :: batch = 1
    integer(c_int64_t) :: stride_a = -1
    integer(c_int64_t) :: stride_b = -1
    integer(c_int64_t) :: stride_c = -1
  end type

  type, bind(C) :: weft_gemm_options
    integer(c_size_t) :: size = 56
    integer(c_int) :: schedule = 0
    integer(c_int) :: reduction = 0
    integer(c_int) :: tile_order = 0
    integer(c_int) :: workers = -1
    integer(c_int) :: tile_m = -1
    integer(c_int) :: tile_n = -1
    integer(c_int) :: tile_k = -1
    integer(c_int) :: splits = -1
    integer(c_int) :: claim = -1
    integer(c_int) :: cluster = -1
    integer(c_int) :: portable = 0
  end type

  type, bind(C) :: weft_gemm_info
    integer(c_size_t) :: size = 184
    integer(c_int) :: schedule = 0
    integer(c_int) :: reduction = 0
    integer(c_int) :: tile_m = 0
    integer(c_int) :: tile_n = 0
    integer(c_int) :: tile_k = 0
    integer(c_int) :: workers = 0
    integer(c_int) :: busy_workers = 0
    integer(c_int) :: cluster = 0
    integer(c_int) :: most_pieces = 0
    integer(c_int64_t) :: tiles = 0
    integer(c_int64_t) :: split_tiles = 0
    real(c_double) :: waves = 0
    real(c_double) :: utilization = 0
    real(c_double) :: padding = 0
    integer(c_int64_t) :: workspace_bytes = 0
    integer(c_int64_t) :: repacked_bytes = 0
    type(c_ptr) :: kernel = c_null_ptr
    type(c_ptr) :: description = c_null_ptr
    integer(c_int64_t) :: elements(3) = 0
    integer(c_int64_t) :: leading(3) = 0
    integer(c_int) :: types(3) = 0
  end type

  type, bind(C) :: weft_call
    integer(c_size_t) :: size = 96
    type(c_ptr) :: user = c_null_ptr
    type(c_ptr) :: stream = c_null_ptr
    type(c_ptr) :: reads = c_null_ptr
    type(c_ptr) :: writes = c_null_ptr
    integer(c_int) :: threads = 0
    integer(c_int) :: is_trial = 0
    integer(c_int64_t) :: offset(3) = 0
    integer(c_int64_t) :: extent(3) = 0
  end type

  type, bind(C) :: weft_node
    integer(c_size_t) :: size = 64
    type(c_ptr) :: name = c_null_ptr
    type(c_funptr) :: run = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    type(c_ptr) :: reads = c_null_ptr
    type(c_ptr) :: writes = c_null_ptr
    integer(c_int) :: read_count = 0
    integer(c_int) :: write_count = 0
    integer(c_int) :: flags = 0
  end type

  type, bind(C) :: weft_graph_options
    integer(c_size_t) :: size = 40
    integer(c_int) :: streams = -1
    integer(c_int) :: infer = 1
    integer(c_int) :: capture = 1
    integer(c_int) :: priorities = 1
    integer(c_int) :: recorded_order = 0
    integer(c_int) :: serial = 0
    integer(c_int64_t) :: check = 0
  end type

  type, bind(C) :: weft_graph_info
    integer(c_size_t) :: size = 64
    integer(c_int) :: nodes = 0
    integer(c_int) :: streams = 0
    integer(c_int64_t) :: edges = 0
    integer(c_int64_t) :: waits = 0
    real(c_double) :: critical_path = 0
    real(c_double) :: makespan = 0
    integer(c_int) :: stretches = 0
    integer(c_int) :: captured = 0
    type(c_ptr) :: description = c_null_ptr
  end type

  type, bind(C) :: weft_node_info
    integer(c_size_t) :: size = 72
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: stream = 0
    integer(c_int) :: position = 0
    integer(c_int) :: critical = 0
    integer(c_int) :: urgent = 0
    real(c_double) :: cost = 0
    real(c_double) :: start = 0
    real(c_double) :: earliest = 0
    real(c_double) :: latest = 0
    real(c_double) :: slack = 0
  end type

  type, bind(C) :: weft_factor
    integer(c_size_t) :: size = 32
    real(c_double) :: value = 1
    type(c_ptr) :: times = c_null_ptr
    type(c_ptr) :: over = c_null_ptr
  end type

  type, bind(C) :: weft_table
    integer(c_size_t) :: size = 96
    type(c_ptr) :: entries = c_null_ptr
    type(c_ptr) :: blocks = c_null_ptr
    integer(c_int) :: type = 0
    integer(c_int64_t) :: point_stride = 0
    integer(c_int64_t) :: slot_stride = 0
    integer(c_int64_t) :: points = 0
    integer(c_int) :: slots = 0
    integer(c_int) :: from_zero = 0
    integer(c_int64_t) :: levels = 0
    integer(c_int64_t) :: level_stride = 0
    integer(c_int64_t) :: nproma = 0
    integer(c_int64_t) :: block_stride = 0
  end type

  type, bind(C) :: weft_decomposition
    integer(c_size_t) :: size = 96
    integer(c_int64_t) :: points(0:2) = 0
    type(c_ptr) :: owned(0:2) = c_null_ptr
    type(c_ptr) :: global_indices(0:2) = c_null_ptr
    integer(c_int) :: base = 1
    integer(c_int64_t) :: nproma = 0
  end type

  type, bind(C) :: weft_grid_info
    integer(c_size_t) :: size = 136
    integer(c_int) :: geometry = 0
    integer(c_int) :: is_lattice = 0
    integer(c_int64_t) :: total(0:2) = 0
    integer(c_int64_t) :: points(0:2) = 0
    integer(c_int64_t) :: owned(0:2) = 0
    type(c_ptr) :: is_owned(0:2) = c_null_ptr
    type(c_ptr) :: global_indices(0:2) = c_null_ptr
  end type

  type, bind(C) :: weft_grid_options
    integer(c_size_t) :: size = 40
    integer(c_int) :: renumber = 0
    integer(c_int) :: halo = -1
    integer(c_int) :: rbf_kernel = 0
    real(c_double) :: rbf_scale = -1
    integer(c_int) :: base = 1
  end type

  type, bind(C) :: weft_halo
    integer(c_size_t) :: size = 64
    integer(c_int) :: dims = 0
    integer(c_int) :: ranks(3) = 1
    integer(c_int) :: periodic(3) = 0
    integer(c_int) :: corners = 0
    integer(c_int64_t) :: width(3) = 1
  end type

  type, bind(C) :: weft_ghosts
    integer(c_size_t) :: size = 56
    integer(c_int64_t) :: owned = 0
    integer(c_int64_t) :: ghosts = 0
    type(c_ptr) :: owned_indices = c_null_ptr
    type(c_ptr) :: ghost_indices = c_null_ptr
    integer(c_int) :: index_type = 2
    integer(c_int) :: base = 1
    integer(c_int64_t) :: whole_dims = 0
  end type

  type, bind(C) :: weft_dense
    integer(c_size_t) :: size = 40
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int) :: type = 0
    integer(c_int) :: order = 1
    type(c_ptr) :: values = c_null_ptr
  end type

  type, bind(C) :: weft_field
    integer(c_size_t) :: size = 40
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: points = 0
    integer(c_int) :: levels = 0
    type(c_ptr) :: values = c_null_ptr
    integer(c_int64_t) :: slots = 0
  end type

  type, bind(C) :: weft_csr
    integer(c_size_t) :: size = 64
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    type(c_ptr) :: row_start = c_null_ptr
    type(c_ptr) :: columns = c_null_ptr
    type(c_ptr) :: values = c_null_ptr
    integer(c_int) :: start_type = 2
    integer(c_int) :: index_type = 2
    integer(c_int) :: value_type = 0
    integer(c_int) :: base = 1
  end type

  type, bind(C) :: weft_triplets
    integer(c_size_t) :: size = 72
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: row_indices = c_null_ptr
    type(c_ptr) :: columns = c_null_ptr
    type(c_ptr) :: values = c_null_ptr
    integer(c_int) :: index_type = 2
    integer(c_int) :: value_type = 0
    integer(c_int) :: base = 1
  end type

  type, bind(C) :: weft_matrix_options
    integer(c_size_t) :: size = 56
    integer(c_int) :: mode = 0
    integer(c_int) :: format = 0
    integer(c_int64_t) :: local_rows = -1
    integer(c_int64_t) :: local_cols = -1
    integer(c_int) :: transport = 0
    integer(c_int) :: reproducible = 0
    integer(c_int64_t) :: block_size = -1
    integer(c_int) :: keep_order = 0
  end type

  type, bind(C) :: weft_matrix_info
    integer(c_size_t) :: size = 136
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: cols = 0
    integer(c_int64_t) :: entries = 0
    integer(c_int64_t) :: first_row = 0
    integer(c_int64_t) :: local_rows = 0
    integer(c_int64_t) :: first_col = 0
    integer(c_int64_t) :: local_cols = 0
    integer(c_int64_t) :: local_entries = 0
    integer(c_int64_t) :: sent_bytes = 0
    integer(c_int64_t) :: received_bytes = 0
    integer(c_int64_t) :: streamed_bytes = 0
    integer(c_int64_t) :: held_bytes = 0
    integer(c_int) :: mode = 0
    integer(c_int) :: format = 0
    type(c_ptr) :: description = c_null_ptr
    integer(c_int64_t) :: given_values = 0
    integer(c_int) :: value_type = 0
  end type

  type, bind(C) :: weft_matrix_timing
    integer(c_size_t) :: size = 40
    real(c_double) :: seconds = 0
    real(c_double) :: exchange_seconds = 0
    real(c_double) :: kernel_seconds = 0
    real(c_double) :: hidden = 0
  end type

  type, bind(C) :: weft_row_partition_options
    integer(c_size_t) :: size = 16
    integer(c_int) :: block_size = -1
    integer(c_int) :: always = 0
  end type

  type, bind(C) :: weft_row_partition_info
    integer(c_size_t) :: size = 80
    integer(c_int) :: is_renumbered = 0
    integer(c_int) :: block_size = 0
    integer(c_int64_t) :: given_sent = 0
    integer(c_int64_t) :: sent = 0
    type(c_ptr) :: why = c_null_ptr
    integer(c_int64_t) :: given_first_row = 0
    integer(c_int64_t) :: given_rows = 0
    integer(c_int64_t) :: first_row = 0
    integer(c_int64_t) :: local_rows = 0
    integer(c_int) :: value_type = 0
  end type

  type, bind(C) :: weft_linear_operator
    integer(c_size_t) :: size = 56
    integer(c_int64_t) :: rows = 0
    type(c_funptr) :: apply = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    type(c_ptr) :: diagonal = c_null_ptr
    integer(c_int) :: type = 0
    integer(c_int) :: is_symmetric = 0
    integer(c_int) :: reproducible = 0
  end type

  type, bind(C) :: weft_solver_options
    integer(c_size_t) :: size = 104
    integer(c_int) :: method = 0
    integer(c_int) :: precond = 0
    integer(c_int) :: restart = -1
    integer(c_int) :: block_size = -1
    integer(c_int) :: degree = -1
    type(c_funptr) :: precondition = c_null_funptr
    type(c_ptr) :: precondition_user = c_null_ptr
    type(c_ptr) :: coordinates = c_null_ptr
    integer(c_int64_t) :: nodes = 0
    integer(c_int) :: dimensions = 0
    integer(c_int) :: near_null_count = 0
    type(c_ptr) :: near_null = c_null_ptr
    type(c_ptr) :: fields = c_null_ptr
    type(c_ptr) :: null_space = c_null_ptr
    integer(c_int64_t) :: null_space_count = 0
  end type

  type, bind(C) :: weft_solve_options
    integer(c_size_t) :: size = 56
    real(c_double) :: rtol = -1
    real(c_double) :: atol = 0
    integer(c_int64_t) :: max_iterations = -1
    integer(c_int) :: has_guess = 0
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: monitor_user = c_null_ptr
  end type

  type, bind(C) :: weft_solve_result
    integer(c_size_t) :: size = 64
    integer(c_int) :: reason = 0
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: residual = 0
    real(c_double) :: tolerance = 0
    real(c_double) :: norm_b = 0
    integer(c_int64_t) :: row = 0
    real(c_double) :: scaled_residual = 0
  end type

  type, bind(C) :: weft_solver_info
    integer(c_size_t) :: size = 80
    integer(c_int) :: method = 0
    integer(c_int) :: precond = 0
    integer(c_int) :: is_symmetric = 0
    integer(c_int) :: vectors = 0
    integer(c_int64_t) :: held_bytes = 0
    type(c_ptr) :: description = c_null_ptr
    type(c_ptr) :: why = c_null_ptr
    integer(c_int64_t) :: local_rows = 0
    integer(c_int) :: value_type = 0
    real(c_double) :: operator_complexity = 0
    integer(c_int) :: levels = 0
  end type

  type, bind(C) :: weft_level_info
    integer(c_size_t) :: size = 48
    integer(c_int64_t) :: rows = 0
    integer(c_int64_t) :: entries = 0
    integer(c_int64_t) :: held_bytes = 0
    integer(c_int) :: entry_type = 0
    integer(c_int) :: vector_type = 0
    integer(c_int) :: block_size = 0
    integer(c_int) :: ranks = 0
  end type

  type, bind(C) :: weft_spmm_info
    integer(c_size_t) :: size = 80
    integer(c_int64_t) :: local_rows = 0
    integer(c_int64_t) :: local_cols = 0
    integer(c_int64_t) :: sent_bytes = 0
    integer(c_int64_t) :: received_bytes = 0
    integer(c_int64_t) :: sent_messages = 0
    integer(c_int64_t) :: held_bytes = 0
    integer(c_int) :: vectors = 0
    integer(c_int) :: order = 1
    integer(c_int) :: value_type = 0
    type(c_ptr) :: description = c_null_ptr
  end type

  type, bind(C) :: weft_stencil_input
    integer(c_size_t) :: size = 88
    integer(c_int) :: points = 0
    integer(c_int) :: width = 0
    type(c_ptr) :: neighbours = c_null_ptr
    type(c_ptr) :: weights(8) = c_null_ptr
  end type

  type, bind(C) :: weft_stencil_options
    integer(c_size_t) :: size = 88
    integer(c_int) :: levels = 1
    integer(c_int) :: type = 0
    type(c_ptr) :: variant = c_null_ptr
    integer(c_int) :: exchange = 1
    integer(c_int) :: layout = 0
    integer(c_int64_t) :: nproma = 0
    integer(c_int64_t) :: first = 1
    integer(c_int64_t) :: end = -1
    integer(c_int) :: transport = 0
    integer(c_int) :: block = -1
    integer(c_int) :: levels_per_thread = -1
    integer(c_int) :: register_cap = -1
    integer(c_int64_t) :: rough = 0
    integer(c_int) :: first_row = 1
    integer(c_int) :: last_row = -1
  end type

  type, bind(C) :: weft_stencil_trial
    integer(c_size_t) :: size = 32
    integer(c_int) :: block = 0
    integer(c_int) :: levels_per_thread = 0
    integer(c_int) :: register_cap = 0
    integer(c_int) :: registers = 0
    real(c_double) :: seconds = 0
  end type

  type, bind(C) :: weft_stencil_info
    integer(c_size_t) :: size = 200
    integer(c_int) :: inputs = 0
    integer(c_int) :: outputs = 0
    integer(c_int) :: input_points(8) = 0
    integer(c_int) :: output_points = 0
    integer(c_int64_t) :: elements(0:2) = 0
    integer(c_int) :: reads = 0
    integer(c_int64_t) :: points = 0
    integer(c_int64_t) :: rim_points = 0
    integer(c_int64_t) :: least_bytes = 0
    integer(c_int64_t) :: sent_bytes = 0
    integer(c_int64_t) :: received_bytes = 0
    integer(c_int64_t) :: held_bytes = 0
    integer(c_int64_t) :: intermediate_bytes = 0
    integer(c_int) :: block = 0
    integer(c_int) :: levels_per_thread = 0
    integer(c_int) :: register_cap = 0
    integer(c_int) :: registers = 0
    type(c_ptr) :: variant = c_null_ptr
    type(c_ptr) :: description = c_null_ptr
    integer(c_int64_t) :: nproma = 0
    integer(c_int) :: layout = 0
    integer(c_int) :: levels = 0
    integer(c_int) :: type = 0
  end type

  type, bind(C) :: weft_index_list
    integer(c_size_t) :: size = 48
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: indices = c_null_ptr
    type(c_ptr) :: blocks = c_null_ptr
    integer(c_int) :: index_type = 2
    integer(c_int) :: base = 1
    integer(c_int64_t) :: whole_dims = 0
  end type

  type, bind(C) :: weft_view
    integer(c_size_t) :: size = 152
    type(c_ptr) :: array = c_null_ptr
    integer(c_int64_t) :: offset = 0
    integer(c_int64_t) :: extent(6) = 0
    integer(c_int64_t) :: stride(6) = 0
    type(c_ptr) :: picks = c_null_ptr
    integer(c_int64_t) :: element_bytes = 1
    integer(c_int) :: type = 0
    integer(c_int) :: memory = 0
    integer(c_int) :: order = 1
    integer(c_int) :: dims = 0
  end type

  interface
    function c_weft_version() result(answer) bind(C, name="weft_version")
      import
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_last_error() result(answer) bind(C, name="weft_last_error")
      import
      type(c_ptr) :: answer
    end function
  end interface

  interface
    subroutine c_weft_explain_failure(cause) bind(C, name="weft_explain_failure")
      import
      character(kind=c_char), intent(in) :: cause(*)
    end subroutine
  end interface

  interface weft_exchange_create_allreduce
    function c_weft_exchange_create_allreduce(ctx, sent, received, reduction, options, plan) &
        result(answer) bind(C, name="weft_exchange_create_allreduce")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: sent
      type(weft_view), intent(in) :: received
      integer(c_int), value :: reduction
      type(weft_exchange_options), intent(in), optional :: options
      type(weft_exchange), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_create_broadcast
    function c_weft_exchange_create_broadcast(ctx, view, root, options, plan) result(answer) &
        bind(C, name="weft_exchange_create_broadcast")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: view
      integer(c_int), value :: root
      type(weft_exchange_options), intent(in), optional :: options
      type(weft_exchange), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_exchange_create_allgather(ctx, sent, received, starts, options, plan) &
        result(answer) bind(C, name="weft_exchange_create_allgather")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: sent
      type(weft_view), intent(in) :: received
      integer(c_int64_t), intent(in), optional :: starts(*)
      type(weft_exchange_options), intent(in), optional :: options
      type(weft_exchange), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_exchange_create_alltoall(ctx, sent, sent_counts, sent_starts, received, &
        received_counts, received_starts, options, plan) result(answer) bind(C, &
        name="weft_exchange_create_alltoall")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: sent
      integer(c_int64_t), intent(in), optional :: sent_counts(*)
      integer(c_int64_t), intent(in), optional :: sent_starts(*)
      type(weft_view), intent(in) :: received
      integer(c_int64_t), intent(in), optional :: received_counts(*)
      integer(c_int64_t), intent(in), optional :: received_starts(*)
      type(weft_exchange_options), intent(in), optional :: options
      type(weft_exchange), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_context_create
    function c_weft_context_create(options, ctx) result(answer) bind(C, &
        name="weft_context_create")
      import
      type(weft_context_options), intent(in), optional :: options
      type(weft_context), intent(inout) :: ctx
      integer(c_int) :: answer
    end function
  end interface

  interface weft_context_create_fortran
    function c_weft_context_create_fortran(comm, options, ctx) result(answer) bind(C, &
        name="weft_context_create_fortran")
      import
      integer(c_int), value :: comm
      type(weft_context_options), intent(in), optional :: options
      type(weft_context), intent(inout) :: ctx
      integer(c_int) :: answer
    end function
  end interface

  interface weft_context_destroy
    subroutine c_weft_context_destroy(ctx) bind(C, name="weft_context_destroy")
      import
      type(weft_context), intent(inout) :: ctx
    end subroutine
  end interface

  interface weft_context_get_info
    function c_weft_context_get_info(ctx, info) result(answer) bind(C, &
        name="weft_context_get_info")
      import
      type(weft_context), value :: ctx
      type(weft_context_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_context_set_stream
    function c_weft_context_set_stream(ctx, stream) result(answer) bind(C, &
        name="weft_context_set_stream")
      import
      type(weft_context), value :: ctx
      type(c_ptr), value :: stream
      integer(c_int) :: answer
    end function
  end interface

  interface weft_context_set_interrupt
    function c_weft_context_set_interrupt(ctx, is_interrupted, user) result(answer) bind(C, &
        name="weft_context_set_interrupt")
      import
      type(weft_context), value :: ctx
      type(c_funptr), value :: is_interrupted
      type(c_ptr), value :: user
      integer(c_int) :: answer
    end function
  end interface

  interface weft_context_set_sole_thread
    function c_weft_context_set_sole_thread(ctx, is_sole_thread, user) result(answer) bind(C, &
        name="weft_context_set_sole_thread")
      import
      type(weft_context), value :: ctx
      type(c_funptr), value :: is_sole_thread
      type(c_ptr), value :: user
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_context_require_same(ctx, value, what) result(answer) bind(C, &
        name="weft_context_require_same")
      import
      type(weft_context), value :: ctx
      integer(c_int64_t), value :: value
      character(kind=c_char), intent(in) :: what(*)
      integer(c_int) :: answer
    end function
  end interface

  interface weft_context_wait
    function c_weft_context_wait(ctx) result(answer) bind(C, name="weft_context_wait")
      import
      type(weft_context), value :: ctx
      integer(c_int) :: answer
    end function
  end interface

  interface weft_malloc
    function c_weft_malloc(ctx, bytes, memory) result(answer) bind(C, name="weft_malloc")
      import
      type(weft_context), value :: ctx
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: memory
      integer(c_int) :: answer
    end function
  end interface

  interface weft_free
    subroutine c_weft_free(ctx, memory) bind(C, name="weft_free")
      import
      type(weft_context), value :: ctx
      type(c_ptr), value :: memory
    end subroutine
  end interface

  interface weft_copy
    function c_weft_copy(ctx, to, from, bytes) result(answer) bind(C, name="weft_copy")
      import
      type(weft_context), value :: ctx
      type(c_ptr), value :: to
      type(c_ptr), value :: from
      integer(c_size_t), value :: bytes
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_transport_name(transport) result(answer) bind(C, name="weft_transport_name")
      import
      integer(c_int), value :: transport
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_diffusion_create(grid, namelist, terrain, options, plan) result(answer) &
        bind(C, name="weft_diffusion_create")
      import
      type(weft_grid), value :: grid
      type(weft_diffusion_namelist), intent(in) :: namelist
      type(weft_terrain), intent(in) :: terrain
      type(weft_diffusion_options), intent(in), optional :: options
      type(weft_diffusion), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_diffusion_destroy
    subroutine c_weft_diffusion_destroy(plan) bind(C, name="weft_diffusion_destroy")
      import
      type(weft_diffusion), intent(inout) :: plan
    end subroutine
  end interface

  interface
    function c_weft_diffusion_apply(plan, fields, dtime, initial_run) result(answer) bind(C, &
        name="weft_diffusion_apply")
      import
      type(weft_diffusion), value :: plan
      type(weft_diffusion_fields), intent(in) :: fields(*)
      real(c_double), value :: dtime
      integer(c_int), value :: initial_run
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_diffusion(graph, name, plan, fields, dtime, initial_run, node) &
        result(answer) bind(C, name="weft_graph_add_diffusion")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_diffusion), value :: plan
      type(weft_diffusion_fields), intent(in) :: fields(*)
      real(c_double), value :: dtime
      integer(c_int), value :: initial_run
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_diffusion_get_info
    function c_weft_diffusion_get_info(plan, info) result(answer) bind(C, &
        name="weft_diffusion_get_info")
      import
      type(weft_diffusion), value :: plan
      type(weft_diffusion_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_create
    function c_weft_exchange_create(ctx, options, plan) result(answer) bind(C, &
        name="weft_exchange_create")
      import
      type(weft_context), value :: ctx
      type(weft_exchange_options), intent(in), optional :: options
      type(weft_exchange), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_add_send
    function c_weft_exchange_add_send(plan, view, peer, tag, options) result(answer) bind(C, &
        name="weft_exchange_add_send")
      import
      type(weft_exchange), value :: plan
      type(weft_view), intent(in) :: view
      integer(c_int), value :: peer
      integer(c_int), value :: tag
      type(weft_transfer_options), intent(in), optional :: options
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_add_receive
    function c_weft_exchange_add_receive(plan, view, peer, tag, options) result(answer) bind(C, &
        name="weft_exchange_add_receive")
      import
      type(weft_exchange), value :: plan
      type(weft_view), intent(in) :: view
      integer(c_int), value :: peer
      integer(c_int), value :: tag
      type(weft_transfer_options), intent(in), optional :: options
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_commit
    function c_weft_exchange_commit(plan) result(answer) bind(C, name="weft_exchange_commit")
      import
      type(weft_exchange), value :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_begin
    function c_weft_exchange_begin(plan) result(answer) bind(C, name="weft_exchange_begin")
      import
      type(weft_exchange), value :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_begin_reverse
    function c_weft_exchange_begin_reverse(plan, reduction) result(answer) bind(C, &
        name="weft_exchange_begin_reverse")
      import
      type(weft_exchange), value :: plan
      integer(c_int), value :: reduction
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_test
    function c_weft_exchange_test(plan, done) result(answer) bind(C, name="weft_exchange_test")
      import
      type(weft_exchange), value :: plan
      integer(c_int), intent(inout) :: done
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_end
    function c_weft_exchange_end(plan, timeout_seconds) result(answer) bind(C, &
        name="weft_exchange_end")
      import
      type(weft_exchange), value :: plan
      real(c_double), value :: timeout_seconds
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_run
    function c_weft_exchange_run(plan) result(answer) bind(C, name="weft_exchange_run")
      import
      type(weft_exchange), value :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_swap
    function c_weft_exchange_swap(plan, array, other) result(answer) bind(C, &
        name="weft_exchange_swap")
      import
      type(weft_exchange), value :: plan
      type(c_ptr), value :: array
      type(c_ptr), value :: other
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_destroy
    subroutine c_weft_exchange_destroy(plan) bind(C, name="weft_exchange_destroy")
      import
      type(weft_exchange), intent(inout) :: plan
    end subroutine
  end interface

  interface weft_exchange_get_info
    function c_weft_exchange_get_info(plan, info) result(answer) bind(C, &
        name="weft_exchange_get_info")
      import
      type(weft_exchange), value :: plan
      type(weft_exchange_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_exchange_get_transfer
    function c_weft_exchange_get_transfer(plan, number, info) result(answer) bind(C, &
        name="weft_exchange_get_transfer")
      import
      type(weft_exchange), value :: plan
      integer(c_int64_t), value :: number
      type(weft_transfer_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_view_get_needs
    function c_weft_view_get_needs(ctx, view, needs) result(answer) bind(C, &
        name="weft_view_get_needs")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: view
      type(weft_transfer_info), intent(inout) :: needs
      integer(c_int) :: answer
    end function
  end interface

  interface weft_send
    function c_weft_send(ctx, view, peer, tag) result(answer) bind(C, name="weft_send")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: view
      integer(c_int), value :: peer
      integer(c_int), value :: tag
      integer(c_int) :: answer
    end function
  end interface

  interface weft_receive
    function c_weft_receive(ctx, view, peer, tag) result(answer) bind(C, name="weft_receive")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: view
      integer(c_int), value :: peer
      integer(c_int), value :: tag
      integer(c_int) :: answer
    end function
  end interface

  interface weft_send_receive
    function c_weft_send_receive(ctx, sent, to, received, from, tag) result(answer) bind(C, &
        name="weft_send_receive")
      import
      type(weft_context), value :: ctx
      type(weft_view), intent(in) :: sent
      integer(c_int), value :: to
      type(weft_view), intent(in) :: received
      integer(c_int), value :: from
      integer(c_int), value :: tag
      integer(c_int) :: answer
    end function
  end interface

  interface weft_gemm_create
    function c_weft_gemm_create(ctx, problem, options, gemm) result(answer) bind(C, &
        name="weft_gemm_create")
      import
      type(weft_context), value :: ctx
      type(weft_gemm_problem), intent(in) :: problem
      type(weft_gemm_options), intent(in), optional :: options
      type(weft_gemm), intent(inout) :: gemm
      integer(c_int) :: answer
    end function
  end interface

  interface weft_gemm_destroy
    subroutine c_weft_gemm_destroy(gemm) bind(C, name="weft_gemm_destroy")
      import
      type(weft_gemm), intent(inout) :: gemm
    end subroutine
  end interface

  interface weft_gemm_run
    function c_weft_gemm_run(gemm, alpha, a, b, beta, c) result(answer) bind(C, &
        name="weft_gemm_run")
      import
      type(weft_gemm), value :: gemm
      real(c_double), value :: alpha
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      real(c_double), value :: beta
      type(c_ptr), value :: c
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_gemm(graph, name, gemm, alpha, a, b, beta, c, node) result(answer) &
        bind(C, name="weft_graph_add_gemm")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_gemm), value :: gemm
      type(c_ptr), value :: alpha
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      type(c_ptr), value :: beta
      type(c_ptr), value :: c
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_gemm_tune
    function c_weft_gemm_tune(gemm, a, b, c) result(answer) bind(C, name="weft_gemm_tune")
      import
      type(weft_gemm), value :: gemm
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      type(c_ptr), value :: c
      integer(c_int) :: answer
    end function
  end interface

  interface weft_gemm_time
    function c_weft_gemm_time(gemm, a, b, c, repeats, seconds) result(answer) bind(C, &
        name="weft_gemm_time")
      import
      type(weft_gemm), value :: gemm
      type(c_ptr), value :: a
      type(c_ptr), value :: b
      type(c_ptr), value :: c
      integer(c_int), value :: repeats
      real(c_double), intent(inout) :: seconds
      integer(c_int) :: answer
    end function
  end interface

  interface weft_gemm_get_info
    function c_weft_gemm_get_info(gemm, info) result(answer) bind(C, name="weft_gemm_get_info")
      import
      type(weft_gemm), value :: gemm
      type(weft_gemm_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_gemm_schedule_name(schedule) result(answer) bind(C, &
        name="weft_gemm_schedule_name")
      import
      integer(c_int), value :: schedule
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_gemm_reduction_name(reduction) result(answer) bind(C, &
        name="weft_gemm_reduction_name")
      import
      integer(c_int), value :: reduction
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_tile_order_name(order) result(answer) bind(C, name="weft_tile_order_name")
      import
      integer(c_int), value :: order
      type(c_ptr) :: answer
    end function
  end interface

  interface weft_graph_create
    function c_weft_graph_create(ctx, graph) result(answer) bind(C, name="weft_graph_create")
      import
      type(weft_context), value :: ctx
      type(weft_graph), intent(inout) :: graph
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_destroy
    subroutine c_weft_graph_destroy(graph) bind(C, name="weft_graph_destroy")
      import
      type(weft_graph), intent(inout) :: graph
    end subroutine
  end interface

  interface weft_graph_add_kernel
    function c_weft_graph_add_kernel(graph, kernel, node) result(answer) bind(C, &
        name="weft_graph_add_kernel")
      import
      type(weft_graph), value :: graph
      type(weft_node), intent(in) :: kernel
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_add_host
    function c_weft_graph_add_host(graph, function, node) result(answer) bind(C, &
        name="weft_graph_add_host")
      import
      type(weft_graph), value :: graph
      type(weft_node), intent(in) :: function
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_copy(graph, name, from, to, node) result(answer) bind(C, &
        name="weft_graph_add_copy")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_view), intent(in) :: from
      type(weft_view), intent(in) :: to
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_exchange(graph, name, plan, node) result(answer) bind(C, &
        name="weft_graph_add_exchange")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_exchange), value :: plan
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_reverse(graph, name, plan, reduction, node) result(answer) bind(C, &
        name="weft_graph_add_reverse")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_exchange), value :: plan
      integer(c_int), value :: reduction
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_allreduce(graph, name, sent, received, reduction, node) &
        result(answer) bind(C, name="weft_graph_add_allreduce")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_view), intent(in) :: sent
      type(weft_view), intent(in) :: received
      integer(c_int), value :: reduction
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_barrier(graph, name, node) result(answer) bind(C, &
        name="weft_graph_add_barrier")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_add_edge
    function c_weft_graph_add_edge(graph, earlier, later) result(answer) bind(C, &
        name="weft_graph_add_edge")
      import
      type(weft_graph), value :: graph
      integer(c_int), value :: earlier
      integer(c_int), value :: later
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_repeat(graph, name, times, body, node) result(answer) bind(C, &
        name="weft_graph_add_repeat")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: times
      type(weft_graph), intent(inout) :: body
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_every(graph, name, period, body, node) result(answer) bind(C, &
        name="weft_graph_add_every")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: period
      type(weft_graph), intent(inout) :: body
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_until(graph, name, scalar, side, bound, limit, body, node) &
        result(answer) bind(C, name="weft_graph_add_until")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), value :: scalar
      integer(c_int), value :: side
      real(c_double), value :: bound
      integer(c_int64_t), value :: limit
      type(weft_graph), intent(inout) :: body
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_set_cost
    function c_weft_graph_set_cost(graph, node, cost) result(answer) bind(C, &
        name="weft_graph_set_cost")
      import
      type(weft_graph), value :: graph
      integer(c_int), value :: node
      real(c_double), value :: cost
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_add_scalar
    function c_weft_graph_add_scalar(graph, value, scalar) result(answer) bind(C, &
        name="weft_graph_add_scalar")
      import
      type(weft_graph), value :: graph
      real(c_double), value :: value
      type(c_ptr), intent(inout) :: scalar
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_set_scalar
    function c_weft_graph_set_scalar(graph, scalar, value) result(answer) bind(C, &
        name="weft_graph_set_scalar")
      import
      type(weft_graph), value :: graph
      type(c_ptr), value :: scalar
      real(c_double), value :: value
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_get_scalar
    function c_weft_graph_get_scalar(graph, scalar, value) result(answer) bind(C, &
        name="weft_graph_get_scalar")
      import
      type(weft_graph), value :: graph
      type(c_ptr), value :: scalar
      real(c_double), intent(inout) :: value
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_rotation(graph, arrays, count) result(answer) bind(C, &
        name="weft_graph_add_rotation")
      import
      type(weft_graph), value :: graph
      type(c_ptr), intent(in) :: arrays(*)
      integer(c_int), value :: count
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_build
    function c_weft_graph_build(graph, options) result(answer) bind(C, name="weft_graph_build")
      import
      type(weft_graph), value :: graph
      type(weft_graph_options), intent(in), optional :: options
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_run
    function c_weft_graph_run(graph, steps) result(answer) bind(C, name="weft_graph_run")
      import
      type(weft_graph), value :: graph
      integer(c_int64_t), value :: steps
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_run_until
    function c_weft_graph_run_until(graph, most_steps, every, stop, user, steps) result(answer) &
        bind(C, name="weft_graph_run_until")
      import
      type(weft_graph), value :: graph
      integer(c_int64_t), value :: most_steps
      integer(c_int64_t), value :: every
      type(c_funptr), value :: stop
      type(c_ptr), value :: user
      integer(c_int64_t), intent(inout) :: steps
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_swap
    function c_weft_graph_swap(graph, array, other) result(answer) bind(C, name="weft_graph_swap")
      import
      type(weft_graph), value :: graph
      type(c_ptr), value :: array
      type(c_ptr), value :: other
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_get_array
    function c_weft_graph_get_array(graph, recorded, array) result(answer) bind(C, &
        name="weft_graph_get_array")
      import
      type(weft_graph), value :: graph
      type(c_ptr), value :: recorded
      type(c_ptr), intent(inout) :: array
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_tune
    function c_weft_graph_tune(graph, seconds) result(answer) bind(C, name="weft_graph_tune")
      import
      type(weft_graph), value :: graph
      real(c_double), value :: seconds
      integer(c_int) :: answer
    end function
  end interface

  interface weft_trace_start
    function c_weft_trace_start(ctx) result(answer) bind(C, name="weft_trace_start")
      import
      type(weft_context), value :: ctx
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_get_info
    function c_weft_graph_get_info(graph, info) result(answer) bind(C, name="weft_graph_get_info")
      import
      type(weft_graph), value :: graph
      type(weft_graph_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_get_options
    function c_weft_graph_get_options(graph, options) result(answer) bind(C, &
        name="weft_graph_get_options")
      import
      type(weft_graph), value :: graph
      type(weft_graph_options), intent(inout) :: options
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_get_node
    function c_weft_graph_get_node(graph, node, info) result(answer) bind(C, &
        name="weft_graph_get_node")
      import
      type(weft_graph), value :: graph
      integer(c_int), value :: node
      type(weft_node_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_get_wait
    function c_weft_graph_get_wait(graph, number, earlier, later) result(answer) bind(C, &
        name="weft_graph_get_wait")
      import
      type(weft_graph), value :: graph
      integer(c_int64_t), value :: number
      integer(c_int), intent(inout) :: earlier
      integer(c_int), intent(inout) :: later
      integer(c_int) :: answer
    end function
  end interface

  interface weft_graph_check
    function c_weft_graph_check(graph) result(answer) bind(C, name="weft_graph_check")
      import
      type(weft_graph), value :: graph
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_fields(graph, halo, fields, field_count) result(answer) bind(C, &
        name="weft_graph_add_fields")
      import
      type(weft_graph), value :: graph
      type(weft_halo), intent(in) :: halo
      type(weft_view), intent(in) :: fields(*)
      integer(c_int), value :: field_count
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_mesh_fields(graph, ghosts, fields, field_count) result(answer) &
        bind(C, name="weft_graph_add_mesh_fields")
      import
      type(weft_graph), value :: graph
      type(weft_ghosts), intent(in) :: ghosts
      type(weft_view), intent(in) :: fields(*)
      integer(c_int), value :: field_count
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_box_kernel(graph, kernel, reach, offset, extent, node) &
        result(answer) bind(C, name="weft_graph_add_box_kernel")
      import
      type(weft_graph), value :: graph
      type(weft_node), intent(in) :: kernel
      integer(c_int), intent(in), optional :: reach(*)
      integer(c_int64_t), intent(in), optional :: offset(*)
      integer(c_int64_t), intent(in), optional :: extent(*)
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_mesh_kernel(graph, kernel, neighbours, points, node) result(answer) &
        bind(C, name="weft_graph_add_mesh_kernel")
      import
      type(weft_graph), value :: graph
      type(weft_node), intent(in) :: kernel
      type(weft_view), intent(in), optional :: neighbours(*)
      integer(c_int64_t), value :: points
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_reduction(graph, name, x, reduction, scalar, node) result(answer) &
        bind(C, name="weft_graph_add_reduction")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_view), intent(in) :: x
      integer(c_int), value :: reduction
      type(c_ptr), value :: scalar
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_norm(graph, name, x, norm, scalar, node) result(answer) bind(C, &
        name="weft_graph_add_norm")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_view), intent(in) :: x
      integer(c_int), value :: norm
      type(c_ptr), value :: scalar
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_dot(graph, name, x, y, scalar, node) result(answer) bind(C, &
        name="weft_graph_add_dot")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_view), intent(in) :: x
      type(weft_view), intent(in) :: y
      type(c_ptr), value :: scalar
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_update(graph, name, a, x, b, y, w, node) result(answer) bind(C, &
        name="weft_graph_add_update")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_factor), intent(in), optional :: a
      type(weft_view), intent(in), optional :: x
      type(weft_factor), intent(in), optional :: b
      type(weft_view), intent(in), optional :: y
      type(weft_view), intent(in) :: w
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_hadamard(graph, name, a, x, y, w, node) result(answer) bind(C, &
        name="weft_graph_add_hadamard")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_factor), intent(in), optional :: a
      type(weft_view), intent(in) :: x
      type(weft_view), intent(in) :: y
      type(weft_view), intent(in) :: w
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_assignment(graph, name, a, least, most, scalar, node) result(answer) &
        bind(C, name="weft_graph_add_assignment")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_factor), intent(in) :: a
      real(c_double), value :: least
      real(c_double), value :: most
      type(c_ptr), value :: scalar
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_grid_create
    function c_weft_grid_create(ctx, decomposition, grid) result(answer) bind(C, &
        name="weft_grid_create")
      import
      type(weft_context), value :: ctx
      type(weft_decomposition), intent(in) :: decomposition
      type(weft_grid), intent(inout) :: grid
      integer(c_int) :: answer
    end function
  end interface

  interface weft_grid_set_table
    function c_weft_grid_set_table(grid, name, table) result(answer) bind(C, &
        name="weft_grid_set_table")
      import
      type(weft_grid), value :: grid
      integer(c_int), value :: name
      type(weft_table), intent(in) :: table
      integer(c_int) :: answer
    end function
  end interface

  interface weft_grid_get_table
    function c_weft_grid_get_table(grid, name, table) result(answer) bind(C, &
        name="weft_grid_get_table")
      import
      type(weft_grid), value :: grid
      integer(c_int), value :: name
      type(weft_table), intent(inout) :: table
      integer(c_int) :: answer
    end function
  end interface

  interface weft_grid_get_boundary_rows
    function c_weft_grid_get_boundary_rows(grid, points, rows) result(answer) bind(C, &
        name="weft_grid_get_boundary_rows")
      import
      type(weft_grid), value :: grid
      integer(c_int), value :: points
      integer(c_int), intent(inout) :: rows(*)
      integer(c_int) :: answer
    end function
  end interface

  interface weft_grid_destroy
    subroutine c_weft_grid_destroy(grid) bind(C, name="weft_grid_destroy")
      import
      type(weft_grid), intent(inout) :: grid
    end subroutine
  end interface

  interface weft_grid_get_info
    function c_weft_grid_get_info(grid, info) result(answer) bind(C, name="weft_grid_get_info")
      import
      type(weft_grid), value :: grid
      type(weft_grid_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_exchange_create_halo(ctx, halo, fields, field_count, options, plan) &
        result(answer) bind(C, name="weft_exchange_create_halo")
      import
      type(weft_context), value :: ctx
      type(weft_halo), intent(in) :: halo
      type(weft_view), intent(in) :: fields(*)
      integer(c_int), value :: field_count
      type(weft_exchange_options), intent(in), optional :: options
      type(weft_exchange), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_exchange_create_ghosts(ctx, ghosts, fields, ghost_fields, field_count, &
        options, plan) result(answer) bind(C, name="weft_exchange_create_ghosts")
      import
      type(weft_context), value :: ctx
      type(weft_ghosts), intent(in) :: ghosts
      type(weft_view), intent(in) :: fields(*)
      type(weft_view), intent(in), optional :: ghost_fields(*)
      integer(c_int), value :: field_count
      type(weft_exchange_options), intent(in), optional :: options
      type(weft_exchange), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_csr_load(ctx, source, value_type, csr) result(answer) bind(C, &
        name="weft_csr_load")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: source(*)
      integer(c_int), value :: value_type
      type(weft_csr), intent(inout) :: csr
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_csr_load_as_stored(ctx, source, precision, csr) result(answer) bind(C, &
        name="weft_csr_load_as_stored")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: source(*)
      integer(c_int), value :: precision
      type(weft_csr), intent(inout) :: csr
      integer(c_int) :: answer
    end function
  end interface

  interface weft_csr_align
    function c_weft_csr_align(ctx, block_size, csr) result(answer) bind(C, name="weft_csr_align")
      import
      type(weft_context), value :: ctx
      integer(c_int), value :: block_size
      type(weft_csr), intent(inout) :: csr
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_csr_write(ctx, path, csr) result(answer) bind(C, name="weft_csr_write")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      type(weft_csr), intent(in) :: csr
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_rhs_find(ctx, source, is_there) result(answer) bind(C, name="weft_rhs_find")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: source(*)
      integer(c_int), intent(inout) :: is_there
      integer(c_int) :: answer
    end function
  end interface

  interface weft_csr_free
    subroutine c_weft_csr_free(csr) bind(C, name="weft_csr_free")
      import
      type(weft_csr), intent(inout) :: csr
    end subroutine
  end interface

  interface
    function c_weft_vector_read(ctx, path, type, count, values) result(answer) bind(C, &
        name="weft_vector_read")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: count
      type(c_ptr), value :: values
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_vector_write(ctx, path, type, count, values) result(answer) bind(C, &
        name="weft_vector_write")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: count
      type(c_ptr), value :: values
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_history_write(path, residuals, count, tolerance) result(answer) bind(C, &
        name="weft_history_write")
      import
      character(kind=c_char), intent(in) :: path(*)
      real(c_double), intent(in) :: residuals(*)
      integer(c_int64_t), value :: count
      real(c_double), value :: tolerance
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_pattern_write(path, csr, places) result(answer) bind(C, &
        name="weft_pattern_write")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(weft_csr), intent(in) :: csr
      integer(c_int64_t), intent(in) :: places
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_dense_read(path, dense) result(answer) bind(C, name="weft_dense_read")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(weft_dense), intent(inout) :: dense
      integer(c_int) :: answer
    end function
  end interface

  interface weft_dense_free
    subroutine c_weft_dense_free(dense) bind(C, name="weft_dense_free")
      import
      type(weft_dense), intent(inout) :: dense
    end subroutine
  end interface

  interface
    function c_weft_dense_write(path, dense) result(answer) bind(C, name="weft_dense_write")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(weft_dense), intent(in) :: dense
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_coordinates_read(source, rows, coordinates) result(answer) bind(C, &
        name="weft_coordinates_read")
      import
      character(kind=c_char), intent(in) :: source(*)
      integer(c_int64_t), value :: rows
      type(weft_dense), intent(inout) :: coordinates
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_vectors_read(ctx, path, type, rows, vectors) result(answer) bind(C, &
        name="weft_vectors_read")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: type
      integer(c_int64_t), value :: rows
      type(weft_dense), intent(inout) :: vectors
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_vectors_write(ctx, path, vectors) result(answer) bind(C, &
        name="weft_vectors_write")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      type(weft_dense), intent(in) :: vectors
      integer(c_int) :: answer
    end function
  end interface

  interface weft_convert
    function c_weft_convert(count, from_type, from, to_type, to) result(answer) bind(C, &
        name="weft_convert")
      import
      integer(c_int64_t), value :: count
      integer(c_int), value :: from_type
      type(c_ptr), value :: from
      integer(c_int), value :: to_type
      type(c_ptr), value :: to
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_grid_load(ctx, source, options, grid) result(answer) bind(C, &
        name="weft_grid_load")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: source(*)
      type(weft_grid_options), intent(in), optional :: options
      type(weft_grid), intent(inout) :: grid
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_field_read(grid, path, field) result(answer) bind(C, name="weft_field_read")
      import
      type(weft_grid), value :: grid
      character(kind=c_char), intent(in) :: path(*)
      type(weft_field), intent(inout) :: field
      integer(c_int) :: answer
    end function
  end interface

  interface weft_field_free
    subroutine c_weft_field_free(field) bind(C, name="weft_field_free")
      import
      type(weft_field), intent(inout) :: field
    end subroutine
  end interface

  interface
    function c_weft_variable_find(ctx, path, name, is_there) result(answer) bind(C, &
        name="weft_variable_find")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), intent(inout) :: is_there
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_attribute_read(ctx, path, name, values, count) result(answer) bind(C, &
        name="weft_attribute_read")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(inout) :: values(*)
      integer(c_int), value :: count
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_profile_read(ctx, path, name, values, count) result(answer) bind(C, &
        name="weft_profile_read")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(inout) :: values(*)
      integer(c_int), value :: count
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_fields_write(grid, path, type, fields, count) result(answer) bind(C, &
        name="weft_fields_write")
      import
      type(weft_grid), value :: grid
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: type
      type(weft_field), intent(in) :: fields(*)
      integer(c_int), value :: count
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_read(ctx, path, graph) result(answer) bind(C, name="weft_graph_read")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      type(weft_graph), intent(inout) :: graph
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_write_dot(graph, path) result(answer) bind(C, &
        name="weft_graph_write_dot")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_trace_write(ctx, path) result(answer) bind(C, name="weft_trace_write")
      import
      type(weft_context), value :: ctx
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_from_csr
    function c_weft_matrix_from_csr(ctx, csr, options, matrix) result(answer) bind(C, &
        name="weft_matrix_from_csr")
      import
      type(weft_context), value :: ctx
      type(weft_csr), intent(in) :: csr
      type(weft_matrix_options), intent(in), optional :: options
      type(weft_matrix), intent(inout) :: matrix
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_from_triplets
    function c_weft_matrix_from_triplets(ctx, triplets, options, matrix) result(answer) bind(C, &
        name="weft_matrix_from_triplets")
      import
      type(weft_context), value :: ctx
      type(weft_triplets), intent(in) :: triplets
      type(weft_matrix_options), intent(in), optional :: options
      type(weft_matrix), intent(inout) :: matrix
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_destroy
    subroutine c_weft_matrix_destroy(matrix) bind(C, name="weft_matrix_destroy")
      import
      type(weft_matrix), intent(inout) :: matrix
    end subroutine
  end interface

  interface weft_matrix_set_values
    function c_weft_matrix_set_values(matrix, values) result(answer) bind(C, &
        name="weft_matrix_set_values")
      import
      type(weft_matrix), value :: matrix
      type(c_ptr), value :: values
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_set_values(graph, name, matrix, values, node) result(answer) bind(C, &
        name="weft_graph_add_set_values")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_matrix), value :: matrix
      type(c_ptr), value :: values
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_multiply
    function c_weft_matrix_multiply(matrix, alpha, x, beta, y) result(answer) bind(C, &
        name="weft_matrix_multiply")
      import
      type(weft_matrix), value :: matrix
      real(c_double), value :: alpha
      type(c_ptr), value :: x
      real(c_double), value :: beta
      type(c_ptr), value :: y
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_multiply_complex
    function c_weft_matrix_multiply_complex(matrix, alpha_re, alpha_im, x, beta_re, beta_im, y) &
        result(answer) bind(C, name="weft_matrix_multiply_complex")
      import
      type(weft_matrix), value :: matrix
      real(c_double), value :: alpha_re
      real(c_double), value :: alpha_im
      type(c_ptr), value :: x
      real(c_double), value :: beta_re
      real(c_double), value :: beta_im
      type(c_ptr), value :: y
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_multiply(graph, name, matrix, alpha, x, beta, y, node) &
        result(answer) bind(C, name="weft_graph_add_multiply")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_matrix), value :: matrix
      type(c_ptr), value :: alpha
      type(c_ptr), value :: x
      type(c_ptr), value :: beta
      type(c_ptr), value :: y
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_get_order
    function c_weft_matrix_get_order(matrix, numbers) result(answer) bind(C, &
        name="weft_matrix_get_order")
      import
      type(weft_matrix), value :: matrix
      integer(c_int64_t), intent(inout) :: numbers(*)
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_multiply_ordered
    function c_weft_matrix_multiply_ordered(matrix, alpha, x, beta, y) result(answer) bind(C, &
        name="weft_matrix_multiply_ordered")
      import
      type(weft_matrix), value :: matrix
      real(c_double), value :: alpha
      type(c_ptr), value :: x
      real(c_double), value :: beta
      type(c_ptr), value :: y
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_transpose
    function c_weft_matrix_transpose(matrix, conjugate, transpose) result(answer) bind(C, &
        name="weft_matrix_transpose")
      import
      type(weft_matrix), value :: matrix
      integer(c_int), value :: conjugate
      type(weft_matrix), intent(inout) :: transpose
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_get_info
    function c_weft_matrix_get_info(matrix, info) result(answer) bind(C, &
        name="weft_matrix_get_info")
      import
      type(weft_matrix), value :: matrix
      type(weft_matrix_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_time
    function c_weft_matrix_time(matrix, x, y, repeats, timing) result(answer) bind(C, &
        name="weft_matrix_time")
      import
      type(weft_matrix), value :: matrix
      type(c_ptr), value :: x
      type(c_ptr), value :: y
      integer(c_int), value :: repeats
      type(weft_matrix_timing), intent(inout) :: timing
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_mode_name(mode) result(answer) bind(C, name="weft_mode_name")
      import
      integer(c_int), value :: mode
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_format_name(format) result(answer) bind(C, name="weft_format_name")
      import
      integer(c_int), value :: format
      type(c_ptr) :: answer
    end function
  end interface

  interface weft_row_partition_create
    function c_weft_row_partition_create(ctx, csr, options, partition) result(answer) bind(C, &
        name="weft_row_partition_create")
      import
      type(weft_context), value :: ctx
      type(weft_csr), intent(in) :: csr
      type(weft_row_partition_options), intent(in), optional :: options
      type(weft_row_partition), intent(inout) :: partition
      integer(c_int) :: answer
    end function
  end interface

  interface weft_row_partition_destroy
    subroutine c_weft_row_partition_destroy(partition) bind(C, name="weft_row_partition_destroy")
      import
      type(weft_row_partition), intent(inout) :: partition
    end subroutine
  end interface

  interface weft_row_partition_get_info
    function c_weft_row_partition_get_info(partition, info) result(answer) bind(C, &
        name="weft_row_partition_get_info")
      import
      type(weft_row_partition), value :: partition
      type(weft_row_partition_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_row_partition_get_rows
    function c_weft_row_partition_get_rows(partition, numbers) result(answer) bind(C, &
        name="weft_row_partition_get_rows")
      import
      type(weft_row_partition), value :: partition
      integer(c_int64_t), intent(inout) :: numbers(*)
      integer(c_int) :: answer
    end function
  end interface

  interface weft_row_partition_forward
    function c_weft_row_partition_forward(partition, given, moved) result(answer) bind(C, &
        name="weft_row_partition_forward")
      import
      type(weft_row_partition), value :: partition
      type(c_ptr), value :: given
      type(c_ptr), value :: moved
      integer(c_int) :: answer
    end function
  end interface

  interface weft_row_partition_backward
    function c_weft_row_partition_backward(partition, moved, given) result(answer) bind(C, &
        name="weft_row_partition_backward")
      import
      type(weft_row_partition), value :: partition
      type(c_ptr), value :: moved
      type(c_ptr), value :: given
      integer(c_int) :: answer
    end function
  end interface

  interface weft_matrix_from_partition
    function c_weft_matrix_from_partition(partition, csr, options, matrix) result(answer) bind(C, &
        name="weft_matrix_from_partition")
      import
      type(weft_row_partition), value :: partition
      type(weft_csr), intent(in) :: csr
      type(weft_matrix_options), intent(in), optional :: options
      type(weft_matrix), intent(inout) :: matrix
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_solver_create(matrix, options, solver) result(answer) bind(C, &
        name="weft_solver_create")
      import
      type(weft_matrix), value :: matrix
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver), intent(inout) :: solver
      integer(c_int) :: answer
    end function
  end interface

  interface weft_solver_create_for_operator
    function c_weft_solver_create_for_operator(ctx, op, options, solver) result(answer) bind(C, &
        name="weft_solver_create_for_operator")
      import
      type(weft_context), value :: ctx
      type(weft_linear_operator), intent(in) :: op
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver), intent(inout) :: solver
      integer(c_int) :: answer
    end function
  end interface

  interface weft_solver_create_preconditioner
    function c_weft_solver_create_preconditioner(matrix, options, solver) result(answer) bind(C, &
        name="weft_solver_create_preconditioner")
      import
      type(weft_matrix), value :: matrix
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver), intent(inout) :: solver
      integer(c_int) :: answer
    end function
  end interface

  interface weft_solver_precondition
    function c_weft_solver_precondition(solver, r, z) result(answer) bind(C, &
        name="weft_solver_precondition")
      import
      type(weft_solver), value :: solver
      type(c_ptr), value :: r
      type(c_ptr), value :: z
      integer(c_int) :: answer
    end function
  end interface

  interface weft_solver_destroy
    subroutine c_weft_solver_destroy(solver) bind(C, name="weft_solver_destroy")
      import
      type(weft_solver), intent(inout) :: solver
    end subroutine
  end interface

  interface weft_solver_update
    function c_weft_solver_update(solver) result(answer) bind(C, name="weft_solver_update")
      import
      type(weft_solver), value :: solver
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_solve(solver, b, x, options, result) result(answer) bind(C, name="weft_solve")
      import
      type(weft_solver), value :: solver
      type(c_ptr), value :: b
      type(c_ptr), value :: x
      type(weft_solve_options), intent(in), optional :: options
      type(weft_solve_result), intent(inout), optional :: result
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_solve_several(solver, count, order, b, x, options, results) result(answer) &
        bind(C, name="weft_solve_several")
      import
      type(weft_solver), value :: solver
      integer(c_int), value :: count
      integer(c_int), value :: order
      type(c_ptr), value :: b
      type(c_ptr), value :: x
      type(weft_solve_options), intent(in), optional :: options
      type(weft_solve_result), intent(inout) :: results(*)
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_solve(graph, name, solver, b, x, options, node) result(answer) &
        bind(C, name="weft_graph_add_solve")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_solver), value :: solver
      type(weft_view), intent(in) :: b
      type(weft_view), intent(in) :: x
      type(weft_solve_options), intent(in), optional :: options
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_get_solve_result(graph, node, result) result(answer) bind(C, &
        name="weft_graph_get_solve_result")
      import
      type(weft_graph), value :: graph
      integer(c_int), value :: node
      type(weft_solve_result), intent(inout), optional :: result
      integer(c_int) :: answer
    end function
  end interface

  interface weft_solver_get_info
    function c_weft_solver_get_info(solver, info) result(answer) bind(C, &
        name="weft_solver_get_info")
      import
      type(weft_solver), value :: solver
      type(weft_solver_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_solver_get_level
    function c_weft_solver_get_level(solver, level, info) result(answer) bind(C, &
        name="weft_solver_get_level")
      import
      type(weft_solver), value :: solver
      integer(c_int), value :: level
      type(weft_level_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_solver_method_name(method) result(answer) bind(C, &
        name="weft_solver_method_name")
      import
      integer(c_int), value :: method
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_precond_name(precond) result(answer) bind(C, name="weft_precond_name")
      import
      integer(c_int), value :: precond
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_reason_name(reason) result(answer) bind(C, name="weft_reason_name")
      import
      integer(c_int), value :: reason
      type(c_ptr) :: answer
    end function
  end interface

  interface weft_spmm_create
    function c_weft_spmm_create(matrix, vectors, order, plan) result(answer) bind(C, &
        name="weft_spmm_create")
      import
      type(weft_matrix), value :: matrix
      integer(c_int), value :: vectors
      integer(c_int), value :: order
      type(weft_spmm), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_spmm_run
    function c_weft_spmm_run(plan, alpha, x, ldx, beta, y, ldy) result(answer) bind(C, &
        name="weft_spmm_run")
      import
      type(weft_spmm), value :: plan
      real(c_double), value :: alpha
      type(c_ptr), value :: x
      integer(c_int64_t), value :: ldx
      real(c_double), value :: beta
      type(c_ptr), value :: y
      integer(c_int64_t), value :: ldy
      integer(c_int) :: answer
    end function
  end interface

  interface weft_spmm_run_complex
    function c_weft_spmm_run_complex(plan, alpha_re, alpha_im, x, ldx, beta_re, beta_im, y, ldy) &
        result(answer) bind(C, name="weft_spmm_run_complex")
      import
      type(weft_spmm), value :: plan
      real(c_double), value :: alpha_re
      real(c_double), value :: alpha_im
      type(c_ptr), value :: x
      integer(c_int64_t), value :: ldx
      real(c_double), value :: beta_re
      real(c_double), value :: beta_im
      type(c_ptr), value :: y
      integer(c_int64_t), value :: ldy
      integer(c_int) :: answer
    end function
  end interface

  interface weft_spmm_get_info
    function c_weft_spmm_get_info(plan, info) result(answer) bind(C, name="weft_spmm_get_info")
      import
      type(weft_spmm), value :: plan
      type(weft_spmm_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface weft_spmm_destroy
    subroutine c_weft_spmm_destroy(plan) bind(C, name="weft_spmm_destroy")
      import
      type(weft_spmm), intent(inout) :: plan
    end subroutine
  end interface

  interface weft_stencil_from_operator
    function c_weft_stencil_from_operator(grid, which, stencil) result(answer) bind(C, &
        name="weft_stencil_from_operator")
      import
      type(weft_grid), value :: grid
      integer(c_int), value :: which
      type(weft_stencil), intent(inout) :: stencil
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_stencil_create(grid, inputs, input_count, output_points, output_count, &
        stencil) result(answer) bind(C, name="weft_stencil_create")
      import
      type(weft_grid), value :: grid
      type(weft_stencil_input), intent(in), optional :: inputs(*)
      integer(c_int), value :: input_count
      integer(c_int), value :: output_points
      integer(c_int), value :: output_count
      type(weft_stencil), intent(inout) :: stencil
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_stencil_compose(first, second, sources, stencil) result(answer) bind(C, &
        name="weft_stencil_compose")
      import
      type(weft_stencil), value :: first
      type(weft_stencil), value :: second
      integer(c_int), intent(in), optional :: sources(*)
      type(weft_stencil), intent(inout) :: stencil
      integer(c_int) :: answer
    end function
  end interface

  interface weft_stencil_destroy
    subroutine c_weft_stencil_destroy(stencil) bind(C, name="weft_stencil_destroy")
      import
      type(weft_stencil), intent(inout) :: stencil
    end subroutine
  end interface

  interface
    function c_weft_stencil_plan_create(stencil, options, plan) result(answer) bind(C, &
        name="weft_stencil_plan_create")
      import
      type(weft_stencil), value :: stencil
      type(weft_stencil_options), intent(in), optional :: options
      type(weft_stencil_plan), intent(inout) :: plan
      integer(c_int) :: answer
    end function
  end interface

  interface weft_stencil_plan_destroy
    subroutine c_weft_stencil_plan_destroy(plan) bind(C, name="weft_stencil_plan_destroy")
      import
      type(weft_stencil_plan), intent(inout) :: plan
    end subroutine
  end interface

  interface
    function c_weft_stencil_apply(plan, inputs, outputs) result(answer) bind(C, &
        name="weft_stencil_apply")
      import
      type(weft_stencil_plan), value :: plan
      type(c_ptr), intent(in), optional :: inputs(*)
      type(c_ptr), intent(in), optional :: outputs(*)
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_graph_add_stencil(graph, name, plan, inputs, outputs, node) result(answer) &
        bind(C, name="weft_graph_add_stencil")
      import
      type(weft_graph), value :: graph
      character(kind=c_char), intent(in) :: name(*)
      type(weft_stencil_plan), value :: plan
      type(c_ptr), intent(in), optional :: inputs(*)
      type(c_ptr), intent(in), optional :: outputs(*)
      integer(c_int), intent(inout), optional :: node
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_stencil_tune(plan, inputs, outputs, report, user) result(answer) bind(C, &
        name="weft_stencil_tune")
      import
      type(weft_stencil_plan), value :: plan
      type(c_ptr), intent(in), optional :: inputs(*)
      type(c_ptr), intent(in), optional :: outputs(*)
      type(c_funptr), value :: report
      type(c_ptr), value :: user
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_stencil_time(plan, inputs, outputs, repeats, seconds) result(answer) bind(C, &
        name="weft_stencil_time")
      import
      type(weft_stencil_plan), value :: plan
      type(c_ptr), intent(in), optional :: inputs(*)
      type(c_ptr), intent(in), optional :: outputs(*)
      integer(c_int), value :: repeats
      real(c_double), intent(inout) :: seconds
      integer(c_int) :: answer
    end function
  end interface

  interface weft_stencil_get_info
    function c_weft_stencil_get_info(plan, info) result(answer) bind(C, &
        name="weft_stencil_get_info")
      import
      type(weft_stencil_plan), value :: plan
      type(weft_stencil_info), intent(inout) :: info
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_stencil_variant_name(number) result(answer) bind(C, &
        name="weft_stencil_variant_name")
      import
      integer(c_int), value :: number
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_operator_name(which) result(answer) bind(C, name="weft_operator_name")
      import
      integer(c_int), value :: which
      type(c_ptr) :: answer
    end function
  end interface

  interface
    function c_weft_view_dense(array, type, order, dims, extent, view) result(answer) bind(C, &
        name="weft_view_dense")
      import
      type(c_ptr), value :: array
      integer(c_int), value :: type
      integer(c_int), value :: order
      integer(c_int), value :: dims
      integer(c_int64_t), intent(in) :: extent(*)
      type(weft_view), intent(inout) :: view
      integer(c_int) :: answer
    end function
  end interface

  interface
    function c_weft_view_part(whole, first, extent, part) result(answer) bind(C, &
        name="weft_view_part")
      import
      type(weft_view), intent(in) :: whole
      integer(c_int64_t), intent(in) :: first(*)
      integer(c_int64_t), intent(in) :: extent(*)
      type(weft_view), intent(inout) :: part
      integer(c_int) :: answer
    end function
  end interface

  interface
    integer(c_size_t) function c_weft_length(text) bind(C, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function weft_version() result(answer)
    character(:), allocatable :: answer
    answer = weft_text(c_weft_version())
  end function

  function weft_last_error() result(answer)
    character(:), allocatable :: answer
    answer = weft_text(c_weft_last_error())
  end function

  function weft_context_require_same(ctx, value, what) result(answer)
    type(weft_context), value :: ctx
    integer(c_int64_t), value :: value
    character(*), intent(in) :: what
    integer(c_int) :: answer
    answer = c_weft_context_require_same(ctx, value, trim(what) // c_null_char)
  end function

  function weft_transport_name(transport) result(answer)
    integer(c_int), value :: transport
    character(:), allocatable :: answer
    answer = weft_text(c_weft_transport_name(transport))
  end function

  function weft_gemm_schedule_name(schedule) result(answer)
    integer(c_int), value :: schedule
    character(:), allocatable :: answer
    answer = weft_text(c_weft_gemm_schedule_name(schedule))
  end function

  function weft_gemm_reduction_name(reduction) result(answer)
    integer(c_int), value :: reduction
    character(:), allocatable :: answer
    answer = weft_text(c_weft_gemm_reduction_name(reduction))
  end function

  function weft_tile_order_name(order) result(answer)
    integer(c_int), value :: order
    character(:), allocatable :: answer
    answer = weft_text(c_weft_tile_order_name(order))
  end function

  function weft_graph_add_copy(graph, name, from, to, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_view), intent(in) :: from
    type(weft_view), intent(in) :: to
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_copy(graph, trim(name) // c_null_char, from, to, node)
  end function

  function weft_graph_add_exchange(graph, name, plan, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_exchange), value :: plan
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_exchange(graph, trim(name) // c_null_char, plan, node)
  end function

  function weft_graph_add_reverse(graph, name, plan, reduction, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_exchange), value :: plan
    integer(c_int), value :: reduction
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_reverse(graph, trim(name) // c_null_char, plan, reduction, node)
  end function

  function weft_graph_add_allreduce(graph, name, sent, received, reduction, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_view), intent(in) :: sent
    type(weft_view), intent(in) :: received
    integer(c_int), value :: reduction
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_allreduce(graph, trim(name) // c_null_char, sent, received, &
        reduction, node)
  end function

  function weft_graph_add_barrier(graph, name, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_barrier(graph, trim(name) // c_null_char, node)
  end function

  function weft_graph_add_repeat(graph, name, times, body, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    integer(c_int64_t), value :: times
    type(weft_graph), intent(inout) :: body
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_repeat(graph, trim(name) // c_null_char, times, body, node)
  end function

  function weft_graph_add_every(graph, name, period, body, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    integer(c_int64_t), value :: period
    type(weft_graph), intent(inout) :: body
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_every(graph, trim(name) // c_null_char, period, body, node)
  end function

  function weft_graph_add_until(graph, name, scalar, side, bound, limit, body, node) &
        result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(c_ptr), value :: scalar
    integer(c_int), value :: side
    real(c_double), value :: bound
    integer(c_int64_t), value :: limit
    type(weft_graph), intent(inout) :: body
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_until(graph, trim(name) // c_null_char, scalar, side, bound, limit, &
        body, node)
  end function

  function weft_graph_add_reduction(graph, name, x, reduction, scalar, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_view), intent(in) :: x
    integer(c_int), value :: reduction
    type(c_ptr), value :: scalar
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_reduction(graph, trim(name) // c_null_char, x, reduction, scalar, &
        node)
  end function

  function weft_graph_add_norm(graph, name, x, norm, scalar, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_view), intent(in) :: x
    integer(c_int), value :: norm
    type(c_ptr), value :: scalar
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_norm(graph, trim(name) // c_null_char, x, norm, scalar, node)
  end function

  function weft_graph_add_dot(graph, name, x, y, scalar, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_view), intent(in) :: x
    type(weft_view), intent(in) :: y
    type(c_ptr), value :: scalar
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_dot(graph, trim(name) // c_null_char, x, y, scalar, node)
  end function

  function weft_graph_add_update(graph, name, a, x, b, y, w, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_factor), intent(in), optional :: a
    type(weft_view), intent(in), optional :: x
    type(weft_factor), intent(in), optional :: b
    type(weft_view), intent(in), optional :: y
    type(weft_view), intent(in) :: w
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_update(graph, trim(name) // c_null_char, a, x, b, y, w, node)
  end function

  function weft_graph_add_hadamard(graph, name, a, x, y, w, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_factor), intent(in), optional :: a
    type(weft_view), intent(in) :: x
    type(weft_view), intent(in) :: y
    type(weft_view), intent(in) :: w
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_hadamard(graph, trim(name) // c_null_char, a, x, y, w, node)
  end function

  function weft_graph_add_assignment(graph, name, a, least, most, scalar, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_factor), intent(in) :: a
    real(c_double), value :: least
    real(c_double), value :: most
    type(c_ptr), value :: scalar
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_assignment(graph, trim(name) // c_null_char, a, least, most, scalar, &
        node)
  end function

  function weft_csr_load(ctx, source, value_type, csr) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: source
    integer(c_int), value :: value_type
    type(weft_csr), intent(inout) :: csr
    integer(c_int) :: answer
    answer = c_weft_csr_load(ctx, trim(source) // c_null_char, value_type, csr)
  end function

  function weft_csr_load_as_stored(ctx, source, precision, csr) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: source
    integer(c_int), value :: precision
    type(weft_csr), intent(inout) :: csr
    integer(c_int) :: answer
    answer = c_weft_csr_load_as_stored(ctx, trim(source) // c_null_char, precision, csr)
  end function

  function weft_csr_write(ctx, path, csr) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    type(weft_csr), intent(in) :: csr
    integer(c_int) :: answer
    answer = c_weft_csr_write(ctx, trim(path) // c_null_char, csr)
  end function

  function weft_rhs_find(ctx, source, is_there) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: source
    integer(c_int), intent(inout) :: is_there
    integer(c_int) :: answer
    answer = c_weft_rhs_find(ctx, trim(source) // c_null_char, is_there)
  end function

  function weft_vector_read(ctx, path, type, count, values) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    integer(c_int), value :: type
    integer(c_int64_t), value :: count
    type(c_ptr), value :: values
    integer(c_int) :: answer
    answer = c_weft_vector_read(ctx, trim(path) // c_null_char, type, count, values)
  end function

  function weft_vector_write(ctx, path, type, count, values) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    integer(c_int), value :: type
    integer(c_int64_t), value :: count
    type(c_ptr), value :: values
    integer(c_int) :: answer
    answer = c_weft_vector_write(ctx, trim(path) // c_null_char, type, count, values)
  end function

  function weft_pattern_write(path, csr, places) result(answer)
    character(*), intent(in) :: path
    type(weft_csr), intent(in) :: csr
    integer(c_int64_t), intent(in) :: places
    integer(c_int) :: answer
    answer = c_weft_pattern_write(trim(path) // c_null_char, csr, places)
  end function

  function weft_dense_read(path, dense) result(answer)
    character(*), intent(in) :: path
    type(weft_dense), intent(inout) :: dense
    integer(c_int) :: answer
    answer = c_weft_dense_read(trim(path) // c_null_char, dense)
  end function

  function weft_dense_write(path, dense) result(answer)
    character(*), intent(in) :: path
    type(weft_dense), intent(in) :: dense
    integer(c_int) :: answer
    answer = c_weft_dense_write(trim(path) // c_null_char, dense)
  end function

  function weft_coordinates_read(source, rows, coordinates) result(answer)
    character(*), intent(in) :: source
    integer(c_int64_t), value :: rows
    type(weft_dense), intent(inout) :: coordinates
    integer(c_int) :: answer
    answer = c_weft_coordinates_read(trim(source) // c_null_char, rows, coordinates)
  end function

  function weft_vectors_read(ctx, path, type, rows, vectors) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    integer(c_int), value :: type
    integer(c_int64_t), value :: rows
    type(weft_dense), intent(inout) :: vectors
    integer(c_int) :: answer
    answer = c_weft_vectors_read(ctx, trim(path) // c_null_char, type, rows, vectors)
  end function

  function weft_vectors_write(ctx, path, vectors) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    type(weft_dense), intent(in) :: vectors
    integer(c_int) :: answer
    answer = c_weft_vectors_write(ctx, trim(path) // c_null_char, vectors)
  end function

  function weft_field_read(grid, path, field) result(answer)
    type(weft_grid), value :: grid
    character(*), intent(in) :: path
    type(weft_field), intent(inout) :: field
    integer(c_int) :: answer
    answer = c_weft_field_read(grid, trim(path) // c_null_char, field)
  end function

  function weft_variable_find(ctx, path, name, is_there) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    character(*), intent(in) :: name
    integer(c_int), intent(inout) :: is_there
    integer(c_int) :: answer
    answer = c_weft_variable_find(ctx, trim(path) // c_null_char, trim(name) // c_null_char, &
        is_there)
  end function

  function weft_attribute_read(ctx, path, name, values, count) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    character(*), intent(in) :: name
    real(c_double), intent(inout) :: values(*)
    integer(c_int), value :: count
    integer(c_int) :: answer
    answer = c_weft_attribute_read(ctx, trim(path) // c_null_char, trim(name) // c_null_char, &
        values, count)
  end function

  function weft_profile_read(ctx, path, name, values, count) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    character(*), intent(in) :: name
    real(c_double), intent(inout) :: values(*)
    integer(c_int), value :: count
    integer(c_int) :: answer
    answer = c_weft_profile_read(ctx, trim(path) // c_null_char, trim(name) // c_null_char, &
        values, count)
  end function

  function weft_fields_write(grid, path, type, fields, count) result(answer)
    type(weft_grid), value :: grid
    character(*), intent(in) :: path
    integer(c_int), value :: type
    type(weft_field), intent(in) :: fields(*)
    integer(c_int), value :: count
    integer(c_int) :: answer
    answer = c_weft_fields_write(grid, trim(path) // c_null_char, type, fields, count)
  end function

  function weft_graph_read(ctx, path, graph) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    type(weft_graph), intent(inout) :: graph
    integer(c_int) :: answer
    answer = c_weft_graph_read(ctx, trim(path) // c_null_char, graph)
  end function

  function weft_graph_write_dot(graph, path) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: path
    integer(c_int) :: answer
    answer = c_weft_graph_write_dot(graph, trim(path) // c_null_char)
  end function

  function weft_trace_write(ctx, path) result(answer)
    type(weft_context), value :: ctx
    character(*), intent(in) :: path
    integer(c_int) :: answer
    answer = c_weft_trace_write(ctx, trim(path) // c_null_char)
  end function

  function weft_graph_add_set_values(graph, name, matrix, values, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_matrix), value :: matrix
    type(c_ptr), value :: values
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_set_values(graph, trim(name) // c_null_char, matrix, values, node)
  end function

  function weft_mode_name(mode) result(answer)
    integer(c_int), value :: mode
    character(:), allocatable :: answer
    answer = weft_text(c_weft_mode_name(mode))
  end function

  function weft_format_name(format) result(answer)
    integer(c_int), value :: format
    character(:), allocatable :: answer
    answer = weft_text(c_weft_format_name(format))
  end function

  function weft_graph_add_solve(graph, name, solver, b, x, options, node) result(answer)
    type(weft_graph), value :: graph
    character(*), intent(in) :: name
    type(weft_solver), value :: solver
    type(weft_view), intent(in) :: b
    type(weft_view), intent(in) :: x
    type(weft_solve_options), intent(in), optional :: options
    integer(c_int), intent(inout), optional :: node
    integer(c_int) :: answer
    answer = c_weft_graph_add_solve(graph, trim(name) // c_null_char, solver, b, x, options, node)
  end function

  function weft_solver_method_name(method) result(answer)
    integer(c_int), value :: method
    character(:), allocatable :: answer
    answer = weft_text(c_weft_solver_method_name(method))
  end function

  function weft_precond_name(precond) result(answer)
    integer(c_int), value :: precond
    character(:), allocatable :: answer
    answer = weft_text(c_weft_precond_name(precond))
  end function

  function weft_reason_name(reason) result(answer)
    integer(c_int), value :: reason
    character(:), allocatable :: answer
    answer = weft_text(c_weft_reason_name(reason))
  end function

  function weft_stencil_variant_name(number) result(answer)
    integer(c_int), value :: number
    character(:), allocatable :: answer
    answer = weft_text(c_weft_stencil_variant_name(number))
  end function

  function weft_operator_name(which) result(answer)
    integer(c_int), value :: which
    character(:), allocatable :: answer
    answer = weft_text(c_weft_operator_name(which))
  end function

  ! A string of the library's, such as the description in an info.
  function weft_text(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    if (.not. c_associated(address)) then
      text = ""
      return
    end if
    call c_f_pointer(address, letters, [c_weft_length(address)])
    allocate (character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end function
end module

