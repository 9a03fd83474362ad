"""Games in NumPy's .npy and .npz files: payoffs, SciPy's sparse matrices, and trees."""

import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from hannan.errors import InputError
from hannan.files.limits import check_limit
from hannan.games.game import MOST_PAYOFFS, MOST_PLAYERS, Game
from hannan.games.trees.nodes import Nodes
from hannan.games.trees.tree import Tree

ARRAY_BYTES = 8 * MOST_PAYOFFS


def read_arrays(path: Path) -> Game | Tree:
    """One array, or an archive of one, of one for each player in order, of a sparse matrix or of a tree's nodes."""
    try:
        _check_sizes(path)
        payoffs, players = _load(path)
    except InputError:
        raise
    except (ValueError, EOFError, KeyError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} cannot be read as arrays of numbers ({error}). Save it again with numpy.save or numpy.savez."
        ) from None
    if isinstance(payoffs, dict):
        return _tree(payoffs, str(path))
    return Game(payoffs, players=players, source=str(path))


def _tree(arrays: dict[str, Any], source: str) -> Tree:
    if missing := [name for name in Nodes._fields if name not in arrays]:
        raise InputError(f"{source} has no array {missing[0]!r}. A tree needs {', '.join(Nodes._fields)}.")
    options: dict[str, Any] = {}
    if "labels" in arrays:
        try:
            saved = json.loads(arrays["labels"].tobytes())
            options["players"] = list(saved["players"])
            options["labels"] = saved["infosets"] and [dict(own) for own in saved["infosets"]]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{source}: the array 'labels' is not as `Tree.save` writes it. Leave it out.") from None
    return Tree(**{name: arrays[name] for name in Nodes._fields}, **options, source=source)


def _check_sizes(path: Path) -> None:
    """From the headers alone, so that nothing too large is ever loaded."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_limit(str(path), len(archive.namelist()), MOST_PLAYERS, "arrays", "Save only the payoffs.")
            size = sum(_bytes_in_memory(archive.open(name)) for name in archive.namelist())
    else:
        size = _bytes_in_memory(path.open("rb"))
    check_limit(str(path), size, ARRAY_BYTES, "bytes as float64", "Save a zero-sum game as a sparse matrix.")


def _bytes_in_memory(file: IO[bytes]) -> int:
    npy: Any = np.lib.format
    with file:
        is_first_version = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise ValueError("it holds Python objects, as a ragged array does")
    return int(math.prod(shape) * max(dtype.itemsize, 8))


def _load(path: Path) -> tuple[Any, list[str] | None]:
    loaded = np.load(path, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return loaded, None
    with loaded:
        if {"format", "shape", "data"} <= set(loaded):
            from scipy.sparse import load_npz

            return load_npz(path), None
        arrays = dict(loaded)
    if "parent" in arrays and arrays["parent"].ndim == 1:
        return arrays, None
    if len(arrays) == 1:
        return arrays.popitem()[1], None
    if len({array.shape for array in arrays.values()}) != 1 or any(a.ndim != len(arrays) for a in arrays.values()):
        held = ", ".join(f"{name!r} of shape {array.shape}" for name, array in arrays.items()) or "nothing"
        raise InputError(f"{path} holds {held}. Save one matrix, or for n players n arrays of one shape with n axes.")
    return list(arrays.values()), None if "arr_0" in arrays else list(arrays)
