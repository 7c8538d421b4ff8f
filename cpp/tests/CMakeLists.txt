find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shapemetric_tests ${sources})
target_include_directories(shapemetric_tests PRIVATE ../src)
target_link_libraries(shapemetric_tests PRIVATE shapemetric::shapemetric doctest::doctest)
add_test(NAME shapemetric_tests COMMAND shapemetric_tests)
