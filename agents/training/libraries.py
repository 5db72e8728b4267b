"""Whether the libraries that training needs are installed."""

import importlib.util


def check_libraries(*names: str) -> None:
    names = names or ("torch", "onnxscript", "tensorboard")
    if missing := [name for name in names if importlib.util.find_spec(name) is None]:
        advice = f"pip install {' '.join(missing)}, or the project's train extra"
        raise RuntimeError(f"training needs {' and '.join(missing)}: {advice}")
