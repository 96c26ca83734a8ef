add_executable(example-product product.c)
target_link_libraries(example-product PRIVATE weft)

if(WEFT_WITH_MPI)
  add_executable(example-ranks ranks.c)
  target_link_libraries(example-ranks PRIVATE weft)
endif()
