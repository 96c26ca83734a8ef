# What `cmake --install` and CPack lay out. No file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(fortran_source ${CMAKE_INSTALL_DATADIR}/weft/weft.f90)
set(fortran_modules ${CMAKE_INSTALL_INCLUDEDIR}/weft/fortran)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# A cluster's MPI is seldom on the loader's own path.
set_target_properties(weft weft_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(weft_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS weft EXPORT weft-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS weft_command)
if(WEFT_WITH_PETSC)
  set_target_properties(weft_petsc PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS weft_petsc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(NOT WEFT_WITH_MPI)
  set(unusable_headers PATTERN weft_mpi.h EXCLUDE)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/weft TYPE INCLUDE ${unusable_headers})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md TYPE DOC)
# So that the manual's links to the headers work there too.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_DOCDIR}/include ${CMAKE_INSTALL_FULL_INCLUDEDIR}/weft)
file(CREATE_LINK ${to_headers} ${CMAKE_CURRENT_BINARY_DIR}/headers SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/headers DESTINATION ${CMAKE_INSTALL_DOCDIR}/include RENAME weft)
install(FILES ${WEFT_FORTRAN_SOURCE} DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT weft.1 DEPENDS weft_command weft.1.in man_page.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DWEFT=$<TARGET_FILE:weft_command> -DVERSION=${PROJECT_VERSION}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/man_page.cmake)
  add_custom_target(weft_man_page ALL DEPENDS weft.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# pkg-config
foreach(folder LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH relative_${folder} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
  OUTPUT_VARIABLE pkgconfig_to_prefix)
list(TRANSFORM WEFT_MPI_DEFINITIONS PREPEND " -D" OUTPUT_VARIABLE mpi_flags)
list(JOIN mpi_flags "" mpi_flags)
configure_file(weft.pc.in weft.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weft.pc DESTINATION ${pkgconfig_folder})

if(WEFT_WITH_FORTRAN)
  install(TARGETS weft_fortran)
  install(DIRECTORY $<TARGET_PROPERTY:weft_fortran,Fortran_MODULE_DIRECTORY>/
    DESTINATION ${fortran_modules})
  configure_file(weft-fortran.pc.in weft-fortran.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weft-fortran.pc DESTINATION ${pkgconfig_folder})
endif()

# find_package
install(EXPORT weft-targets NAMESPACE weft:: DESTINATION ${package_folder})
configure_package_config_file(weft-config.cmake.in weft-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS fortran_source)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weft-config.cmake ${PROJECT_SOURCE_DIR}/cmake/weft-mpi.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/weft-config-version.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Weft project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  if(WEFT_WITH_NETCDF)
    # It is loaded, not linked, so dpkg cannot see it.
    string(REPLACE ".so." "" CPACK_DEBIAN_PACKAGE_RECOMMENDS ${WEFT_NETCDF_SONAME})
  endif()
  if(WEFT_WITH_ARCHIVE)
    string(REPLACE ".so." "" archive_package ${WEFT_ARCHIVE_SONAME})
    list(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ${archive_package})
  endif()
  if(WEFT_WITH_SCOTCH)
    string(REPLACE ".so" "" scotch_package ${WEFT_SCOTCH_SONAME})
    list(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ${scotch_package})
  endif()
  foreach(ending ${WEFT_MUMPS_SEQUENTIAL_ENDING} ${WEFT_MUMPS_PARALLEL_ENDING})
    string(REGEX REPLACE "\\.so.*" "" ending ${ending})
    string(REPLACE _ - ending ${ending})
    list(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS libmumps${ending})
  endforeach()
  list(JOIN CPACK_DEBIAN_PACKAGE_RECOMMENDS ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
  include(CPack)
endif()
