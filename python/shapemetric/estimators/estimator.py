"""What makes a model of shapes a scikit-learn estimator: parameters, pickling and names."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from shapemetric.estimators.stored import StoredModel, restore_origin
from shapemetric.landmarks.sliding import slide_for
from shapemetric.metrics.base import Metric, check_metric
from shapemetric.migrations import upgrade_state
from shapemetric.shapes import Shapes, as_block, identity_of
from shapemetric.shapes.origin import Origin
from shapemetric.support.arrays import Collection, reusable


def arrange_for(metric: object, X: Collection) -> Collection:
    """``X`` as a fit under ``metric`` must use it: in the metric's order, and readable twice."""
    return check_metric(metric)._arrange(reusable(X))


class ShapeEstimator(StoredModel, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator on shapes, which remembers what kind it was fitted on.

    A fit takes its shapes from ``arrange_for`` and calls ``_remember``; new shapes pass through
    ``_admit``. A subclass names what it learns in ``_results``, which is all that saving needs.

    Attributes
    ----------
    metric_
        The metric of the fit. ``set_params`` does not change it.
    kind_, point_names_, links_, unit_, reading_
        Those of the fitted ``Shapes``. New shapes' landmarks are matched to ``point_names_``.
    """

    n_jobs: int | None
    progress: bool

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
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. One such as ``metric__resolution`` makes a new metric."""
        for key in [key for key in params if "__" in key]:
            name, _, inner = key.partition("__")
            owner = params.get(name, getattr(self, name, None))
            if isinstance(owner, Metric):
                params[name] = owner.replace(**{inner: params.pop(key)})
        super().set_params(**params)
        return self

    def _origin_of(self, metric: Metric, X: Collection) -> Origin:
        """All that ``_admit`` will need to know of the shapes ``X``."""
        origin = replace(Origin.of(X, metric.kind), hand=metric._hand_of(X, self.n_jobs))
        if origin.sliding is None:
            return origin
        own = metric._fingerprints(X, self.n_jobs).round(7).tolist()
        return replace(origin, sliding=origin.sliding | {"fingerprints": own})

    def _remember(self, metric: Metric, X: Collection) -> None:
        self.metric_, self.origin_ = metric, self._origin_of(metric, X)

    def _admit(self, X: Collection) -> Collection:
        """``X`` as the fitted shapes were: slid alike, and with its landmarks in their order.

        Mirror images of those are refused, unless the metric allows reflection.
        """
        check_is_fitted(self)
        X, origin = reusable(X), self.origin_
        if self.metric_._compares_rings:
            origin.refuse_lost_parts(X)
        if origin.sliding is not None:
            # Only sliding names the points of a file's curves, so names are matched after it.
            X = slide_for(self, replace(origin, point_names=None).admit(X))
        X = origin.admit(X)
        if origin.hand is not None:
            packed = self.metric_._pack(as_block(X) if isinstance(X, Shapes) else X)
            self.metric_._check_sample(packed, self.n_jobs, origin.hand)
        return X

    def __getstate__(self) -> dict[str, Any]:
        """The origin is pickled as the text that files hold."""
        state = dict(super().__getstate__())
        return state | {"origin_": self.origin_.to_json()} if "origin_" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgrade_state(self, state)
        if "origin_" in state:
            state["origin_"] = restore_origin(state["origin_"])
        super().__setstate__(state)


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
