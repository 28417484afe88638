"""From a torch module to an ONNX model, or to dense layers. Importing this imports torch."""

import copy
import inspect
import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cardzoo.agents.players.network.dense import Layer
from cardzoo.agents.players.network.onnx_policy import (
    FOR_EACH_MOVE,
    INPUTS,
    LOGITS,
    OBSERVATION,
    TOKENS,
    Graph,
    inputs_from,
)
from cardzoo.agents.training.export.graphs import OPSET, example_turns
from cardzoo.envs.kit import Floats, Game, Integer
from cardzoo.envs.util.extras import import_extra

USE_ONNX = "Give a name that ends in .onnx, which holds any network."
_LENGTH = Integer("The network's length", 64, "Tokens that the network reads.", 1, 4096)


def unwrapped(module: nn.Module) -> nn.Module:
    """The user's own module, without the wrappers of `torch.compile` and of data parallelism."""
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(module.module)
    inner = dict(module.named_children()).get("_orig_mod")
    return module if inner is None else unwrapped(inner)


def inputs_read_by(module: nn.Module) -> dict[str, str]:
    """What a module reads, each with the argument of `forward` that takes it."""
    parameters = inspect.signature(unwrapped(module).forward).parameters.values()
    names = [each.name for each in parameters if each.name in INPUTS or each.default is each.empty]
    if names == ["input"]:  # As in `nn.Sequential`, whose user cannot name it.
        return {OBSERVATION: "input"}
    if not names or not set(names) <= set(INPUTS):
        raise ValueError(
            f"The network's forward takes {names}. Name its arguments observation, tokens or both, or name them "
            "position, moves and row to read features."
        )
    return dict(zip(names, names, strict=True))


def tokens_read_by(module: nn.Module) -> int:
    """How many of the last tokens a module reads."""
    length = getattr(unwrapped(module), "length", _LENGTH.default)
    return _LENGTH.clean(length) or 0 if TOKENS in inputs_read_by(module) else 0


def graph_of_module(module: nn.Module, game: Game) -> bytes:
    """The module as a serialised ONNX model, which has given the module's logits on real positions.

    The module is shown all those positions at once. The trace follows one alone, and the model is run on each alone.
    So the two differ if the module branches on its data, or mixes up the games.
    """
    import_extra("onnx", "onnx"), import_extra("onnxruntime", "onnx")
    arguments, length, turns = inputs_read_by(module), tokens_read_by(module), example_turns(game)
    inputs, masks = inputs_from(turns, arguments, length), turns.action_mask != 0
    by_move = any(name in arguments for name in FOR_EACH_MOVE)
    with _plain_torch():
        module = _plain_copy(module, list(arguments.values()))
        expected = _logits(module, inputs, (int(masks.sum()),) if by_move else masks.shape)
        expected = expected if by_move else expected[masks]
        if not np.isfinite(expected).all():
            raise ValueError("The network's logits are not finite. If training has diverged, lower the learning_rate.")
        try:
            with _WithStandIns():
                graph = Graph(_traced(module, inputs_from(turns[:1], arguments, length)))
        except Exception as error:
            raise ValueError(f"The network cannot be saved as ONNX. {type(error).__name__}: {error!s:.500}") from error
    try:
        found = graph.logits(turns, inputs)[masks]
    except Exception as error:
        raise ValueError(
            "As ONNX the network fits only the position on which it was traced. Write moves.shape[0] for len(moves), "
            f"and turn no tensor into a Python number. {type(error).__name__}: {error!s:.300}"
        ) from error
    if not np.allclose(found, expected, rtol=0, atol=1e-3 * np.abs(expected).max() + 1e-6):
        raise ValueError(
            "As ONNX the network gives other logits than in torch. Its forward must treat each game by itself, with "
            "no chance and no Python `if` on a tensor's values."
        )
    return graph.content


@contextmanager
def _plain_torch() -> Iterator[None]:
    """ONNX can hold neither compiled code nor the fused attention that torch takes in eval mode."""
    had_fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Tracing warns of whatever might differ. We see whether it does.
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(had_fast_path)


def _index_add(scatter_add: Any, input: Tensor, dim: int, index: Tensor, source: Tensor, alpha: float = 1) -> Tensor:
    shape = [-1 if axis == dim % source.dim() else 1 for axis in range(source.dim())]
    return scatter_add(input, dim, index.view(shape).expand_as(source), alpha * source)


