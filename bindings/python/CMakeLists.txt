add_library(weft_interrupt MODULE interrupt.c)
target_link_libraries(weft_interrupt PRIVATE weft)

if(SKBUILD)
  set_target_properties(weft weft_command weft_interrupt PROPERTIES
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS weft weft_command weft_interrupt DESTINATION weft/lib)
  install(FILES weft_command.py DESTINATION .)
else()
  # With this folder in PYTHONPATH, the package runs from the sources, on this build.
  set(package ${PROJECT_BINARY_DIR}/python/weft)
  file(MAKE_DIRECTORY ${package})
  file(CREATE_LINK ../.. ${package}/lib SYMBOLIC)
  file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/weft CONFIGURE_DEPENDS weft/*.py
    weft/_graph)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/weft/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
