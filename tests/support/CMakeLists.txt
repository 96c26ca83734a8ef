target_sources(weft-tests PRIVATE allocation_faults.c fake_gpu.c fields.c gemm_cases.c graphs.c
  harness.c holed_grid.c main.c mesh_reference.c meshes.c models.c multigrid.c samples.c scenarios.c sweeps.c
  systems.c)
weft_add_cuda_copies(weft-tests sweeps.c)
target_include_directories(weft-tests PRIVATE .)
if(WEFT_WITH_MPI)
  target_sources(weft-tests PRIVATE mpi_handles.c)
endif()
if(WEFT_WITH_CUDA)
  target_sources(weft-tests PRIVATE hog_cuda.cu jobs_cuda.cu)
endif()

# allocation_faults.c intercepts these.
target_link_options(weft-tests PRIVATE
  LINKER:--wrap=weft_array,--wrap=weft_zeroed_array,--wrap=weft_resize,--wrap=free
  LINKER:--wrap=weft_host_memory_bytes)
