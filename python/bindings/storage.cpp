// Saved files.
#include <pybind11/stl/filesystem.h>

#include "common.hpp"
#include "shapemetric/storage/detail/records.hpp"

namespace shapemetric::bindings {
namespace {

using Path = std::filesystem::path;
using storage::Field;
using storage::Record;
using storage::Writer;

template <class T>
Field field_of(const py::array_t<T, py::array::c_style>& array) {
  return {{array.shape(), array.shape() + array.ndim()},
          std::vector<T>(array.data(), array.data() + array.size())};
}

// A flat array, or a list of texts.
py::object values_of(const Field& field) {
  return std::visit(
      []<class T>(const std::vector<T>& values) -> py::object {
        if constexpr (std::is_arithmetic_v<T>) {
          return py::array_t<T>(std::ssize(values), values.data());
        } else {
          return py::cast(values);
        }
      },
      field.values);
}

void save_fields(const Path& path, const std::string& kind,
                 const std::map<std::string, const Field*>& fields,
                 const std::map<std::string, const Metric*>& metrics, const Execution& execution) {
  const auto contents = [&](Writer& writer) {
    for (const auto& [name, metric] : metrics) storage::put(writer, name, *metric);
    for (const auto& field : fields) {
      const auto put = [&](const auto& values) {
        writer.put(field.first, field.second->sizes, values.data(), std::ssize(values));
      };
      std::visit(put, field.second->values);
    }
  };
  storage::write_file(path, kind, contents, execution);
}

template <class T>
void bind_save(py::module_& module) {
  module.def("save", py::overload_cast<const Path&, const T&, const Execution&>(&save),
             ReleaseGil());
}

template <class T>
void bind_to_bytes(py::module_& module, const char* kind) {
  module.def("to_bytes", [kind](const T& object, const Execution& execution) {
    std::string bytes;
    {
      const py::gil_scoped_release release;
      const auto contents = [&](Writer& writer) { storage::put(writer, object); };
      bytes = storage::write_bytes(kind, contents, execution);
    }
    return py::bytes(bytes);
  });
}

// OSError picks its own subclass, such as FileNotFoundError, from the number.
void translate_file_error(std::exception_ptr pointer) {
  try {
    if (pointer) std::rethrow_exception(pointer);
  } catch (const std::filesystem::filesystem_error& error) {
    const std::error_condition cause = error.code().default_error_condition();
    const py::str path(py::cast(error.path1()));
    py::set_error(PyExc_OSError, py::make_tuple(cause.value(), cause.message(), path));
  }
}

}  // namespace

void bind_storage(py::module_ module) {
  py::register_local_exception_translator(&translate_file_error);

  py::class_<Field>(module, "Field")
      .def(py::init(&field_of<double>))
      .def(py::init(&field_of<std::int64_t>))
      .def(py::init([](storage::Sizes sizes, std::vector<std::string> texts) {
        return Field{std::move(sizes), std::move(texts)};
      }))
      .def_readonly("sizes", &Field::sizes)
      .def_property_readonly("values", &values_of);

  py::class_<Record>(module, "Record")
      .def_readonly("kind", &Record::kind)
      .def_readonly("version", &Record::version)
      .def("refuse_unknown", &Record::refuse_unknown)
      .def("take_field",
           [](Record& self, const std::string& name) {
             if (!self.fields.contains(name)) storage::damaged("it lacks '" + name + "'");
             return std::move(self.fields.extract(name).mapped());
           })
      .def("take_metric", &storage::take_metric, ReleaseGil())
      .def("take_embedding", &storage::take_embedding, ReleaseGil())
      .def("take_index", &storage::take_index, ReleaseGil());

  using storage::WriteLock;
  py::class_<WriteLock>(module, "WriteLock")
      .def(py::init([](const Path& path, const Execution& execution) {
        const py::gil_scoped_release release;
        return std::make_unique<WriteLock>(path, execution);
      }))
      .def(
          "open_file",
          [](const WriteLock& self, const Execution& execution) {
            return storage::open_file(self, storage::grows_with_index, execution);
          },
          ReleaseGil())
      .def("save_index", &storage::save_index, ReleaseGil())
      .def("release", &WriteLock::release);

  module.attr("FORMAT_VERSION") = storage::kFormatVersion;
  module.def("admit_shapes", &storage::admit_shapes, ReleaseGil());
  module.def("read_file", &storage::read_file, ReleaseGil());
  module.def(
      "open_file",
      [](const Path& path, const Execution& execution) {
        return storage::open_file(path, storage::grows_with_index, execution);
      },
      ReleaseGil());
  module.def("save_compact", &save_compact, ReleaseGil());
  module.def("replace_file", &storage::replace_file, ReleaseGil());
  module.def("read_bytes", &storage::read_bytes, ReleaseGil());
  module.def("save_fields", &save_fields, ReleaseGil());
  bind_save<Metric>(module);
  bind_save<NystromEmbedding>(module);
  bind_save<ShapeIndex>(module);
  bind_to_bytes<NystromEmbedding>(module, "NystromEmbedding");
  bind_to_bytes<ShapeIndex>(module, "ShapeIndex");
}

}  // namespace shapemetric::bindings
