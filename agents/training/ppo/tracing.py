"""From a torch module to an ONNX model. Importing this imports torch."""

import copy
import io
import warnings
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from cardzoo.agents.players.network.onnx_policy import LOGITS
from cardzoo.agents.training.export.graphs import OPSET
from cardzoo.envs.util.extras import import_extra


def traced(module: nn.Module, inputs: Mapping[str, Tensor]) -> bytes:
    """The module as a serialised ONNX model, which has given the module's logits on the `inputs`.

    The trace follows the first row alone, so the other rows show whether the module branches on its data.
    """
    _, runtime = import_extra("onnx", "onnx"), import_extra("onnxruntime", "onnx")
    module, file = copy.deepcopy(module).cpu().eval(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Tracing warns of whatever might differ. Below we see whether it does.
        try:
            # The newer exporter takes seconds for each file, and another package. Folding would rename the weights.
            torch.onnx.export(
                module,
                tuple(each[:1] for each in inputs.values()),
                file,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=[LOGITS],
                dynamic_axes={name: {0: "games"} for name in (*inputs, LOGITS)},
                opset_version=OPSET,
                do_constant_folding=False,
                dynamo=False,
            )
            options = runtime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 4
            session = runtime.InferenceSession(file.getvalue(), options, providers=["CPUExecutionProvider"])
            used = {each.name: inputs[each.name].numpy() for each in session.get_inputs()}
            expected = module(*inputs.values()).detach().numpy()
            rows = [{name: array[row, None] for name, array in used.items()} for row in range(len(expected))]
            found = np.concatenate([session.run([LOGITS], row)[0] for row in rows])
        except Exception as error:
            raise ValueError(f"The network cannot be saved as ONNX. {type(error).__name__}: {error!s:.500}") from error
    if not np.isfinite(expected).all():
        raise ValueError("The network's logits are not finite. If training has diverged, lower the learning_rate.")
    if not np.allclose(found, expected, rtol=0, atol=1e-3 * np.abs(expected).max() + 1e-6):
        raise ValueError(
            "As ONNX the network gives other logits than in torch. Its forward must treat each row by itself, with "
            "no chance and no Python `if` on a tensor's values."
        )
    return file.getvalue()
