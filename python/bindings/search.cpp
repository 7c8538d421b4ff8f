// Nearest neighbours, the embedding and the index.
#include "common.hpp"
#include "shapemetric/search/index.hpp"

namespace shapemetric::bindings {
namespace {

using Texts = std::vector<std::string>;
using Coordinates = py::array_t<float, py::array::c_style | py::array::forcecast>;

auto as_pair(Neighbors neighbors) {
  return std::pair(std::move(neighbors.distances), std::move(neighbors.indices));
}

void bind_embedding(py::module_& module) {
  using Options = EmbeddingOptions;
  py::class_<Options>(module, "EmbeddingOptions")
      .def(py::init<Index, Index, std::int64_t, bool, std::string>())
      .def_readonly("references", &Options::references)
      .def_readonly("components", &Options::components)
      .def_readonly("seed", &Options::seed)
      .def_readonly("rough", &Options::rough)
      .def_readonly("origin", &Options::origin);

  using Embedding = NystromEmbedding;
  py::class_<Embedding>(module, "NystromEmbedding")
      .def(py::init([](const Metric& metric, const PreparedShapes& shapes, const Options& options,
                       const Execution& execution) {
        const py::gil_scoped_release release;
        return Embedding(metric, shapes, options, execution);
      }))
      .def("prepare", &Embedding::prepare, ReleaseGil())
      .def("transform",
           py::overload_cast<const PreparedShapes&, const Execution&>(&Embedding::transform,
                                                                      py::const_),
           ReleaseGil())
      .def_property_readonly("metric", [](const Embedding& self) { return self.metric().clone(); })
      .def_property_readonly("options", &Embedding::options)
      .def_property_readonly("reference_indices", &Embedding::reference_indices)
      .def_property_readonly("components", &Embedding::components)
      .def_property_readonly("eigenvalues",
                             [](const Embedding& self) { return self.projection().eigenvalues; })
      .def_property_readonly("negative_share", [](const Embedding& self) {
        return self.projection().negative_share();
      });

  module.def(
      "fit_transform",
      [](const Metric& metric, const Shapes& shapes, const Options& options,
         const Execution& execution) {
        EmbeddedShapes result = fit_transform(metric, shapes, options, execution);
        return std::pair(std::move(result.embedding), std::move(result.coordinates));
      },
      ReleaseGil());
}

void bind_index(py::module_& module) {
  py::class_<Labels>(module, "Labels")
      .def(py::init([](Texts texts, int type) {
        return Labels(std::move(texts), static_cast<Labels::Type>(type));
      }))
      .def_readonly("texts", &Labels::texts)
      .def_property_readonly("type",
                             [](const Labels& self) { return static_cast<int>(self.type); });

  py::class_<ShapeIndex>(module, "ShapeIndex")
      .def(py::init<NystromEmbedding>())
      .def(py::init([](const Metric& metric, const Shapes& shapes, const Labels& labels,
                       const EmbeddingOptions& options, const Execution& execution) {
        const py::gil_scoped_release release;
        return ShapeIndex(metric, shapes, labels, options, execution);
      }))
      .def("add", &ShapeIndex::add, ReleaseGil())
      .def("append",
           [](ShapeIndex& self, const PreparedShapes& shapes, const Coordinates& coordinates,
              Texts names, const Labels& labels) {
             const py::gil_scoped_release release;
             self.append({shapes,
                          {coordinates.data(), coordinates.data() + coordinates.size()},
                          std::move(names),
                          labels});
           })
      .def(
          "search",
          [](const ShapeIndex& self, const Shapes& queries, Index k, Index rerank, bool diffusion,
             const Execution& execution) {
            return as_pair(self.search(queries, k, {rerank, diffusion}, execution));
          },
          ReleaseGil())
      .def("__len__", &ShapeIndex::size)
      .def_property_readonly("embedding", [](const ShapeIndex& self) { return self.embedding(); })
      .def("shape", &ShapeIndex::shape)
      .def("labels", &ShapeIndex::labels, ReleaseGil())
      .def("names", [](const ShapeIndex& self) {
        py::list names;
        for (const auto& chunk : self.chunks()) {
          for (const std::string& name : chunk->names) names.append(name);
        }
        return names;
      });
}

}  // namespace

void bind_search(py::module_ module) {
  module.def(
      "nearest_neighbors",
      [](const Metric& metric, const PreparedShapes& collection, const PreparedShapes& queries,
         Index k, const Execution& execution) {
        return as_pair(nearest_neighbors(metric, collection, queries, k, execution));
      },
      ReleaseGil());
  bind_embedding(module);
  bind_index(module);
}

}  // namespace shapemetric::bindings
