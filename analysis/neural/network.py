"""A trained ensemble. Predicting needs NumPy alone."""

import functools
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from analysis.neural.features import labellings, network_inputs
from analysis.neural.structures import STRUCTURES, Readout, read
from analysis.reading import Place
from kstep import Refusal

BUNDLED = Path(__file__).parent / "bundled"
LOWEST, HIGHEST = 1, 50  # the scale that the features are made for
BATCH = 256  # games at once: few enough to stay in the cache
LARGEST_FILE = 10**7


def on_scale(payoffs: np.ndarray, low: float, high: float) -> np.ndarray:
    """Maps `low` to `high` onto the features' scale. A game that reaches beyond them is first
    shifted inside, and shrunk if it is too wide, which keeps every best response as it was."""
    least, most = (end(payoffs, axis=(1, 2, 3), keepdims=True) for end in (np.min, np.max))
    span = high - low or 1.0
    shrink = span / np.maximum(most - least, span)
    start = np.clip(least - low, 0, span - (most - least) * shrink)
    return LOWEST + ((start + (payoffs - least) * shrink) * ((HIGHEST - LOWEST) / span)).round(9)


def out_of_range(payoffs: np.ndarray, span: tuple[float, float]) -> tuple[str, ...]:
    """A note, if any game needs one."""
    outside = ((payoffs < span[0]) | (payoffs > span[1])).any(axis=(1, 2, 3)).sum()
    note = (
        f"{outside:,} of {len(payoffs):,} games have payoffs outside the range trained on "
        f"({span[0]:g} to {span[1]:g}). They were shifted, and if need be shrunk, into it; "
        "treat their results as guesses."
    )
    return (note,) * bool(outside)


def marks(payoffs: np.ndarray) -> np.ndarray:
    """A checksum of each game that ignores how its actions are labelled."""
    views = np.ascontiguousarray(labellings(payoffs), "<f8")
    return np.array([min(zlib.crc32(view.tobytes()) for view in game) for game in views], np.uint32)


@dataclass(frozen=True, eq=False)
class Network:
    structure: str  # a key of STRUCTURES
    weights: dict[str, np.ndarray]  # each with the ensemble's member first
    span: tuple[float, float]  # the lowest and highest payoffs trained on
    trained_on: np.ndarray  # the marks of those games

    @property
    def size(self) -> int:
        return sum(array.size for array in self.weights.values())

    def averaged(
        self, payoffs: np.ndarray, result: Callable[[Readout, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """The members' mean of `result(readout, scaled payoffs)`, for each game."""
        members = [
            {name: array[member].astype(float) for name, array in self.weights.items()}
            for member in range(len(self.weights["w1"]))
        ]
        parts = []
        for start in range(0, len(payoffs), BATCH):
            scaled = on_scale(payoffs[start : start + BATCH], *self.span)
            inputs = network_inputs(scaled)
            parts.append(np.mean([result(read(m, inputs), scaled) for m in members], axis=0))
        return np.concatenate(parts)

    def chances(self, payoffs: np.ndarray) -> np.ndarray:
        """[action, game]. Rounding hides the order of sums, so relabelling is exact."""
        lean = (self.averaged(payoffs, STRUCTURES[self.structure]) - 0.5).round(10)
        return 0.5 + np.array([lean, -lean]) * (1 - 2e-10)

    def save(self, path: Place) -> None:
        about: dict[str, Any] = {
            "structure": self.structure,
            "span": self.span,
            "trained_on": self.trained_on,
        }
        with Path(path).open("wb") as file:
            np.savez(file, allow_pickle=False, **self.weights, **about)

    @classmethod
    def load(cls, path: Place) -> Self:
        try:
            with np.load(path, allow_pickle=False) as file:
                if sum(entry.file_size for entry in file.zip.infolist()) > LARGEST_FILE:
                    raise ValueError
                arrays = dict(file)
            structure, (low, high) = str(arrays.pop("structure")), arrays.pop("span").tolist()
            trained_on = arrays.pop("trained_on")
            network = cls(structure, arrays, (low, high), trained_on)
            network.chances(np.ones((1, 2, 2, 2)))
        except (ValueError, KeyError, TypeError, IndexError, EOFError, zipfile.BadZipFile):
            raise Refusal(f"{path} is not a network that kstep fit --save wrote") from None
        return network


@functools.cache
def bundled() -> Network:
    return Network.load(BUNDLED / "neural.npz")
