"""Fetching, building and running the models."""

import os

# ONNX Runtime reports to Microsoft unless this is set before it loads. Nothing may leave the house.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Some mirrors advise a timeout of decades, on which huggingface_hub's client fails with an OverflowError.
_LONGEST_WAIT_S = 86_400
if (_wait := os.environ.get("HF_HUB_ETAG_TIMEOUT", "")).isdecimal():
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(_wait), _LONGEST_WAIT_S))
