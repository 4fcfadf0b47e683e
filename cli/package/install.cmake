# What `cmake --install` gives. Nothing records the prefix, so an installed tree can be moved.
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)

set(data_dir ${CMAKE_INSTALL_DATADIR}/rpcsim)
set(made ${PROJECT_BINARY_DIR}/package)

# Only the tarball has libraries there. Unlike RUNPATH, RPATH also serves their own needs.
set_target_properties(rpcsim PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_bundled}"
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
target_link_options(rpcsim PRIVATE LINKER:--disable-new-dtags)
install(TARGETS rpcsim)

add_custom_command(
  OUTPUT ${made}/rpcsim.1 ${made}/scenario.schema.json
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/man_page.sh $<TARGET_FILE:rpcsim> > ${made}/rpcsim.1
  COMMAND rpcsim schema > ${made}/scenario.schema.json
  DEPENDS rpcsim ${CMAKE_CURRENT_LIST_DIR}/man_page.sh
  VERBATIM)
add_custom_target(rpcsim_manuals ALL DEPENDS ${made}/rpcsim.1 ${made}/scenario.schema.json)
install(FILES ${made}/rpcsim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/scenario.schema.json DESTINATION ${data_dir})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash RENAME rpcsim
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(DIRECTORY scenarios DESTINATION ${data_dir}
        PATTERN engine EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY docs examples TYPE DOC PATTERN build EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)

pkg_get_variable(sasl_libdir libsasl2 libdir)
install(CODE "
  set(program \"$<TARGET_FILE:rpcsim>\")
  set(bundled \"\${CMAKE_INSTALL_PREFIX}/${bundled_dir}\")
  set(notices \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DOCDIR}/bundled\")
  set(system \"${sasl_libdir}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/bundle.cmake\")"
  COMPONENT bundled EXCLUDE_FROM_ALL)

if(is_top_level)
  include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
endif()
