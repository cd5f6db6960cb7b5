"""Supplies the standard imports that answers leave out because contest sites provide them."""

from collections.abc import Set

_MODULES = "array bisect collections copy functools heapq itertools math operator random re string sys typing"
_MEMBERS = {
    "bisect": "bisect_left bisect_right insort insort_left insort_right",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "copy": "deepcopy",
    "functools": "cache cmp_to_key lru_cache partial reduce",
    "heapq": "heapify heappop heappush heappushpop heapreplace nlargest nsmallest",
    "itertools": "accumulate chain combinations combinations_with_replacement groupby pairwise permutations "
    "product zip_longest",
    "math": "ceil comb factorial floor gcd inf isqrt lcm log log2 log10 perm prod sqrt",
    "operator": "and_ itemgetter mul or_ xor",
    "string": "ascii_letters ascii_lowercase ascii_uppercase",
    "typing": "Any Callable Dict Iterable List NamedTuple Optional Sequence Set Tuple TypeVar Union",
}
_IMPORTS = {module: f"import {module}" for module in _MODULES.split()} | {
    name: f"from {module} import {name}" for module, names in _MEMBERS.items() for name in names.split()
}


def forgotten_imports(used: Set[str]) -> list[str]:
    """Statements to run first. Whatever the answer defines or imports itself then replaces them."""
    return [statement for name, statement in _IMPORTS.items() if name in used]
