"""Write the graphs and calibrations of the local models, and check them against torch.

It needs an environment of its own, because transformers wants an older tokenizers than the app does:

    pip install --group export
    PYTHONPATH=core:resources python packaging/export_entailment.py

A graph reads one pair, so it needs no padding and no mask. Its weights are empty slots, which
providers/graphs.py fills from the publisher's file. The large products are 8-bit. A few channels and tokens
are far larger than the rest, so each channel is first evened out (the calibration says how) and each token
gets a scale of its own.
"""

import threading
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from citewell.providers.graphs import Array, Network, Weights, fill_slots
from citewell.providers.models import ENTAILMENT, RERANKER, WEIGHTS, Models, ModelSpec

GRAPHS = Path(__file__).parent.parent / "resources" / "citewell_resources" / "models"
CONTRIB = "com.microsoft"  # ONNX Runtime's own operators
HEAD_LAYERS = (18, 20, 23)  # whose mean state of the claim is given out, for our own head
TOLERANCE = 0.3  # in a logit
CALIBRATION = {
    "Harbour news | Home | Subscribe\nThe Orlwick ferry carried 412,000 passengers in 2021, up 8% on the "
    "year before, the port authority said on Tuesday. Fares rose to £4.50. “We didn't expect such a summer,” "
    "its director told reporters, adding that a second vessel may be ordered if the council agrees.": (
        "The Orlwick ferry carried over 400,000 people in 2021.",
        "Passenger numbers fell, and the council has already ordered two new vessels.",
        "how much is the orlwick ferry",
    ),
    "In a randomised trial of 1,240 adults (mean age 54), the drug lowered systolic pressure by 6.1 mmHg "
    "(95% CI 4.0-8.2; p < 0.001). Headache and nausea were more common than with placebo. However, the study "
    "was not designed to measure deaths, and its authors call for longer follow-up [12].": (
        "The drug, which is also cheap, was shown to prevent strokes in children and older patients.",
        "A trial found that the treatment reduces blood pressure but can have side effects.",
    ),
    "Born on 3 March 1948 in Velmora, she studied law before she joined the band as its singer. Their "
    "second album, Paper Lanterns (1974), reached No. 2 and won a national award. She left in 1980, moved "
    "abroad and wrote three novels. Retrieved 14 June 2019. Copyright © All rights reserved.": (
        "After studying law, she sang on the award-winning album Paper Lanterns, released in 1974.",
        "She never wrote a book.",
    ),
    "Q: How do I reset it? A: Open Settings > Storage, then choose Erase. You can't undo this! Version "
    "3.2 adds an API for backups, single sign-on and audit logs. The Team plan costs $29 per user a month; "
    "revenue was $1.3 billion in Q4, while operating margin narrowed because of higher spending on "
    "research.": (
        "The company's quarterly revenue was $3.1 billion, making it the largest vendor in Europe.",
        "What does the Team plan include?",
    ),
}
CHECKS = [
    ("The bridge opened to traffic on 4 May.", "The bridge opened in May."),
    ("Umsatz: 3,4 Mio. € – “stabil”, sagt Müller.", "Revenue fell."),
    ("The plant makes pumps, valves and seals for shipyards. " * 40, "The plant makes no valves."),
]


def calibrate(model: Any, tokenizer: Any, weights: Weights) -> dict[str, Array]:
    """For each input channel of each product: its mean, and what to divide it by."""
    products = {
        name: parts for layer in range(weights.layers) for name, parts in weights.products(layer).items()
    }
    seen = defaultdict(list)
    for name, parts in products.items():
        model.base_model.get_submodule(parts[0]).register_forward_pre_hook(
            lambda _, inputs, name=name: seen[name].append(inputs[0][0].numpy())
        )
    for text, statements in CALIBRATION.items():
        for statement in statements:
            pair = (text, statement) if weights.is_deberta else (statement, text)
            model(**tokenizer(*pair, return_tensors="pt"))
    calibration = {}
    for name, parts in products.items():
        inputs = np.concatenate(seen[name])
        centre = inputs.mean(axis=0)
        reach = np.abs(inputs - centre).max(axis=0)
        reach = np.maximum(reach, np.median(reach))  # a channel that is quiet here may not be elsewhere
        strength = np.concatenate([weights[f"{part}.weight"] for part in parts]).std(axis=0)
        calibration |= {f"{name}.centre": centre, f"{name}.spread": np.sqrt(reach / strength)}
    return calibration


