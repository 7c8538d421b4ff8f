// Another path to core/kernels.hpp, which programs written against version 0.1 include.
#pragma once

#include "shapemetric/core/kernels.hpp"
