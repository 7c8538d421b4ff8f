"""What earlier releases saved and pickled, brought up to date. Nothing else knows of them.

A class calls ``upgrade_state`` when it is unpickled, and a model's file passes through
``upgrade_fields``. Each step leaves today's data as it is. The files that C++ reads too, which are
those of metrics, embeddings and indexes, are migrated in cpp/src/storage.
"""

import json
import math
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeAlias

from shapemetric import _core
from shapemetric.support.execution import execution

#: An object's attributes, or a file's fields, by name.
State: TypeAlias = dict[str, Any]

# Defaults

#: The parameters that an estimator gained after its first release, each with the value that gives
#: the earlier behaviour. What was stored without one gets that, whatever today's default is.
#: The same table for metrics is in cpp/src/storage.
_ADDED_PARAMETERS: dict[str, State] = {
    "NystromEmbedding": {"rough": False},
    "ProcrustesMetricLearner": {"units": None},
    "ShapeCVA": {"shrinkage": "identity", "calibrate": False, "units": None},
    "ShapeClassifier": {"use_size": False, "units": None},
    "ShapeIndex": {"rough": False},
}

#: Up to 0.2, stored reading options held "smooth", and only those others that differed from these.
_READING_IN_0_2 = {
    "dim": None,
    "scale": None,
    "flip_y": False,
    "missing": None,
    "curves": None,
    "landmark_order": None,
    "objects": None,
    "split_fields": False,
    "rings": False,
    "fill_strokes": False,
    "foreground": None,
    "threshold": "otsu",
    "min_area": 0.0,
    "exclude_edge": False,
    "smooth_by": "bending",
    "geographic": False,
    "n_curves": 40,
    "n_points": 101,
    "radius": None,
    "smoothing": 0.015,
    "partial_curves": False,
}
#: Version 0.1 stored no reading options, and did not smooth masks.
_READING_IN_0_1 = {"smooth": 0}
_ORIGIN_IN_0_1 = json.dumps({"reading": _READING_IN_0_1})


def upgrade_parameters(cls: type, stored: State) -> State:
    """The stored arguments of a constructor, with those that it has gained since."""
    for name in _library_classes(cls):
        stored = _ADDED_PARAMETERS.get(name, {}) | stored
    return stored


def upgrade_reading(reading: State) -> State:
    """Stored options of ``read``, with the defaults that held when they were stored."""
    return _READING_IN_0_2 | reading if "smooth" in reading else reading


def upgrade_origin(origin: State) -> State:
    """What a model knows of its shapes. Version 0.1 recorded no options, so none is filled in."""
    reading = origin.get("reading", {})
    return origin | {"reading": reading if reading == _READING_IN_0_1 else upgrade_reading(reading)}


def upgrade_label_texts(texts: list[str], is_real: bool) -> list[str]:
    """An index of version 0.1 spelled a missing number "nan"."""
    return ["" if text == "nan" else text for text in texts] if is_real else texts


# Pickles


def upgrade_state(instance: object, state: State) -> State:
    """The attributes that ``instance`` was pickled with, as its class has them today."""
    state = upgrade_parameters(type(instance), dict(state))
    for name in _library_classes(type(instance)):
        if name in _STATES:
            state = _STATES[name](state)
    return state


def _library_classes(cls: type) -> list[str]:
    """The names of ``cls`` and its bases, most basic first, without any that a user wrote."""
    bases = reversed(cls.__mro__)
    return [base.__name__ for base in bases if base.__module__.startswith("shapemetric.")]


def _alignment(state: State) -> State:
    """Version 0.1 did not keep where ``b`` lay, and that cannot be worked out."""
    return {"scale": math.nan, "translation": None} | state


def _shapes(state: State) -> State:
    absent: State = {"point_names": None, "links": None, "unit": None, "sources": {}}
    absent["rings"] = [()] * len(state["names"])
    reading = upgrade_reading(state.get("reading", _READING_IN_0_1))
    return absent | state | {"reading": reading}


def _slid_shapes(state: State) -> State:
    """Version 0.2 did not record how they were slid."""
    return {"criterion": None, "reflection": False} | state


def _estimator(state: State) -> State:
    """Version 0.1 had no origin, and no one name for the fitted metric. 0.2 pickled an Origin."""
    is_fitted = any(name.endswith("_") for name in state)
    if is_fitted and "origin_" not in state:
        metric = state.get("metric_") or state.pop("_metric", None) or state["metric"]
        return state | {"metric_": metric, "origin_": _ORIGIN_IN_0_1}
    if is_fitted and not isinstance(state["origin_"], str):
        state["origin_"] = json.dumps(vars(state["origin_"]), default=lambda one: one.tolist())
    return state


def _classifier(state: State) -> State:
    if "_references" in state and not isinstance(state["_references"], _core.PreparedShapes):
        state["_references"] = _prepared_in_0_1(state["_references"], state["metric_"])
    if (form := state.pop("_exemplar", None)) is not None:
        state["origin_"] = _with_hand(state["origin_"], form)
    return state


def _cva(state: State) -> State:
    if "scalings_" in state and state["metric_"].kind == "landmarks":
        state["origin_"] = _with_hand(state["origin_"], state["mean_"])
    return {"patterns_": None} | state if "scalings_" in state else state


def _with_hand(origin: str, form: Any) -> str:
    """Up to 0.2, a classifier knew its shapes' hand by one ``form``, which is enough to warn."""
    return json.dumps({"hand": {"form": form.tolist()}} | json.loads(origin))


