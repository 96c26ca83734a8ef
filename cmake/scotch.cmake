# Sets WEFT_WITH_SCOTCH. The library is loaded when it is first needed, by its soname.

set(WEFT_WITH_SCOTCH OFF)
if(WEFT_SCOTCH AND WEFT_WITH_MPI)
  find_path(WEFT_SCOTCH_INCLUDE ptscotch.h HINTS ENV SCOTCH_ROOT ENV SCOTCH_DIR
    PATH_SUFFIXES include include/scotch scotch)
  find_library(WEFT_SCOTCH_LIBRARY libptscotch.so HINTS ENV SCOTCH_ROOT ENV SCOTCH_DIR
    PATH_SUFFIXES lib lib64)
  if(WEFT_SCOTCH_INCLUDE AND WEFT_SCOTCH_LIBRARY)
    # Contexts, which make it deterministic, came with version 7.
    file(STRINGS ${WEFT_SCOTCH_INCLUDE}/ptscotch.h has_contexts REGEX SCOTCH_contextBindDgraph)
    file(REAL_PATH ${WEFT_SCOTCH_LIBRARY} library)
    get_filename_component(WEFT_SCOTCH_FOLDER ${library} DIRECTORY)
    file(STRINGS ${library} WEFT_SCOTCH_SONAME LIMIT_COUNT 1
      REGEX "^libptscotch(-[.0-9]+)?\\.so[.0-9]*$")
    if(has_contexts AND WEFT_SCOTCH_SONAME)
      weft_needs_our_mpi(${library} WEFT_WITH_SCOTCH)
    endif()
  endif()
endif()
if(WEFT_SCOTCH AND NOT WEFT_WITH_SCOTCH AND NOT WEFT_SCOTCH STREQUAL "AUTO")
  message(FATAL_ERROR "WEFT_SCOTCH is ON, but no shared PT-Scotch 7 for this MPI was found")
endif()