def _rms_norm(input: Tensor, normalized_shape: Sequence[int], weight: Any = None, eps: float | None = None) -> Tensor:
    squares = input.square().mean(tuple(range(-len(normalized_shape), 0)), keepdim=True)
    scaled = input * (squares + (torch.finfo(input.dtype).eps if eps is None else eps)).rsqrt()
    return scaled if weight is None else scaled * weight


_STAND_INS: dict[Any, Any] = {
    **dict.fromkeys((torch.index_add, Tensor.index_add), partial(_index_add, Tensor.scatter_add)),
    Tensor.index_add_: partial(_index_add, Tensor.scatter_add_),
    **dict.fromkeys((torch.rms_norm, nn.functional.rms_norm), _rms_norm),
}


class _WithStandIns(TorchFunctionMode):
    """Spells out the common operations that torch's exporter lacks or gets wrong."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _STAND_INS.get(func, func)(*args, **(kwargs or {}))


def _plain_copy(module: nn.Module, arguments: Sequence[str]) -> nn.Module:
    """A copy in float32 and in eval mode, with nothing compiled in it, which takes these arguments in order."""
    twin = copy.deepcopy(unwrapped(module)).cpu().float().eval()
    for part in list(twin.modules()):
        for name, child in list(part.named_children()):
            setattr(part, name, unwrapped(child))
        if plain := getattr(type(part).forward, "_torchdynamo_orig_callable", None):  # Under `@torch.compile`.
            part.forward = partial(plain, part)
    forward = twin.forward
    twin.forward = lambda *tensors: forward(**dict(zip(arguments, tensors, strict=True)))
    return twin


def _logits(module: nn.Module, inputs: dict[str, NDArray[Any]], shape: tuple[int, ...]) -> Floats:
    try:
        with torch.no_grad():
            logits = module(*map(torch.tensor, inputs.values()))
    except Exception as error:
        shapes = {name: each.shape for name, each in inputs.items()}
        raise ValueError(f"The network fails on {shapes}. {type(error).__name__}: {error}") from error
    found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
    if found not in (shape, (*shape, 1) if len(shape) == 1 else shape):
        layout = "one for each row of moves" if len(shape) == 1 else "as games by actions"
        raise ValueError(f"The network must return logits alone, {layout}: {shape} here, not {found}.")
    return logits.float().numpy().reshape(shape)


def _traced(module: nn.Module, inputs: dict[str, NDArray[Any]]) -> bytes:
    rows = {name: {0: "legal" if name in FOR_EACH_MOVE else "games"} for name in inputs}
    file = io.BytesIO()
    # The newer exporter takes seconds for each file, and another package. Folding would rename the weights.
    torch.onnx.export(
        module,
        tuple(map(torch.tensor, inputs.values())),
        file,  # type: ignore[arg-type]
        input_names=list(inputs),
        output_names=[LOGITS],
        dynamic_axes=rows | {LOGITS: {0: "outputs"}},
        opset_version=OPSET,
        do_constant_folding=False,
        dynamo=False,
    )
    return file.getvalue()


def dense_layers(module: nn.Module) -> tuple[list[Layer], str]:
    """The layers of an `nn.Sequential` that an `.npz` file can hold, and the activation between them."""
    module = unwrapped(module)
    parts = list(module) if type(module) is nn.Sequential else [module]
    kinds = [type(part) for part in parts]
    activation = kinds[1] if len(kinds) > 1 else nn.ReLU
    if activation not in (nn.Tanh, nn.ReLU) or kinds != [*[nn.Linear, activation] * (len(kinds) // 2), nn.Linear]:
        found = ", ".join(kind.__name__ for kind in kinds)
        raise ValueError(f"An .npz file holds Linear layers with Tanh or ReLU between, not {found}. {USE_ONNX}")
    linear: list[Any] = parts[::2]
    biases = (torch.zeros(part.out_features) if part.bias is None else part.bias for part in linear)
    pairs = zip((part.weight.T for part in linear), biases, strict=True)
    layers = [(weights.float().numpy(force=True), bias.float().numpy(force=True)) for weights, bias in pairs]
    return layers, activation.__name__.lower()
