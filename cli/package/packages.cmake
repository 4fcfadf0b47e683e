# `cpack` makes a Debian package, and a tarball that also holds the shared libraries that it needs.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "rpcsim maintainers <maintainers@rpcsim.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Hadoop RPC clusters under faults, simulated or over TCP")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs mock HDFS and YARN clusters on a deterministic simulated network, or on
loopback for real clients. It comes with C libraries for Hadoop's RPC and for
simulating nodes of your own.")
string(TOLOWER "rpcsim-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
       CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/per_generator.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What the command opens or starts at run time, which dpkg-shlibdeps cannot see.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot, libsasl2-modules, \
libsasl2-modules-gssapi-mit")
# Only for building against the libraries.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcmocka-dev, libisal-dev, libjansson-dev, libkrb5-dev, \
libprotobuf-c-dev, libsasl2-dev, libsqlite3-dev, libuv1-dev, libxml2-dev, \
libxxhash-dev, libyaml-dev, nettle-dev, pkg-config, protobuf-c-compiler, uthash-dev, uuid-dev, \
zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, sqlite3")
include(CPack)
