find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shapemetric_tests ${sources})
target_include_directories(shapemetric_tests PRIVATE ../src)
target_compile_definitions(shapemetric_tests PRIVATE SAVED_FILES="${PROJECT_SOURCE_DIR}/tests/saved")
target_link_libraries(shapemetric_tests
  PRIVATE shapemetric::shapemetric doctest::doctest Threads::Threads)
target_precompile_headers(shapemetric_tests PRIVATE <Eigen/Core> <filesystem>)
if(NOT MSVC)
  target_compile_options(shapemetric_tests PRIVATE -Wall -Wextra)
endif()
add_test(NAME shapemetric_tests COMMAND shapemetric_tests)
