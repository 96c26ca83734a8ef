# Writes weft.1 from the command's own help, so that the two cannot differ. It needs WEFT and VERSION.
function(read_help result)
  execute_process(COMMAND ${WEFT} ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${help}" PARENT_SCOPE)
endfunction()

# A build within a batch job would otherwise look like one of its ranks.
foreach(sign OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK PMI_FD PMI_PORT SLURM_STEP_NUM_TASKS)
  unset(ENV{${sign}})
endforeach()

read_help(overview)
string(REGEX MATCH "commands:(\n  [^\n]*)+" overview "${overview}")
string(REGEX MATCHALL "\n  [a-z]+" names "${overview}")
foreach(name IN LISTS names)
  string(STRIP "${name}" name)
  read_help(help ${name})
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REPLACE "\n" "\n\\&" help "${help}")
  string(APPEND COMMANDS ".SS weft ${name}\n.nf\n${help}\n.fi\n")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/weft.1.in weft.1 @ONLY)
