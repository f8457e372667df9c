"""The speed of the gene selectors, and of training through HTTP."""

import multiprocessing
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from tempfile import TemporaryDirectory

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import expression_peers, expression_weka
from models.build import data_path, samples
from rotome.arrays import FloatArray, IntArray
from rotome.evaluation.options import TrainOptions
from rotome.evaluation.plan import Plan
from rotome.expression import selectors as ours
from rotome.expression.recipe import PRESETS, SelectorRecipe
from rotome.expression.selectors.intervals import three_levels
from rotome.formats.upload import Upload
from tests.sites import Site

SHAPES = ((100, 25_000), (1_000, 60_000))
PEERS = {
    "FCBF": ["Weka uncertainty"],
    "ReliefF": ["fast-select ReliefF", "skrebate ReliefF", "Weka relieff"],
    "CFS": ["fast-select CFS", "Weka cfs"],
    "MRMR": ["fast-select mRMR"],
    "GSNR": ["scikit-learn f_classif"],
}
PEER_GIGABYTES = 8


def simulated(n_samples: int, n_genes: int) -> tuple[FloatArray, IntArray]:
    """Three classes. Genes come in 20 correlated modules, and one in 20 differs by class."""
    rng, labels = np.random.default_rng(0), np.arange(n_samples) % 3
    values = rng.standard_normal((n_samples, n_genes), np.float32)
    values += 0.5 * rng.standard_normal((n_samples, 20), np.float32)[:, rng.choice(20, n_genes)]
    values[:, ::20] += rng.normal(0, 0.4, (3, n_genes // 20))[labels]
    return values.round(3), labels


def selectors(limit: int) -> Iterator[list[object]]:
    """CPU seconds on one thread, after a warm-up. Weka's time to start and read is taken off."""
    yield ["Samples x genes", "Selector", "Rotome, s", "Peer", "Peer, s", "Ratio"]
    for shape in SHAPES:
        values, labels = simulated(*shape)
        with TemporaryDirectory() as folder:
            arff, loading = Path(folder, "table.arff"), 0.0
            if expression_weka.JAR.exists():
                loading = _weka("load", expression_weka.write_arff(arff, values, labels), 3600)
            for name, peers in PEERS.items():
                selector = getattr(ours, name)()
                own = min(_cpu_seconds(selector.fit, values, labels) for _ in range(2))
                for peer in peers:
                    row = [f"{shape[0]:,} x {shape[1]:,}", name, f"{own:.2g}", peer]
                    if not peer.startswith("Weka"):
                        seconds = _in_child(peer, shape, limit)
                    elif arff.exists():
                        seconds = _weka(peer.split()[1], arff, loading + limit) - loading
                    else:
                        continue
                    if np.isnan(seconds):
                        yield [*row, f"needs over {PEER_GIGABYTES} GB", ""]
                    elif seconds >= limit:
                        yield [*row, f"> {limit}", f"> {limit / own:.0f}"]
                    else:
                        yield [*row, f"{seconds:.2g}", f"{seconds / own:.1f}"]


def _cpu_seconds(fit: Callable[..., object], values: FloatArray, labels: IntArray) -> float:
    start = time.process_time()
    fit(values, labels)
    return time.process_time() - start


def _weka(method: str, arff: Path, limit: float) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, command = spent(), expression_weka.command(method, arff)
    run = subprocess.run(["prlimit", f"--cpu={int(limit) + 1}", *command], capture_output=True)
    if b"OutOfMemoryError" in run.stdout + run.stderr:
        return np.nan
    if run.returncode == -signal.SIGKILL and spent() - start >= limit:
        return np.inf
    run.check_returncode()
    if run.stderr:
        raise RuntimeError(run.stderr.decode())
    return spent() - start


def _in_child(peer: str, shape: tuple[int, int], limit: int) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(_time_peer, peer, shape, limit).result()
        except BrokenProcessPool:
            return np.inf
        except MemoryError:
            return np.nan


def _time_peer(peer: str, shape: tuple[int, int], limit: int) -> float:
    import fast_select
    import skrebate
    from sklearn.feature_selection import f_classif

    def fit(values: FloatArray, labels: IntArray) -> object:
        count = values.shape[1] // 20
        match peer:
            case "fast-select ReliefF":
                return fast_select.ReliefF(count, n_neighbors=10, n_jobs=1).fit(values, labels)
            case "skrebate ReliefF":
                return skrebate.ReliefF(count, n_neighbors=10).fit(values, labels)
            case "fast-select CFS":
                return fast_select.CFS(n_jobs=1).fit(values, labels)
            case "fast-select mRMR":
                return fast_select.mRMR(count).fit(three_levels(values).T, labels)
        return np.argsort(-f_classif(values, labels)[0])[:count]

    numba.set_num_threads(1)
    threadpool_limits(1)
    fit(*simulated(60, 40))
    values, labels = simulated(*shape)
    resource.setrlimit(resource.RLIMIT_AS, ((PEER_GIGABYTES + 1) << 30,) * 2)
    signal.setitimer(signal.ITIMER_PROF, limit)  # Its signal ends the process.
    return _cpu_seconds(fit, values, labels)


def training() -> Iterator[list[object]]:
    """Wall seconds from the file to a calibrated model and its five-fold accuracy."""
    yield ["Recipe", "Rotome, s", "Peers, s", "Ratio", "Rotome's accuracy", "Peers' accuracy"]
    relieff = PRESETS["paper-pca"].model_copy(update={"selector": SelectorRecipe(method="relieff")})
    folds = Plan(samples("expression/breast"), TrainOptions()).folds
    with TemporaryDirectory() as folder, Site(Path(folder)) as site:
        path = Path(folder, "breast.csv")
        path.write_bytes(Upload.of(data_path("expression/breast.csv.gz")).unpacked())
        for name, recipe in {"default": PRESETS["default"], "paper-pca-relieff": relieff}.items():
            times = []
            for run in range(5):
                fields = {"name": f"{name}-{run}", "recipe": recipe.model_dump_json()}
                start = time.perf_counter()
                with path.open("rb") as file:
                    site.result("/train", data=fields, files={"expression": file})
                times.append(time.perf_counter() - start)
            own = site.client.get(f"/models/{name}-0").json()["evaluation"]["metrics"]["accuracy"]
            if name != "default":
                from fast_select import ReliefF

                ReliefF(backend="cpu").fit(np.random.default_rng(0).random((20, 20)), [0, 1] * 10)
            start = time.perf_counter()
            accuracy = expression_peers.train(path, recipe, folds)
            peer, median = time.perf_counter() - start, np.median(times)
            figures = f"{median:.2f}", f"{peer:.1f}", f"{peer / median:.1f}"
            yield [f"`{name}`", *figures, f"{own:.1%}", f"{accuracy:.1%}"]
