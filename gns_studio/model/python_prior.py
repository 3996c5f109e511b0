"""A prior that a user has written in a Python file."""

import hashlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from gns_studio.core.geometry import Floats
from gns_studio.errors import InputError
from gns_studio.model.prior import Trace, Type, Value, replayed_scores


class PythonPrior:
    """A `ScoringPrior`. Whatever goes wrong in the file becomes an error that names its line."""

    def __init__(self, source: bytes, name: str) -> None:
        self.name, self.sha256 = name, hashlib.sha256(source).hexdigest()
        module = ModuleType(f"_prior_{self.sha256}")
        module.__file__ = name
        sys.modules[module.__name__] = module  # dataclasses looks for it there.
        with self._blaming():
            exec(compile(source, name, "exec"), module.__dict__)
        self._prior: Any = getattr(module, "prior", None)
        if isinstance(self._prior, type) or not callable(getattr(self._prior, "sample", None)):
            raise InputError(f"{name} must set `prior` to an object with a `sample` method, as in `prior = Mine()`.")

    def sample(
        self, rngs: Sequence[np.random.Generator], temperature: float, given: Sequence[Value] = ()
    ) -> list[Trace]:
        with self._blaming():
            traces = list(self._prior.sample(rngs, temperature, given))
        if len(traces) != len(rngs) or not all(isinstance(trace, Trace) for trace in traces):
            raise InputError(f"{self.name}: `sample` must give one trace for each generator, from `Tracer.trace()`.")
        return traces

    def score(self, types: Sequence[Type]) -> Floats:
        if not hasattr(self._prior, "score"):
            return replayed_scores(self, types)
        with self._blaming():
            scores = np.asarray(self._prior.score(types), dtype=float)
        if scores.shape != (len(types),) or not np.isfinite(scores).all():
            raise InputError(f"{self.name}: `score` must give one finite number for each type.")
        return scores

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.name]
            place = f", line {lines[-1]}" if lines else ""
            raise InputError(f"{self.name}{place}: {type(error).__name__}: {error}") from error
