"""Export the graphs of the local models without their weights, and check them against torch.

It needs an environment of its own, because transformers wants an older tokenizers than the app does:

    pip install --group export
    PYTHONPATH=core:resources python packaging/export_entailment.py

Each weight stays in its graph as an empty slot, with the name and type that it has in the publisher's
safetensors file. The app fills the slots when it loads the model.
"""

import io
import threading
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.numpy import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from citewell.services.graphs import open_session
from citewell.services.models import SPECS, WEIGHTS, Models, ModelSpec

GRAPHS = Path(__file__).parent.parent / "resources" / "citewell_resources" / "models"
INPUTS = ["input_ids", "token_type_ids"]
PAIRS = [
    ("The bridge opened to traffic on 4 May.", "The bridge opened in May."),
    ("Umsatz: 3,4 Mio. € – “stabil”, sagt Müller.", "Revenue fell."),
    ("The plant makes pumps, valves and seals for shipyards. " * 40, "The plant makes no valves."),
]
TOLERANCE = 1e-3
CONTRIB = "com.microsoft"  # ONNX Runtime's own operators


class OnePair(torch.nn.Module):
    """One pair at a time needs no padding, and so no mask."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, token_type_ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids, token_type_ids=token_type_ids).logits


def trace(model: OnePair, example: tuple[torch.Tensor, ...]) -> onnx.ModelProto:
    buffer = io.BytesIO()
    torch.onnx.export(
        model,
        example,
        buffer,
        input_names=INPUTS,
        output_names=["logits"],
        dynamic_axes={name: {1: "tokens"} for name in INPUTS},
        do_constant_folding=False,
        opset_version=17,
        dynamo=False,
    )
    return onnx.load_from_string(buffer.getvalue())


def use_weights_as_stored(graph: onnx.GraphProto) -> None:
    """Let each product transpose its own weight, so that loading makes no transposed copy of the model."""
    stored = {tensor.name for tensor in graph.initializer}
    transposed = {
        n.output[0]: n.input[0] for n in graph.node if n.op_type == "Transpose" and n.input[0] in stored
    }
    varying = set(INPUTS)
    for node in graph.node:
        if not varying.intersection(node.input):
            continue  # a plain MatMul of constants is computed once, at load; a fused one would not be
        varying.update(node.output)
        if node.op_type == "MatMul" and node.input[1] in transposed:
            node.op_type, node.domain, node.input[1] = "FusedMatMul", CONTRIB, transposed[node.input[1]]
            node.attribute.append(onnx.helper.make_attribute("transB", 1))
    unused = transposed.keys() - {name for node in graph.node for name in node.input}
    nodes = [node for node in graph.node if node.output[0] not in unused]
    del graph.node[:]
    graph.node.extend(nodes)


def empty_the_slots(graph: onnx.GraphProto, weights: dict[str, np.ndarray]) -> None:
    half = {name for name, array in weights.items() if array.dtype == np.float16}
    slots = {}
    for tensor in graph.initializer:
        name = tensor.name.removeprefix("model.")
        if name in weights and weights[name].dtype.kind == "f":
            slots[tensor.name] = name
            tensor.name = name
            tensor.data_type = onnx.helper.np_dtype_to_tensor_dtype(weights[name].dtype)
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=WEIGHTS)

    nodes, widened = [], set()
    for node in graph.node:
        node.ClearField("doc_string")  # a stack trace, with this computer's paths
        node.input[:] = [slots.get(name, name) for name in node.input]
        if node.op_type == "Gather" and node.input[0] in half:
            # Widen the rows that are looked up, not the table, which is over half of the model.
            rows, node.output[0] = node.output[0], f"{node.output[0]}.half"
            nodes += [node, widen(node.output[0], rows)]
            continue
        for position, name in enumerate(node.input):
            if name in half:
                node.input[position] = f"{name}.full"
                if name not in widened:
                    widened.add(name)
                    nodes.append(widen(name, f"{name}.full"))
        nodes.append(node)
    del graph.node[:]
    graph.node.extend(nodes)


def widen(source: str, target: str) -> onnx.NodeProto:
    return onnx.helper.make_node("Cast", [source], [target], to=onnx.TensorProto.FLOAT)


def export(spec: ModelSpec, models: Models) -> None:
    tokenizer = AutoTokenizer.from_pretrained(spec.repository, revision=spec.revision)
    model = OnePair(
        AutoModelForSequenceClassification.from_pretrained(
            spec.repository, revision=spec.revision, dtype=torch.float32, attn_implementation="eager"
        )
    ).eval()
    encoded = [tokenizer(*pair, return_tensors="pt", return_token_type_ids=True) for pair in PAIRS]
    examples = [tuple(encoding[name] for name in INPUTS) for encoding in encoded]

    traced = trace(model, examples[0])
    traced.opset_import.add(domain=CONTRIB, version=1)
    use_weights_as_stored(traced.graph)
    empty_the_slots(traced.graph, load_file(models.locate(spec) / WEIGHTS))
    (GRAPHS / spec.graph).write_bytes(traced.SerializeToString())

    shipped = open_session(spec, models.locate(spec))
    for encoding, example in zip(encoded, examples, strict=True):
        with torch.no_grad():
            expected = model(*example)[0].numpy()
        feed = {slot.name: encoding[slot.name].numpy() for slot in shipped.get_inputs()}
        difference = np.abs(expected - shipped.run(None, feed)[0][0]).max()
        print(f"{spec.graph}: {example[0].shape[1]} tokens, {expected}, off by {difference:.1e}")
        if not difference < TOLERANCE:
            raise SystemExit(f"{spec.graph} does not agree with torch.")


if __name__ == "__main__":
    local = Models()
    local.download(lambda done, total: None, threading.Event())
    for each in SPECS:
        export(each, local)
