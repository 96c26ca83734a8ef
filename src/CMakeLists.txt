# weft_internal is the library with its private symbols, for the tests. weft is what users link.
add_library(weft_internal STATIC EXCLUDE_FROM_ALL)
add_library(weft SHARED)
add_library(weft::weft ALIAS weft)

add_library(weft_needs INTERFACE)
target_include_directories(weft_needs INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(weft_needs INTERFACE OpenMP::OpenMP_C ZLIB::ZLIB m ${CMAKE_DL_LIBS})

function(weft_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE weft_needs)
  target_sources(weft PRIVATE $<TARGET_OBJECTS:${name}>)
  target_sources(weft_internal PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# A source has one language, so nvcc gets each of these C files through a file that includes it.
# Without fused multiply-adds its arithmetic rounds as the CPU's does.
function(weft_add_cuda_copies target)
  if(NOT WEFT_WITH_CUDA)
    return()
  endif()
  foreach(source IN LISTS ARGN)
    set(copy ${CMAKE_CURRENT_BINARY_DIR}/${source}u)
    file(CONFIGURE OUTPUT ${copy} CONTENT "#include \"${source}\"\n")
    target_sources(${target} PRIVATE ${copy})
    set_source_files_properties(${copy} TARGET_DIRECTORY ${target}
      PROPERTIES COMPILE_OPTIONS -fmad=false)
  endforeach()
endfunction()

weft_add_objects(weft_objects)
function(weft_add_sources folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  target_sources(weft_objects PRIVATE ${ARGN})
endfunction()

# Files that hold parallel loops beside their host code; see device/parallel.h.
function(weft_add_loop_sources folder)
  weft_add_sources(${folder} ${ARGN})
  list(TRANSFORM ARGN PREPEND ${folder}/)
  weft_add_cuda_copies(weft_objects ${ARGN})
endfunction()

weft_add_sources(core box.c error.c library.c locks.c memory.c region.c sized.c sort.c view.c
  view_box.c)

weft_add_sources(device device.c workspace.c)
weft_add_sources(device/cpu cpu.c move.c primitives.c threads.c)
if(NOT WEFT_WITH_CUDA)
  weft_add_sources(device/cuda without_cuda.c)
endif()

weft_add_sources(comm stopwatch.c)
weft_add_sources(comm/exchange add.c channels.c collective.c commit.c destroy.c ghosts.c halo.c
  in_graph.c ipc.c match.c needs.c overlap.c place.c plan.c report.c retired.c routed.c run.c
  scatter_reduce.c schedule.c swap.c transport.c unplanned.c whole_dims.c)
weft_add_sources(comm/setup agreement.c context.c create.c device_memory.c gpu_choice.c gpu_claim.c
  owners.c route.c spread.c)

weft_add_sources(graph conditional.c nodes.c report.c)
weft_add_sources(graph/fields declare.c kernels.c split.c staleness.c)
weft_add_loop_sources(graph/loops until.c)
weft_add_sources(graph/loops loops.c run.c)
weft_add_sources(graph/record arrays.c callbacks.c hazards.c lower.c piece_tree.c record.c
  transfers.c)
weft_add_sources(graph/replay audit.c footprint.c ops.c replay.c run.c segment.c stream.c timing.c
  tune.c)
weft_add_sources(graph/vectors operands.c)
weft_add_loop_sources(graph/vectors reduce.c update.c)
weft_add_sources(graph/schedule build.c chains.c check.c dag.c events.c exchange_order.c list.c
  program.c schedule.c streams.c)

weft_add_sources(sparse block.c lifetime.c planner.c report.c spmv.c staging.c update.c)
weft_add_sources(sparse/assemble create.c distribute.c entries.c entries_sort.c)
weft_add_loop_sources(sparse/assemble column_set.c input.c sort.c transpose.c)
weft_add_sources(sparse/csr host_csr.c to_csr.c)
weft_add_loop_sources(sparse/csr popularity.c rows.c shapes.c statistics.c)
weft_add_sources(sparse/spgemm dense.c spgemm.c)
weft_add_loop_sources(sparse/spgemm hashed.c lengths.c)
weft_add_sources(sparse/formats fill.c)
weft_add_sources(sparse/formats/bsr ops.c)
weft_add_loop_sources(sparse/formats/bsr build.c detect.c to_csr.c)
weft_add_sources(sparse/formats/dia dictionary_search.c ops.c)
weft_add_loop_sources(sparse/formats/dia build.c to_csr.c)
weft_add_sources(sparse/formats/sell merged.c ops.c)
weft_add_loop_sources(sparse/formats/sell build.c layout.c to_csr.c)
weft_add_sources(sparse/formats/colsorted ops.c)
weft_add_loop_sources(sparse/formats/colsorted build.c place.c row_blocks.c to_csr.c)
weft_add_sources(sparse/formats/segmented ops.c)
weft_add_loop_sources(sparse/formats/segmented build.c runs.c to_csr.c)
weft_add_sources(sparse/reorder choose.c reorder.c)
weft_add_loop_sources(sparse/reorder gather.c permute.c)
weft_add_sources(sparse/spmm create.c halo.c product.c repack.c run.c)

weft_add_sources(solve arena.c choose.c create.c hints.c in_graph.c launcher.c layout.c linop.c
  near_null.c ordering.c plan.c precondition.c recorder.c report.c solve.c)
weft_add_loop_sources(solve lifting.c near_null_order.c scaling.c statistics.c)
weft_add_sources(solve/amg coarsest.c cycle.c hierarchy.c)
weft_add_loop_sources(solve/amg aggregate.c block_prolongator.c cycle_f32.c cycle_f64.c finest.c
  galerkin.c halo_move.c halo_plan.c measure.c prolongator.c scaling.c smoother.c store_operator.c
  store_transfers.c)
weft_add_sources(solve/control attempts.c backtrack.c best_iterate.c least_squares.c residual.c
  restart.c rounding.c run.c trial.c)
weft_add_loop_sources(solve/control resident.c)
weft_add_sources(solve/singular adjoint.c fragments.c search.c)
weft_add_loop_sources(solve/singular components.c subspace.c)
weft_add_sources(solve/krylov persistent.c table.c)
weft_add_sources(solve/several several.c)
weft_add_loop_sources(solve/several lockstep.c)
weft_add_sources(solve/precond amg.c callback.c direct.c given_order.c ilu.c table.c)
weft_add_sources(solve/ilu factorize.c matching.c subdomain.c triangular.c triangular_solve.c)
weft_add_loop_sources(solve/precond block_inverse.c precond.c saddle_point.c schur.c)

# Files that hold fused kernels beside their host code; see solve/kernels/kernel_set.h.
set(fused_sources
  solve/kernels/norms.c solve/kernels/vector.c
  solve/krylov/bicgstab.c solve/krylov/cg.c solve/krylov/gmres.c solve/krylov/minres.c
  solve/krylov/pipecg.c solve/precond/chebyshev.c solve/precond/jacobi.c)
target_sources(weft_objects PRIVATE ${fused_sources})

weft_add_sources(order hilbert.c)
weft_add_loop_sources(order cuthill_mckee.c locality.c)
weft_add_sources(sparse/partition adjacency.c boxes.c choose.c create.c expansion.c lookup.c
  matrix.c moves.c renumbering.c statistics.c)

weft_add_sources(mesh boundary.c coefficients.c connect.c create.c derive.c geometry.c grid.c
  halo.c mesh.c neighbours.c number.c order_lattice.c order_rows.c partition.c points.c rbf.c
  subdomain.c table.c)

weft_add_sources(stencil apply.c compose.c create.c custom.c operators.c patches.c plan.c
  precision.c report.c shape.c split.c stencil.c tune.c weighted.c weighted_run.c)
weft_add_loop_sources(stencil varying.c)
weft_add_sources(stencil/diffusion apply.c create.c namelist.c patches.c plan.c reach.c
  terrain.c vertical_wind.c winds.c)
weft_add_loop_sources(stencil/diffusion prologue.c)
weft_add_sources(stencil/variants tables.c variants.c)

weft_add_sources(gemm partition.c)
weft_add_sources(gemm/plan choose.c cost.c create.c plan.c problem.c report.c run.c tune.c)

weft_add_sources(io align.c assemble.c coordinates.c dense.c grid_load.c load.c readers.c stg.c
  vector.c vector_read.c)
weft_add_sources(io/archive members.c)
weft_add_sources(io/formats fortran_cards.c harwell_boeing.c npy.c npz.c petsc.c sbaij.c stored.c)
weft_add_sources(io/write funnel.c matrix.c vector.c)
weft_add_sources(io/export dot.c history.c pattern.c printing.c trace.c)
weft_add_sources(io/generate anisotropic.c cloud.c delaunay.c fem.c generators.c grid.c
  icosahedron.c scattered.c torus.c triangles.c)
weft_add_sources(io/market cell.c cells.c csv_layout.c csv_lines.c csv_row.c last_number.c market.c
  market_header.c market_lines.c table.c)
weft_add_sources(io/stream decoders.c layer.c number.c output.c source.c text.c)

if(WEFT_WITH_ARCHIVE)
  weft_add_sources(io/archive library.c read.c write.c)
  set_source_files_properties(io/archive/library.c io/archive/read.c io/archive/write.c PROPERTIES
    COMPILE_OPTIONS "-idirafter;${WEFT_ARCHIVE_INCLUDE}" COMPILE_DEFINITIONS
    "WEFT_ARCHIVE_FOLDER=\"${WEFT_ARCHIVE_FOLDER}\";WEFT_ARCHIVE_SONAME=\"${WEFT_ARCHIVE_SONAME}\"")
else()
  weft_add_sources(io/archive without_archive.c)
endif()

if(WEFT_WITH_MPI)
  weft_add_sources(comm/mpi check.c communicator.c datatype.c deadlock.c fortran_handle.c
    reduction.c requests.c registry.c shutdown.c)
  target_link_libraries(weft_needs INTERFACE MPI::MPI_C)
  # The installed package finds MPI for whichever language its user has.
  target_link_libraries(weft PUBLIC $<BUILD_INTERFACE:MPI::MPI_C>)
  target_compile_definitions(weft INTERFACE ${WEFT_MPI_DEFINITIONS})
else()
  weft_add_sources(comm/mpi without_mpi.c)
endif()

if(WEFT_WITH_SCOTCH)
  weft_add_sources(comm/mpi scotch.c)
  set_source_files_properties(comm/mpi/scotch.c PROPERTIES
    COMPILE_OPTIONS "-isystem;${WEFT_SCOTCH_INCLUDE}" COMPILE_DEFINITIONS
    "WEFT_SCOTCH_FOLDER=\"${WEFT_SCOTCH_FOLDER}\";WEFT_SCOTCH_SONAME=\"${WEFT_SCOTCH_SONAME}\"")
else()
  weft_add_sources(comm/mpi without_scotch.c)
endif()

if(WEFT_WITH_MUMPS)
  weft_add_sources(comm/mumps load.c mumps.c)
  set_source_files_properties(comm/mumps/load.c comm/mumps/mumps.c PROPERTIES
    COMPILE_OPTIONS "-idirafter;${WEFT_MUMPS_INCLUDE}"
    COMPILE_DEFINITIONS "${WEFT_MUMPS_DEFINITIONS}")
else()
  weft_add_sources(comm/mumps without_mumps.c)
endif()

if(WEFT_WITH_NETCDF)
  target_sources(weft_objects PRIVATE
    io/netcdf/bounds.c io/netcdf/classic.c io/netcdf/field_grid.c io/netcdf/field_header.c
    io/netcdf/field_read.c io/netcdf/field_write.c io/netcdf/grid_read.c io/netcdf/attributes.c
    io/netcdf/coordinates.c io/netcdf/file.c io/netcdf/settings.c io/netcdf/values.c)
  target_include_directories(weft_objects SYSTEM PRIVATE ${WEFT_NETCDF_INCLUDE})
  set_source_files_properties(io/netcdf/file.c PROPERTIES COMPILE_DEFINITIONS
    "WEFT_NETCDF_FOLDER=\"${WEFT_NETCDF_FOLDER}\";WEFT_NETCDF_SONAME=\"${WEFT_NETCDF_SONAME}\"")
else()
  target_sources(weft_objects PRIVATE io/netcdf/without_netcdf.c)
endif()

if(WEFT_WITH_CUDA)
  target_sources(weft_objects PRIVATE
    device/cuda/conditional.cu device/cuda/cuda.c device/cuda/gather.cu device/cuda/move.cu
    device/cuda/primitives.cu device/cuda/status.c
    sparse/formats/segmented/segmented_cuda.cu sparse/formats/dia/dia_cuda.cu
    sparse/formats/dia/dictionary_cuda.cu sparse/formats/sell/sell_cuda.cu
    sparse/formats/colsorted/colsorted_cuda.cu sparse/formats/fill_cuda.cu
    sparse/formats/bsr/bsr_cuda.cu sparse/formats/bsr/spmm_cuda.cu
    sparse/formats/dia/spmm_cuda.cu sparse/formats/sell/spmm_cuda.cu sparse/spmm/repack_cuda.cu
    stencil/weighted_cuda.cu stencil/diffusion/diffusion_cuda.cu
    gemm/portable/portable.cu gemm/sliced/sliced.cu gemm/tall/tall.cu
    gemm/hopper/repack.cu
    solve/ilu/triangular_cuda.cu)
  foreach(bits 64 32)
    weft_add_objects(weft_f${bits}_cuda stencil/variants/variants_cuda.cu)
    weft_add_cuda_copies(weft_f${bits}_cuda ${fused_sources})
    target_compile_definitions(weft_f${bits}_cuda PRIVATE WEFT_REAL_BITS=${bits})
  endforeach()
  target_link_libraries(weft_needs INTERFACE weft_cudart)
endif()

if(WEFT_WITH_HOPPER)
  # Hopper's own instructions, whatever the other architectures are.
  weft_add_objects(weft_hopper gemm/hopper/hopper.cu gemm/hopper/layout.cu)
  set_target_properties(weft_hopper PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(weft_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
  if(WEFT_WERROR)
    set_target_properties(weft_hopper PROPERTIES
      CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/scripts/refuse-slow-code)
    target_compile_options(weft_hopper PRIVATE -Xptxas=-v)
  endif()
endif()

# The CPU kernels, once for each precision and instruction set; see device/cpu/simd.h.
set(instruction_sets portable)
if(WEFT_WITH_AVX)
  list(APPEND instruction_sets avx2 avx512)
endif()
set(avx2_options -DWEFT_SIMD_AVX2 -mavx2 -mfma)
set(avx512_options -DWEFT_SIMD_AVX512 -mavx512f -mavx512vl -mavx512dq -mfma)
foreach(set IN LISTS instruction_sets)
  foreach(bits 64 32)
    set(variant f${bits}_${set})
    weft_add_objects(weft_${variant}
      sparse/formats/segmented/segmented_cpu.c sparse/formats/dia/dia_cpu.c
      sparse/formats/sell/sell_cpu.c
      sparse/formats/bsr/bsr_cpu.c sparse/formats/bsr/spmm_cpu.c
      sparse/formats/dia/spmm_cpu.c sparse/formats/sell/spmm_cpu.c
      sparse/formats/segmented/spmm_cpu.c
      stencil/variants/variants_cpu.c stencil/weighted_cpu.c stencil/diffusion/diffusion_cpu.c
      gemm/cpu/packed_cpu.c
      ${fused_sources})
    target_compile_definitions(weft_${variant} PRIVATE
      WEFT_REAL_BITS=${bits} WEFT_VARIANT_NAME=${variant})
    target_compile_options(weft_${variant} PRIVATE ${${set}_options})

    weft_add_objects(weft_complex_${variant}
      sparse/formats/segmented/segmented_cpu.c sparse/formats/sell/sell_cpu.c)
    target_compile_definitions(weft_complex_${variant} PRIVATE
      WEFT_COMPLEX WEFT_REAL_BITS=${bits} WEFT_VARIANT_NAME=complex_${variant})
    target_compile_options(weft_complex_${variant} PRIVATE ${${set}_options})
  endforeach()
endforeach()

set_source_files_properties(stencil/variants/variants_cpu.c stencil/weighted_cpu.c gemm/cpu/packed_cpu.c PROPERTIES
  COMPILE_OPTIONS -ffp-contract=fast)
# Without errno and traps, its roots and comparisons can be vectorised.
set_source_files_properties(stencil/diffusion/diffusion_cpu.c PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
# See solve/kernels/element.h. Without traps, its comparisons can be vectorised.
set_source_files_properties(${fused_sources} PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math")

target_link_libraries(weft_internal PUBLIC weft_needs)
target_link_libraries(weft PRIVATE weft_needs)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# MPI_Finalize calls back into the library, so that must stay loaded.
target_link_options(weft PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
# A wheel cannot hold links.
if(NOT SKBUILD)
  set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()
