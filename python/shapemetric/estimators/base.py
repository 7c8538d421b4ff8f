"""What every estimator shares: the metric's parameters, the shapes' identity, and saving."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from shapemetric import _core
from shapemetric.estimators.fields import Fields, read_fields, write_fields
from shapemetric.metrics.base import Metric
from shapemetric.shapes import identity_of
from shapemetric.shapes.origin import UNRECORDED, Origin
from shapemetric.support.arrays import Collection, reusable
from shapemetric.support.execution import execution
from shapemetric.support.files import FilePath, naming

_NOT_SAVED = "n_jobs", "progress"
_PARAMETERS = "parameters."


def arranged(metric: object, X: Collection) -> Collection:
    """``X`` as a fit under ``metric`` must use it: in the metric's order, and readable twice."""
    if not isinstance(metric, Metric):
        raise ValueError(
            f"metric must be a metric such as ElasticMetric(closed=True), not {metric!r}"
        )
    return metric.arrange(reusable(X))


class ShapeEstimator(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator on shapes, which remembers what kind it was fitted on.

    A fit takes its shapes from ``arranged`` and calls ``_remember``; new shapes pass through
    ``admit``. A subclass names what it learns in ``_results``, which is all that saving needs.

    Attributes
    ----------
    metric_
        The metric of the fit. ``set_params`` does not change it.
    kind_, point_names_, links_, unit_, reading_
        Those of the fitted ``Shapes``. New shapes' landmarks are matched to ``point_names_``.
    """

    #: The class's name in files.
    _saved_as: ClassVar[str]
    #: The learned attributes, beside ``metric_`` and ``origin_``. Each is a value of ``Fields`` or
    #: an estimator. One with a default on the class may be absent from a file.
    _results: ClassVar[tuple[str, ...]] = ()

    metric_: Metric
    origin_: Origin

    kind_ = property(lambda self: self.origin_.kind)
    point_names_ = property(lambda self: self.origin_.point_names)
    links_ = property(lambda self: self.origin_.links)
    unit_ = property(lambda self: self.origin_.unit)
    reading_ = property(lambda self: self.origin_.reading)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters. With ``deep``, also the metric's, such as ``metric__resolution``."""
        params: dict[str, Any] = super().get_params(deep)
        for name, value in list(params.items()):
            if deep and isinstance(value, Metric):
                params |= {f"{name}__{key}": one for key, one in value.get_params(deep).items()}
        # Without a metric's arrays, two results can be compared with ==.
        return {k: v for k, v in params.items() if "__" not in k or not isinstance(v, np.ndarray)}

    def set_params(self, **params: Any) -> Self:
        """Set parameters. One such as ``metric__resolution`` makes a new metric."""
        for key in [key for key in params if "__" in key]:
            name, _, inner = key.partition("__")
            owner = params.get(name, getattr(self, name, None))
            if isinstance(owner, Metric):
                params[name] = owner.replace(**{inner: params.pop(key)})
        super().set_params(**params)
        return self

    def _remember(self, metric: Metric, X: Collection) -> None:
        self.metric_, self.origin_ = metric, Origin.of(X, metric.kind)

    def admit(self, X: Collection) -> Collection:
        """``X``, with its named landmarks in the order of the fit. Warns if of another kind."""
        check_is_fitted(self)
        return self.origin_.admit(reusable(X))

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in ("metric_", *self._results))

    def save(self, path: FilePath) -> None:
        """Write one file, at ``path``, that ``load`` reads. A failure leaves the old file whole."""
        check_is_fitted(self)
        with naming(path) as file, execution() as run:
            self._write(file, run)

    def _write(self, path: Path, run: _core.Execution) -> None:
        write_fields(path, self._saved_as, self._to_fields(), run)

    def _to_fields(self) -> Fields:
        values = {
            _PARAMETERS + name: value
            for name, value in self.get_params(deep=False).items()
            if name not in (*_NOT_SAVED, "metric")
        }
        if self.__sklearn_is_fitted__():
            values |= {"metric": self.metric_, "origin": self.origin_.to_json()}
            values |= {name: getattr(self, name) for name in self._results}
        fields: Fields = {}
        for name, value in values.items():
            if isinstance(value, ShapeEstimator):
                fields |= {f"{name}/{key}": one for key, one in value._to_fields().items()}
                fields[f"{name}/"] = value._saved_as
            else:
                fields[name] = value
        return fields

    @classmethod
    def from_record(cls, record: _core.storage.Record, run: _core.Execution) -> Self:
        """The estimator in a file. ``load`` calls this."""
        try:
            fields = read_fields(record)
            if record.version == 1:
                fields = cls._fields_from_format_1(fields)
            model = cls._from_fields(fields)
            if record.version == 1:
                model._upgrade()
            if model.__sklearn_is_fitted__() and model._is_consistent():
                return model
        except (LookupError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"the file is damaged: it is no whole {record.kind}") from error
        raise ValueError("the file is damaged: its arrays do not fit each other")

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        for prefix in sorted((key for key in fields if key.endswith("/")), key=len):
            if prefix in fields:  # else it was inside another
                inner = _imported_class(fields.pop(prefix))
                keys = [key for key in fields if key.startswith(prefix)]
                nested = {key.removeprefix(prefix): fields.pop(key) for key in keys}
                fields[prefix[:-1]] = inner._from_fields(nested)

        arguments = inspect.signature(cls).parameters
        given = {
            key: fields.pop(_PARAMETERS + key) for key in arguments if _PARAMETERS + key in fields
        }
        model = cls(**given, **({"metric": fields["metric"]} if "metric" in arguments else {}))
        if "metric" in fields:
            if not isinstance(fields["metric"], Metric):
                raise ValueError("the file is damaged: it lacks a metric")
            model.metric_ = fields.pop("metric")
            model.origin_ = Origin.from_json(fields.pop("origin"))
            model.__dict__.update({key: fields.pop(key) for key in cls._results if key in fields})
        for unknown in fields:
            raise ValueError(
                f"the file holds {unknown.removeprefix(_PARAMETERS)!r}, which this shapemetric "
                "does not know: upgrade shapemetric"
            )
        return model

    def _is_consistent(self) -> bool:
        """Whether loaded results could have come from a fit."""
        return True

    # What version 0.1 saved and pickled.

    @classmethod
    def _fields_from_format_1(cls, fields: Fields) -> Fields:
        """Format 1 had no prefix for parameters, and left the underscore off some results."""
        arguments = inspect.signature(cls).parameters
        renamed = {"origin": UNRECORDED.to_json()}
        for name, value in fields.items():
            if name != "metric" and name in arguments:
                name = _PARAMETERS + name
            renamed[f"{name}_" if f"{name}_" in cls._results else name] = value
        return renamed

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if "origin_" not in state and any(name in state for name in self._results):
            self.origin_ = UNRECORDED
            self.metric_ = state.get("metric_") or state.get("_metric") or state["metric"]
            self._upgrade()
        # An older pickle lacks the parameters that were added since.
        for name, argument in inspect.signature(type(self)).parameters.items():
            if argument.default is not argument.empty and not hasattr(self, name):
                setattr(self, name, argument.default)

    def _upgrade(self) -> None:
        """Bring results of version 0.1 up to date."""


def _imported_class(name: str) -> type[ShapeEstimator]:
    """An estimator inside another. Its class is one that the outer one's module has imported."""
    classes = [ShapeEstimator]
    for cls in classes:
        if vars(cls).get("_saved_as") == name:
            return cls
        classes += cls.__subclasses__()
    raise ValueError(f"this shapemetric cannot load a {name!r}")


class ShapeTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin):  # type: ignore[misc]
    """With ``set_output(transform="pandas")``, the rows carry the shapes' names."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in "transform", "fit_transform":
            if name in vars(cls):
                setattr(cls, name, _with_names(vars(cls)[name]))


def _with_names(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def named(self: object, X: Collection, *arguments: Any, **options: Any) -> Any:
        result, shapes = method(self, X, *arguments, **options), identity_of(X)
        if shapes is not None and hasattr(result, "iloc"):
            result = result.set_axis(shapes.names).rename_axis("name")
        return result

    return named