def _modularity(state: State) -> State:
    """Version 0.2 did not say whether the shapes came aligned already."""
    return _plain_test(state if "space" in state else state | {"space": "aligned"})


def _plain_test(state: State) -> State:
    """Up to 0.2, the tests of covariation were not calibrated."""
    return state if "calibrated" in state else state | {"calibrated": False}


def _index(state: State) -> State:
    """Version 0.1 kept the fitted metric in the embedding alone."""
    return state | {"metric_": state["embedding_"].metric_} if "embedding_" in state else state


#: The step for each class, by its name. A class also takes those of its bases.
_STATES: dict[str, Callable[[State], State]] = {
    "Alignment": _alignment,
    "Modularity": _modularity,
    "ShapeCVA": _cva,
    "ShapeClassifier": _classifier,
    "ShapeEstimator": _estimator,
    "ShapeIndex": _index,
    "Shapes": _shapes,
    "SlidShapes": _slid_shapes,
    "TwoBlockPLS": _plain_test,
}

#: A pickle names the module of each class and function. These have moved since.
_MOVED = {
    "shapemetric.metrics.elastic": "shapemetric.metrics.curve",
    "shapemetric.missing": "shapemetric.landmarks.missing",
    "shapemetric.permutation": "shapemetric.statistics.permutation",
    "shapemetric.statistics.missing": "shapemetric.landmarks.missing",
    "shapemetric.statistics.sliding": "shapemetric.landmarks.sliding",
}


def _elastic_metric() -> Any:
    return import_module(_MOVED["shapemetric.metrics.elastic"]).ElasticMetric


class _PassesForElasticMetric(type):
    """A pickle may hold the class itself, and not only its instances."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is _elastic_metric()

    def __hash__(cls) -> int:
        return hash(_elastic_metric())

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _elastic_metric())


class _PickledElasticMetric(metaclass=_PassesForElasticMetric):
    """What a pickle of version 0.1 or 0.2 gets where it names ``ElasticMetric``.

    Version 0.1 pickled a call of the constructor, which would take today's default for what it
    leaves out. Version 0.2 makes an empty instance, and then sets its state.
    """

    def __new__(cls, **arguments: Any) -> Any:
        if not arguments:
            return object.__new__(_elastic_metric())
        return _elastic_metric()(**_core.upgrade_parameters("ElasticMetric", {}) | arguments)


#: What a moved module's old name holds in place of today's classes.
_REPLACED = {"shapemetric.metrics.elastic": {"ElasticMetric": _PickledElasticMetric}}


class _MovedModules:
    """Imports an old module's name with the contents of the module that took its place."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        today = vars(import_module(_MOVED[module.__name__]))
        vars(module).update(today | vars(module) | _REPLACED.get(module.__name__, {}))


def find_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())


# Files of fitted models

#: Format 1 gave parameters no prefix, and left the underscore off some results.
_RENAMED_SINCE_FORMAT_1 = {
    **{name: f"parameters.{name}" for name in ("rule", "n_neighbors", "n_components")},
    **{name: f"parameters.{name}" for name in ("regularization", "method", "reflection")},
    **{name: f"parameters.{name}" for name in ("max_iter", "tol")},
    **{name: f"{name}_" for name in ("classes", "eigenvalues", "eigenvectors", "importance")},
    **{name: f"{name}_" for name in ("mean", "cost_history", "n_iter", "converged")},
}


def upgrade_fields(kind: str, version: int, fields: State) -> State:
    """The fields of a file that holds a ``kind`` of model, as it would be saved today."""
    if version == 1:
        fields = _from_format_1(kind, fields)
    if (form := fields.pop("_exemplar", None)) is not None:
        fields["origin"] = _with_hand(fields["origin"], form)
    if kind == "ShapeCVA" and fields["metric"].kind == "landmarks":
        fields["origin"] = _with_hand(fields["origin"], fields["mean_"])
    # Version 0.2 had a way of its own to store each part of a kernel classifier.
    if machine := _take_part(fields, "machine."):
        fields |= _as_part("_machine", "KernelMachine", machine)
    if "embedding" in fields:
        fields |= _as_part("_embedding", "NystromEmbedding", {"record": fields.pop("embedding")})
    return fields


def _from_format_1(kind: str, fields: State) -> State:
    learner = _take_part(fields, "learner.")
    fields = {_RENAMED_SINCE_FORMAT_1.get(name, name): value for name, value in fields.items()}
    fields["origin"] = _ORIGIN_IN_0_1
    if learner:
        learner = _from_format_1("ProcrustesMetricLearner", learner | {"metric": fields["metric"]})
        fields |= _as_part("learner_", "ProcrustesMetricLearner", learner)
    elif kind in ("ShapeClassifier", "ShapeCVA"):
        fields["learner_"] = None
    if kind == "ShapeClassifier":
        fields["_references"] = _prepared_in_0_1(fields["_references"], fields["metric"])
    if kind == "ShapeCVA":
        fields["patterns_"] = None
    return fields


def _take_part(fields: State, prefix: str) -> State:
    names = [name for name in fields if name.startswith(prefix)]
    return {name.removeprefix(prefix): fields.pop(name) for name in names}


def _as_part(name: str, kind: str, fields: State) -> State:
    return {f"{name}/": kind} | {f"{name}/{key}": value for key, value in fields.items()}


def _prepared_in_0_1(block: Any, metric: Any) -> _core.PreparedShapes:
    """Version 0.1 kept prepared shapes as an array, and weighted landmarks in another basis."""
    with execution() as run:
        return _core.storage.admit_shapes(_core.PreparedShapes(block), metric._core_metric, 1, run)
