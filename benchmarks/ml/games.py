"""On the games of Zhu et al. (2025): the ladder, the untouched games, and the time to validate.

KSTEP_REFERENCE_DATA=FOLDER python benchmarks/ml/games.py
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

import analysis

SET_ASIDE = 168  # games that played no part in choosing the features or the training settings

if __name__ == "__main__":
    data = analysis.read_table(
        Path(os.environ["KSTEP_REFERENCE_DATA"], "matrix_games/zhu_2025.csv")
    )
    start, cpu = time.perf_counter(), time.process_time()
    analysis.compare([analysis.NeuralPlay()], data, folds=10)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"Ten folds of the free network: {seconds:.0f} s, {cpu:.0f} s of CPU", flush=True)

    result = analysis.ladder(data)
    print(result.table.to_string(float_format="{:.5f}".format), *result.notes, sep="\n")

    game = pd.factorize(data["game"])[0]
    aside = np.random.default_rng(2027).permutation(game.max() + 1)[game] < SET_ASIDE
    test, people = data[aside], data["count_1"][aside] + data["count_2"][aside]
    share = test["count_1"] / people
    errors = (analysis.NeuralPlay().fit(data[~aside]).predict(test)["p_1"] - share) ** 2
    error = np.asarray(errors.groupby(test["game"]).mean().sem()).item()
    print(
        f"{SET_ASIDE} untouched games: MSE {errors.mean():.5f} "
        f"(standard error {error:.5f}); "
        f"sampling noise {(share * (1 - share) / (people - 1)).mean():.5f}"
    )