class Graph:
    def __init__(self, weights: Weights, config: Any) -> None:
        self._weights = weights
        self._config = config
        self._nodes: list[onnx.NodeProto] = []

    def build(self, slots: dict[str, Array]) -> onnx.ModelProto:
        inputs = [("embedded", TensorProto.FLOAT, ["tokens", self._config.hidden_size])]
        state = self.normalised("embedded", "embeddings.LayerNorm")
        states = [state]
        for layer in range(self._weights.layers):
            states.append(self.layer(states[-1], layer, only_first=layer + 1 == self._weights.layers))
        state = states[-1]
        if self._weights.is_deberta:
            inputs += [("shares", TensorProto.FLOAT, [1, "tokens"])]
            inputs += [("buckets", TensorProto.INT64, ["buckets"])]
            inputs += [("places", TensorProto.INT32, ["tokens", "tokens"])]
        pooled = self.op(
            "Gemm", self.op("Gather", state, [0]), "pooler.dense.weight", "pooler.dense.bias", transB=1
        )
        pooled = (
            self.op("Gelu", pooled, domain=CONTRIB) if self._weights.is_deberta else self.op("Tanh", pooled)
        )
        logits = self.op("Gemm", pooled, "classifier.weight", "classifier.bias", transB=1)
        if self._weights.is_deberta:
            means = (self.op("MatMul", "shares", states[layer]) for layer in HEAD_LAYERS)
            logits = self.op("Concat", logits, *means, state, axis=1)
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(*each) for each in inputs],
            [helper.make_tensor_value_info(logits, TensorProto.FLOAT, None)],
            [empty_slot(name, slots[name]) for name in sorted(slots)],
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def layer(self, state: str, layer: int, only_first: bool) -> str:
        """The classifier reads only the first token, so the last layer works out no other."""
        attended = self.attention(state, layer, only_first)
        if only_first:
            state = self.op("Gather", state, [0])
        at = f"encoder.layer.{layer}"
        state = self.op("Add", self.product(attended, f"{layer}.merge"), state)
        state = self.normalised(state, f"{at}.attention.output.LayerNorm")
        wide = self.op("Gelu", self.product(state, f"{layer}.widen"), domain=CONTRIB)
        state = self.op("Add", self.product(wide, f"{layer}.narrow"), state)
        return self.normalised(state, f"{at}.output.LayerNorm")

    def attention(self, state: str, layer: int, only_first: bool) -> str:
        heads = self._weights.heads
        width = self._config.hidden_size // heads
        joined = self.op("Reshape", self.product(state, f"{layer}.attend"), [0, 3 * heads, width])
        joined = self.op("Transpose", joined, perm=[1, 0, 2])
        query, key, value = (self.op("Slice", joined, [n * heads], [(n + 1) * heads], [0]) for n in range(3))
        if only_first:
            query = self.op("Gather", query, [0], axis=1)
        scale = (width * (3 if self._weights.is_deberta else 1)) ** -0.5

        def match(queries: str, keys: str) -> str:
            return self.op("FusedMatMul", queries, keys, domain=CONTRIB, transB=1, alpha=scale)

        scores = match(query, key)
        if self._weights.is_deberta:
            position_query, position_key = (
                self.op("Gather", f"{layer}.position_{part}", "buckets", axis=1) for part in ("query", "key")
            )

            def by_distance(matches: str, places: str) -> str:
                return self.op("GatherElements", matches, self.op("Expand", places, [heads, 1, 1]), axis=2)

            places = self.op("Gather", "places", [0]) if only_first else "places"
            from_query = by_distance(match(query, position_key), places)
            from_key = by_distance(match(key, position_query), self.op("Transpose", places))
            scores = self.op("Add", scores, from_query)
            scores = self.op("Add", scores, self.op("Transpose", from_key, perm=[0, 2, 1]))
        attended = self.op("MatMul", self.op("Softmax", scores, axis=-1), value)
        return self.op("Reshape", self.op("Transpose", attended, perm=[1, 0, 2]), [0, heads * width])

    def product(self, rows: str, name: str) -> str:
        rows = self.op("Mul", self.op("Sub", rows, f"{name}.centre"), f"{name}.evener")
        reach = self.op("ReduceMax", self.op("Abs", rows), axes=[1])
        rows = self.op("Div", rows, reach)
        rows = self.op("DynamicQuantizeMatMul", rows, f"{name}.weight", f"{name}.step", domain=CONTRIB)
        return self.op("Add", self.op("Mul", rows, reach), f"{name}.bias")

    def normalised(self, rows: str, name: str) -> str:
        epsilon = self._config.layer_norm_eps
        return self.op("LayerNormalization", rows, f"{name}.weight", f"{name}.bias", epsilon=epsilon)

    def op(self, kind: str, *inputs: str | list[int], **attributes: Any) -> str:
        """Add a node, unless the same one is there already, and give the name of its result."""
        names = [
            each
            if isinstance(each, str)
            else self.op("Constant", value=numpy_helper.from_array(np.int64(each)))
            for each in inputs
        ]
        for node in self._nodes:
            if node.op_type == kind and node == helper.make_node(kind, names, node.output, **attributes):
                return str(node.output[0])
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result


def empty_slot(name: str, array: Array) -> TensorProto:
    slot = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
    slot.data_location = TensorProto.EXTERNAL
    slot.external_data.add(key="location", value=WEIGHTS)
    return slot


def export(spec: ModelSpec, folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(spec.repository, revision=spec.revision)
    model = AutoModelForSequenceClassification.from_pretrained(
        spec.repository, revision=spec.revision, dtype=torch.float32
    ).eval()
    weights = Weights(folder)
    calibration = calibrate(model, tokenizer, weights)
    (GRAPHS / f"{spec.graph}.safetensors").write_bytes(save(calibration))
    graph = Graph(weights, model.config).build(fill_slots(weights, calibration))
    (GRAPHS / f"{spec.graph}.onnx").write_bytes(graph.SerializeToString())

    shipped = Network(spec, folder)
    for pair in CHECKS:
        encoding = tokenizer(*pair, return_tensors="pt", return_token_type_ids=True)
        expected = model(**encoding).logits[0].numpy()
        ids, type_ids = (encoding[name][0].tolist() for name in ("input_ids", "token_type_ids"))
        difference = np.abs(expected - shipped.run(ids, type_ids)[: len(expected)]).max()
        print(f"{spec.graph}: {len(ids)} tokens, {expected}, off by {difference:.3f}")
        if not difference < TOLERANCE:
            raise SystemExit(f"{spec.graph} does not agree with torch.")


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    local = Models()
    local.download(lambda done, total: None, threading.Event())
    for each in (ENTAILMENT, RERANKER):
        export(each, local.locate(each))
