# The library, its headers and the package for find_package(shapemetric). Every path in the package
# is relative, so the prefix can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/shapemetric)

install(TARGETS shapemetric EXPORT shapemetric-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/shapemetric TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(EXPORT shapemetric-targets NAMESPACE shapemetric:: DESTINATION ${package_dir})

# A static library leaves its own dependencies for the consumer to link.
get_target_property(library_type shapemetric TYPE)
set(link_dependencies "")
if(library_type STREQUAL "STATIC_LIBRARY")
  string(APPEND link_dependencies "find_dependency(Threads)\n")
  if(SHAPEMETRIC_OPENMP AND OpenMP_CXX_FOUND)
    string(APPEND link_dependencies "find_dependency(OpenMP COMPONENTS CXX)\n")
  endif()
endif()

string(REGEX MATCH "^[0-9]+\\.[0-9]+" eigen_series "${Eigen3_VERSION}")
configure_file(cmake/shapemetric-config.cmake.in shapemetric-config.cmake @ONLY)
write_basic_package_version_file(shapemetric-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/shapemetric-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/shapemetric-config-version.cmake
  DESTINATION ${package_dir})
