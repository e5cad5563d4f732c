include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Below one folder, since ops/ and passes/ are names that other packages and hosts may use too.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/lowering)
set(package ${CMAKE_INSTALL_DATADIR}/cmake/lowering)

install(DIRECTORY include/ DESTINATION ${headers})
install(DIRECTORY src DESTINATION ${package})
install(TARGETS lowering EXPORT lowering INCLUDES DESTINATION ${headers})
install(EXPORT lowering NAMESPACE lowering:: FILE lowering-targets.cmake DESTINATION ${package})

set(version_file ${PROJECT_BINARY_DIR}/lowering-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/lowering-config.cmake cmake/dependencies.cmake cmake/wire_structs.cmake ${version_file} DESTINATION ${package})
