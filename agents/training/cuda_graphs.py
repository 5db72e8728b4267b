"""CUDA graphs. With nets this small, launching kernels one by one takes longer than they run."""

import threading
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

# Graphs share torch's random generator, so none may be replayed while another is recorded.
_ONE_AT_A_TIME = threading.Lock()


class Recorder:
    """Recordings that share a stream and their working memory."""

    def __init__(self, device: torch.device) -> None:
        self.stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self.memory = torch.cuda.graph_pool_handle()
        # Dropping a graph may free a workspace that the others on its stream still use.
        self.graphs: list[torch.cuda.CUDAGraph] = []


class Recording:
    """A function of tensors that has already run once in this thread, on inputs of these shapes.

    Recording does not run it. Python numbers that it reads are fixed from now on.
    """

    def __init__(
        self, recorder: Recorder, function: Callable[..., Tensor], inputs: Sequence[Tensor]
    ) -> None:
        self._stream, self._inputs, self._graph = recorder.stream, inputs, torch.cuda.CUDAGraph()
        recorder.graphs.append(self._graph)
        with _ONE_AT_A_TIME, torch.cuda.stream(self._stream):
            self._graph.capture_begin(recorder.memory, capture_error_mode="thread_local")
            try:
                self._output = function(*inputs)
            finally:
                self._graph.capture_end()

    def start(self, *arrays: Tensor) -> tuple[Tensor, torch.cuda.Event]:
        """From the CPU to the CPU: the answer is there once the event is. Inputs may lack rows."""
        pinned = [array.pin_memory() for array in arrays]
        done = torch.cuda.Event(blocking=True)  # type: ignore[no-untyped-call]
        with _ONE_AT_A_TIME, torch.cuda.stream(self._stream):
            for target, source in zip(self._inputs, pinned, strict=True):
                target[: len(source)].copy_(source, non_blocking=True)
            self._graph.replay()
            answer = self._output.to("cpu", non_blocking=True)
            done.record()
        return answer, done
