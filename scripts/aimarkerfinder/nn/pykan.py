"""The interface to pykan: its spline functions, and a stored KAN as its model."""

from collections.abc import Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

import torch

from aimarkerfinder.nn.kan_layer import KanLayer
from aimarkerfinder.utils.arrays import Float64Array


@cache
def load_spline_module() -> ModuleType:
    """Load `kan.spline`, which needs only torch, without the package: that imports SymPy and Matplotlib for seconds."""
    package = find_spec("kan")
    spec = package and PathFinder.find_spec("kan.spline", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'kan.spline'. Install pykan.", name="kan.spline")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def build_pykan_model(layers: Sequence[KanLayer], output_bias: Float64Array) -> Any:
    """Return a `kan.KAN` with these parameters. Its constructor reseeds the global random generators."""
    from kan import KAN

    widths = [len(layers[0].grid), *(layer.coef.shape[1] for layer in layers)]
    degree = layers[0].degree
    model = KAN(widths, grid=layers[0].coef.shape[2] - degree, k=degree, auto_save=False)
    for module, layer in zip(model.act_fun, layers, strict=True):
        arrays = vars(layer) | {"mask": layer.is_active}
        module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    model.node_bias[-1].data[:] = torch.tensor(output_bias)
    return model
