"""Training, with JAX. The settings are constants: nothing is tuned on the table in hand."""

import functools
from itertools import pairwise

import numpy as np

from analysis.estimation.parallel import in_parallel
from analysis.neural.features import network_inputs
from analysis.neural.network import Network, marks, on_scale
from analysis.neural.structures import OUTPUTS, STRUCTURES, Array, read
from kstep import Refusal

try:
    import jax
    import optax
except ImportError as error:
    raise Refusal(
        f'training a network needs {error.name}: run pip install ".[neural]" in the kstep checkout'
    ) from None

HIDDEN, STEPS, BATCH, RATE = 32, 800, 96, 0.01
# Weight decay at USUAL decisions. Like a prior, it gives way as the data grow.
DECAY = {"neural": 1.6, "neural-qlk": 0.7, "neural-qre": 0.5}
USUAL, MOST_DECAY = 50_000, 12
Weights = dict[str, Array]


def train(
    structure: str, payoffs: np.ndarray, counts: np.ndarray, members: int, seed: int
) -> Network:
    """`payoffs` is [game, own or other, i, j] and `counts` is [action, game]."""
    span = float(payoffs.min()), float(payoffs.max())
    scaled = on_scale(payoffs, *span)
    inputs = network_inputs(scaled)
    centre, spread = inputs.mean(axis=(0, 1)), inputs.std(axis=(0, 1))
    spread = np.where(spread > 1e-6, spread, np.inf)
    # Repeated up to a power of two, so that all folds share one compilation.
    rows = np.arange(1 << len(payoffs).bit_length()) % len(payoffs)
    arrays = (inputs - centre) / spread, scaled, counts.T / counts.sum(axis=0).mean()
    data = tuple(array[rows].astype(np.float32) for array in arrays)
    decay = min(DECAY[structure] * (USUAL / float(counts.sum())) ** 0.75, MOST_DECAY)

    tasks = [(structure, data, len(payoffs), decay, [seed, number]) for number in range(members)]
    trained = in_parallel(member, tasks, using="threading")
    for found in trained:  # so that the first layer takes the features as they are
        found["w1"] = found["w1"] / spread[:, None]
        found["b1"] = found["b1"] - centre @ found["w1"]
    weights = {name: np.array([each[name] for each in trained], np.float32) for name in trained[0]}
    return Network(structure, weights, span, np.unique(marks(payoffs)))


def member(
    structure: str, data: tuple[Array, ...], games: int, decay: float, seed: list[int]
) -> Weights:
    rng = np.random.default_rng(seed)
    epochs = [rng.permutation(games) for _ in range(STEPS * BATCH // games + 1)]
    batches = np.concatenate(epochs)[: STEPS * BATCH].reshape(STEPS, BATCH)
    start = untrained(data[0].shape[-1], rng)
    return jax.device_get(descend(structure, start, data, batches, decay))


def untrained(inputs: int, rng: np.random.Generator) -> Weights:
    weights: Weights = {"curvature": np.zeros(())}
    for layer, (wide, narrow) in enumerate(pairwise((inputs, HIDDEN, HIDDEN, OUTPUTS)), 1):
        weights[f"w{layer}"] = rng.normal(0, 0.5 / np.sqrt(wide), (wide, narrow))
        weights[f"b{layer}"] = np.zeros(narrow)
    return {name: array.astype(np.float32) for name, array in weights.items()}


@functools.partial(jax.jit, static_argnums=0)
def descend(
    structure: str, weights: Weights, data: tuple[Array, ...], batches: Array, decay: float
) -> Weights:
    schedule = optax.warmup_cosine_decay_schedule(0, RATE, 30, STEPS, RATE / 100)
    decayed = {name: name.startswith("w") for name in weights}
    optimiser = optax.adamw(schedule, weight_decay=decay, mask=decayed)

    def loss(weights: Weights, batch: Array) -> Array:
        inputs, payoffs, counts = (array[batch] for array in data)
        chance = STRUCTURES[structure](read(weights, inputs), payoffs).clip(1e-4, 1 - 1e-4)
        return -(counts * jax.numpy.log(jax.numpy.stack([chance, 1 - chance], axis=1))).mean()

    def step(state: tuple[Weights, Array], batch: Array) -> tuple[tuple[Weights, Array], None]:
        weights, memory = state
        updates, memory = optimiser.update(jax.grad(loss)(weights, batch), memory, weights)
        return (optax.apply_updates(weights, updates), memory), None

    return jax.lax.scan(step, (weights, optimiser.init(weights)), batches)[0][0]
