"""An ONNX model, scored by ONNX Runtime."""

import os
import tempfile
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from validator.batches.rows import MISSING, Floats, Labels
from validator.config.model import Config
from validator.models.given.evaluator import (
    Column,
    Evaluator,
    Inputs,
    ModelFault,
    ModelInput,
    event_class,
    explaining,
    import_extra,
    input_names,
    length,
    respelled,
)

TYPES: dict[str, Any] = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
    "tensor(bool)": np.bool_,
    "tensor(string)": object,
}
FLOATS = ("tensor(float)", "tensor(double)")


@dataclass(frozen=True)
class _Tensor:
    """One of the graph's inputs, which holds one column of the data or several."""

    name: str
    dtype: Any
    columns: list[str]
    flat: bool  # of shape [n], not [n, columns]


def _runtime() -> ModuleType:
    """It would report its use to Microsoft, unless told not to before it loads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = import_extra("onnxruntime", "onnx")
    runtime.disable_telemetry_events()
    return runtime


class OnnxModel(Evaluator):
    format = "ONNX"

    def __init__(self, content: bytes, config: Config) -> None:
        self.content = content
        self.missing_text = config.model.missing_text or ""
        self.library = f"onnxruntime {_runtime().__version__}"
        self.tensors = _tensors(self.loaded.get_inputs(), config)
        self.inputs = [
            ModelInput(column, "category" if tensor.dtype is object else "numeric")
            for tensor in self.tensors
            for column in tensor.columns
        ]
        # A classifier's first output is the predicted class, which is no score.
        outputs = [one.name for one in self.loaded.get_outputs() if one.type in FLOATS or "map(" in one.type]
        if not outputs:
            raise ModelFault("it gives only a predicted class. Export it with its probabilities.")
        self.classes = _classes(content)
        self.event = event_class(self.classes, config.target)
        event = self.classes[self.event]
        # With zipmap="columns", each class has an output, such as sbad or i1.
        likely = (name for name in outputs if "prob" in name.lower() or name in (f"s{event}", f"i{event}"))
        self.output = next(likely, outputs[-1])

    @cached_property
    def loaded(self) -> Any:
        runtime = _runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # the batches have threads of their own
        options.log_severity_level = 4  # its errors are raised, and need not be printed too
        # A graph can name other files to take weights from. They are looked for where there are none.
        with tempfile.TemporaryDirectory() as empty:
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", empty)
            return runtime.InferenceSession(self.content, options, providers=["CPUExecutionProvider"])

    def score(self, inputs: Inputs) -> Floats:
        unscored = np.zeros(length(inputs[self.inputs[0].name]), bool)
        feed = {}
        for tensor in self.tensors:
            values = np.column_stack([self._values(inputs[column]) for column in tensor.columns])
            if np.dtype(tensor.dtype).kind in "ib":  # which cannot hold a missing value or a fraction
                unfit = values != np.round(values)
                unscored |= unfit.any(axis=1)
                values = np.where(unfit, 0, values)
            feed[tensor.name] = (values[:, 0] if tensor.flat else values).astype(tensor.dtype)
        with explaining("ONNX Runtime could not score the rows"):
            (output,) = self.loaded.run([self.output], feed)
        return np.where(unscored, np.nan, self._scores(output, len(unscored)))

    def _values(self, column: Column) -> np.ndarray:
        if not isinstance(column, Labels):
            return column
        texts = [self.missing_text if level == MISSING else level for level in column.levels]
        return np.array(texts, object).take(column.codes)

    def _scores(self, output: Any, size: int) -> Floats:
        if isinstance(output, list):  # for each row, a mapping of class to probability
            return np.array([row[self.classes[self.event]] for row in output], float)
        by_class = output.reshape(size, -1).astype(float)
        if by_class.shape[1] > 2:
            raise ModelFault(f"The model gives {by_class.shape[1]} classes, and only a model of two is validated.")
        return by_class[:, self.event if by_class.shape[1] == 2 else 0]


def _classes(content: bytes) -> list[Any]:
    """In the order of their probabilities, from the last node that names them. A graph that names none has 0 and 1."""
    onnx = import_extra("onnx", "onnx")
    graph = onnx.load_model_from_string(content).graph
    constants = {tensor.name: tensor for tensor in graph.initializer if tensor.dims == [2] and not tensor.external_data}
    for node in reversed(graph.node):
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                return [label.decode() for label in attribute.strings] or list(attribute.ints)
        if node.op_type == "ArrayFeatureExtractor" and node.input[0] in constants:  # it looks up the predicted class
            return onnx.numpy_helper.to_array(constants[node.input[0]]).tolist()
    return [0, 1]


def _tensors(declared: list[Any], config: Config) -> list[_Tensor]:
    widths = []
    for one in declared:
        width = one.shape[1] if len(one.shape) == 2 else 1
        if one.type not in TYPES or len(one.shape) > 2:
            raise ModelFault(f"its input {one.name!r} is not a table of numbers or text.")
        widths.append(width if isinstance(width, int) else len(config.model.inputs or config.features))
    own = [one.name for one in declared] if set(widths) == {1} else []
    own = respelled(own, [feature.column for feature in config.features])
    names = iter(input_names(own, sum(widths), config))
    return [
        _Tensor(one.name, TYPES[one.type], [next(names) for _ in range(width)], flat=len(one.shape) < 2)
        for one, width in zip(declared, widths, strict=True)
    ]
