"""What to write in place of common Python that Numba cannot compile."""

import re

# Each pattern is sought in the line of code, a line feed, and Numba's own message.
_HINTS = {
    r"\n.*(yield in a closure|generator)": (
        "write a loop or a list in place of the generator, as in sum([x for ...]), "
        "or np.array([x for ...]).any()"
    ),
    r"\b(np|numpy)\.(\w*stack|concatenate)\(\s*[\[`]": (
        "give it a tuple in place of the list, as in np.stack((a, b)), "
        "or write each plane, as in observation[:, :, 0] = a"
    ),
    r"\n.*global name '(any|all)'|\n.*function (any|all)>": (
        "write a loop, or call the method of an array, as in (board == 0).any()"
    ),
    r"\n.*global name 'reversed'": "write items[::-1], or a range that counts down",
    r"\n.*(class 'dict'|class 'set'|class 'frozenset'|reflected set)": (
        "keep a constant table in a tuple or a NumPy array, and not in a dict or a set"
    ),
    r"\n.*functools\.": "call the plain function, without functools.partial or a cache",
    r"\n.*(itertools|global name 'product')": "write nested loops in place of itertools",
    r"\bsuper\(\)": "name the class, as in Base.play(self, position, action)",
    r"\.(any|all|max|min|mean|prod|cumsum)\((axis|-?\d)|\b(any|all|max|min|roll)\(.*axis=": (
        "it takes no axis there, so loop over the rows, or use .sum(axis=...)"
    ),
    r"\b(np|numpy)\.pad\(": "make a larger array with np.zeros, and write into a slice of it",
    r"dtype=(bool|int|float)\b|astype\((bool|int|float)\)": (
        "name NumPy's own type, such as np.bool_, np.int64 or np.float32"
    ),
    r"\n(.{0,200}Cannot determine Numba type of <.{0,100}?>)": (
        r"\1. Keep what the rules read in numbers, tuples, named tuples and NumPy arrays"
    ),
}


def hint(code: str, message: str) -> str | None:
    text = f"{code}\n{' '.join(message.split())}"
    for sign, advice in _HINTS.items():
        if found := re.search(sign, text):
            return found.expand(advice)
    return None
