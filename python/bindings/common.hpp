// What every binding file shares.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "shapemetric/core/metric.hpp"

PYBIND11_MAKE_OPAQUE(shapemetric::Shapes)

namespace shapemetric::bindings {

namespace py = pybind11;
using namespace py::literals;
using ReleaseGil = py::call_guard<py::gil_scoped_release>;

void bind_core(py::module_& module);
void bind_metric(py::module_& module);
void bind_curves(py::module_ module);
void bind_landmarks(py::module_ module);
void bind_masks(py::module_ module);
void bind_statistics(py::module_ module);
void bind_covariation(py::module_ module);
void bind_faces(py::module_ module);
void bind_search(py::module_ module);
void bind_vectors(py::module_ module);
void bind_storage(py::module_ module);

}  // namespace shapemetric::bindings
