import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # skl2onnx may load ONNX Runtime before the product does
