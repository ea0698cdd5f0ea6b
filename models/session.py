"""ONNX Runtime sessions, set up for a small machine that runs several models."""

import os
from compression import zstd
from functools import cache
from pathlib import Path

import onnxruntime as ort

from models.errors import ModelError

MOST_THREADS = 4
CPU_INFO = Path("/proc/cpuinfo")


def thread_count() -> int:
    setting = os.environ.get("KINSIGHT_THREADS")
    if not setting:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, MOST_THREADS)
    if not setting.isdecimal() or int(setting) < 1:
        raise ModelError(f"KINSIGHT_THREADS is {setting!r}. Set it to a whole number from 1 up, or unset it.")
    return int(setting)


@cache
def has_vnni() -> bool:
    return CPU_INFO.exists() and not {"avx512_vnni", "avx_vnni"}.isdisjoint(CPU_INFO.read_text().split())


def open_session(
    path: Path, *, threads: int | None = None, spin: bool = False, arena: bool = False
) -> ort.InferenceSession:
    """Pass `threads=1` for a small network, which loses more to waking threads than it gains.

    With `spin`, threads stay awake between the steps of a run. They always sleep between runs.
    With `arena`, working memory is kept, which spares each run its page faults. It never shrinks, so it is only
    for inputs of one size.
    """
    options = ort.SessionOptions()
    options.intra_op_num_threads = min(threads, thread_count()) if threads else thread_count()
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = arena
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spin)))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # On x86 without VNNI, sums of 8-bit products saturate unless the weights are made unsigned at load.
    # ONNX Runtime would do that with VNNI too, where it more than doubles their time. ARM is not affected.
    options.add_session_config_entry("session.x64quantprecision", str(int(not has_vnni())))
    compressed = path.with_name(f"{path.name}.data.zst")
    if compressed.exists():
        weights = zstd.decompress(compressed.read_bytes())
        options.add_external_initializers_from_files_in_memory([compressed.stem], [weights], [len(weights)])
    try:
        return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise ModelError(f"ONNX Runtime cannot load {path}: {error}") from error
