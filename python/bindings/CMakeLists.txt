find_package(pybind11 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE shapemetric::shapemetric)
if(NOT MSVC)
  # The bindings hold no mathematics, and -O1 halves their build time.
  target_compile_options(_core PRIVATE -Wall -Wextra -O1)
endif()
install(TARGETS _core LIBRARY DESTINATION shapemetric)
