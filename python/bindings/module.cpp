#include "common.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace shapemetric::bindings;
  bind_core(module);
  bind_metric(module);
  bind_curves(module.def_submodule("curves"));
  bind_landmarks(module.def_submodule("landmarks"));
  bind_masks(module.def_submodule("masks"));
  bind_statistics(module.def_submodule("statistics"));
  bind_covariation(module.def_submodule("covariation"));
  bind_faces(module.def_submodule("faces"));
  bind_search(module.def_submodule("search"));
  bind_vectors(module.def_submodule("vectors"));
  bind_storage(module.def_submodule("storage"));
}
