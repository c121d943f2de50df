"""Our weightless ONNX graphs, joined with their publishers' weights."""

from importlib.resources import files
from pathlib import Path

import onnxruntime
from safetensors import safe_open

from citewell.services.models import WEIGHTS, ModelSpec


def open_session(spec: ModelSpec, folder: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # a failure reaches the analyst as an error, not as a log line
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave the window its core
    with safe_open(folder / WEIGHTS, framework="numpy") as stored:
        arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118  (not a dict)
    weights = {
        name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
        for name, array in arrays.items()
        if array.dtype.kind == "f"
    }
    options.add_external_initializers(list(weights), list(weights.values()))
    graph = (files("citewell_resources") / "models" / spec.graph).read_bytes()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
