find_package(pybind11 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE shapemetric::shapemetric)
target_precompile_headers(_core PRIVATE <pybind11/eigen.h> <pybind11/stl.h>)
if(NOT MSVC)
  # The bindings hold no mathematics, and -O1 halves their build time.
  target_compile_options(_core PRIVATE -Wall -Wextra -O1)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Keeps the library's symbols, and its copies of Eigen's, apart from other extensions'.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()
install(TARGETS _core LIBRARY DESTINATION shapemetric)
