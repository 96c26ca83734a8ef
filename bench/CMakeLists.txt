add_executable(weft-bench main.c clock.c modules.c ranks.c result.c suite.c
  suites/plan.c suites/solution.c
  suites/diffusion.c
  suites/gemm.c suites/planner.c suites/solve.c suites/spmv.c suites/spmv_cases.c suites/stencil.c)
target_include_directories(weft-bench PRIVATE .)
target_link_libraries(weft-bench PRIVATE weft_program ${CMAKE_DL_LIBS})

# A peer that needs a library is a module that weft-bench loads from its own folder if it can.
function(weft_add_peer name)
  add_library(weft-peer-${name} MODULE ${ARGN})
  set_target_properties(weft-peer-${name} PROPERTIES PREFIX "")
  target_include_directories(weft-peer-${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  add_dependencies(weft-bench weft-peer-${name})
  message(STATUS "Weft: benchmark peer ${name}")
endfunction()

function(weft_add_cuda_peer name library)
  find_library(WEFT_${library} ${library} HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
  if(WEFT_${library})
    weft_add_peer(${name} ${ARGN})
    target_link_libraries(weft-peer-${name} PRIVATE ${WEFT_${library}} weft_cudart)
    get_filename_component(folder ${WEFT_${library}} DIRECTORY)
    set_target_properties(weft-peer-${name} PROPERTIES BUILD_RPATH "${folder};/usr/local/cuda/lib64")
  endif()
endfunction()

if(WEFT_WITH_MPI)
  target_compile_definitions(weft-bench PRIVATE WEFT_MPIEXEC="${MPIEXEC_EXECUTABLE}")
  target_sources(weft-bench PRIVATE suites/exchange.c suites/graph/common.c suites/graph/graph.c
    suites/graph/heat.c suites/graph/planning.c suites/graph/water.c peers/halo_cpu.c peers/heat.c
    peers/water_cpu.c)
  target_link_libraries(weft-bench PRIVATE OpenMP::OpenMP_C)
  if(WEFT_WITH_CUDA)
    target_sources(weft-bench PRIVATE suites/graph/chains.c ../examples/heat_kernels.cu
      ../examples/shallow_water_cells.cu peers/chains.cu peers/halo_cuda.c peers/halo_kernel.cu
      peers/heat_cuda.cu peers/water_cuda.cu)
  endif()
endif()

if(WEFT_WITH_CUDA)
  target_sources(weft-bench PRIVATE peers/separate.cu)
  target_link_libraries(weft-bench PRIVATE weft_cudart)
  weft_add_cuda_peer(cusparse cusparse peers/cusparse.c peers/row_per_thread.cu)
  weft_add_cuda_peer(cusparse-cg cublas peers/cusparse_cg.cu)
  if(TARGET weft-peer-cusparse-cg)
    target_link_libraries(weft-peer-cusparse-cg PRIVATE ${WEFT_cusparse})
  endif()
  weft_add_cuda_peer(cublaslt cublasLt peers/cublaslt.c)
endif()

find_path(WEFT_OPENBLAS_INCLUDE openblas_config.h HINTS ENV OPENBLAS_ROOT
  PATH_SUFFIXES include include/openblas)
find_library(WEFT_OPENBLAS openblas HINTS ENV OPENBLAS_ROOT PATH_SUFFIXES lib)
if(WEFT_OPENBLAS_INCLUDE AND WEFT_OPENBLAS)
  weft_add_peer(openblas peers/openblas.c)
  target_include_directories(weft-peer-openblas SYSTEM PRIVATE ${WEFT_OPENBLAS_INCLUDE})
  target_link_libraries(weft-peer-openblas PRIVATE ${WEFT_OPENBLAS})
endif()

find_path(WEFT_MKL_INCLUDE mkl_spblas.h HINTS ENV MKLROOT PATH_SUFFIXES include mkl)
find_library(WEFT_MKL mkl_rt HINTS ENV MKLROOT PATH_SUFFIXES lib lib/intel64)
if(WEFT_MKL_INCLUDE AND WEFT_MKL)
  weft_add_peer(mkl peers/mkl.c)
  target_include_directories(weft-peer-mkl SYSTEM PRIVATE ${WEFT_MKL_INCLUDE})
  target_link_libraries(weft-peer-mkl PRIVATE ${WEFT_MKL})
endif()

find_package(PkgConfig QUIET)
if(WEFT_WITH_PETSC)
  weft_add_peer(petsc peers/petsc.c)
  weft_add_peer(petsc-solution peers/petsc_solution.c)
  weft_add_peer(petsc-ksp peers/petsc_ksp.c)
  foreach(peer petsc petsc-solution petsc-ksp)
    target_link_libraries(weft-peer-${peer} PRIVATE PkgConfig::PETSC MPI::MPI_C)
  endforeach()
endif()
