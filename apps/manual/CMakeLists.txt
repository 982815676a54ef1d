add_executable(weir_manual main.c page.c completion.c)
target_link_libraries(weir_manual PRIVATE weir_commands)

# Writes what the tool prints for `topic`, and then the fixed text in `ending`.
function(weir_manual_file output topic ending)
  add_custom_command(
    OUTPUT ${output}
    COMMAND weir_manual ${topic} > ${output}
    COMMAND ${CMAKE_COMMAND} -E cat ${CMAKE_CURRENT_SOURCE_DIR}/${ending} >> ${output}
    DEPENDS weir_manual ${ending}
    VERBATIM)
endfunction()

weir_manual_file(weir.1 page page_end.1)
weir_manual_file(weir.bash completion complete.bash)
add_custom_target(weir_manual_files DEPENDS weir.1 weir.bash)
add_dependencies(weir weir_manual_files)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weir.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weir.bash RENAME weir
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
