add_executable(example-product product.c)
target_link_libraries(example-product PRIVATE weft)

if(WEFT_WITH_MPI)
  add_executable(example-ranks ranks.c)
  target_link_libraries(example-ranks PRIVATE weft)
  add_executable(example-halo halo.c)
  target_link_libraries(example-halo PRIVATE weft m)
endif()
