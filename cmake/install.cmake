include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clutil)
get_target_property(library_type clutil TYPE)
string(COMPARE EQUAL ${library_type} STATIC_LIBRARY CLUTIL_STATIC)

install(TARGETS clutil clutil_compat EXPORT clutilTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY devices/include/ scheduler/include/ clutil/include/ clutil/compat/include/
                  clutil/jobs/include/ clutil/stream/include/
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# find_package(clutil). Programs keep compiling with every later release, so any newer one will do.
install(EXPORT clutilTargets NAMESPACE clutil:: DESTINATION ${package_dir})
configure_package_config_file(cmake/clutilConfig.cmake.in clutilConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(clutilConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/clutilConfig.cmake ${PROJECT_BINARY_DIR}/clutilConfigVersion.cmake
              cmake/clutilEmbed.cmake cmake/clutilEmbedScript.cmake
        DESTINATION ${package_dir})

if(TARGET clutil_mpi)
  install(TARGETS clutil_mpi EXPORT clutilMpiTargets)
  install(DIRECTORY clutil/mpi/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT clutilMpiTargets NAMESPACE clutil:: DESTINATION ${package_dir})
endif()

# pkg-config. Paths are relative to the file, so that an installed copy can be moved.
file(RELATIVE_PATH pc_include_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(CLUTIL_STATIC)
  set(pc_requires "OpenCL fmt")
else()
  set(pc_requires "OpenCL")
endif()
configure_file(cmake/clutil.pc.in clutil.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clutil.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The clutil maintainers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_NAME libclutil-dev)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-opencl-dev | opencl-dev, libfmt-dev")
  if(CLUTIL_CLANG)  # which also brings the LLVM that the analyser needs
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", clang-${CLUTIL_LLVM_VERSION}")
  endif()
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
  if(TARGET clutil_command OR NOT CLUTIL_STATIC)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  endif()
  include(CPack)
endif()
