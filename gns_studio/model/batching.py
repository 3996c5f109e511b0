"""Run many copies of one program in step, so that each is written for one case and its networks still see batches."""

from collections.abc import Callable, Coroutine, Generator, Iterable, Sequence
from types import coroutine
from typing import Any, TypeVar

_Result = TypeVar("_Result")


@coroutine
def batched(function: Callable[..., Iterable[_Result]], *row: object) -> Generator[object, _Result, _Result]:
    """Await one row of a call. `function` takes a tuple for each argument, and gives a result for each row."""
    return (yield function, row)


def together(programs: Sequence[Coroutine[Any, Any, _Result]]) -> list[_Result]:
    """Run them all to their ends. A function is called until none awaits it, so copies leave each loop together."""
    results: dict[int, _Result] = {}
    waiting: dict[int, Any] = {}
    answers: Iterable[tuple[int, object]] = enumerate([None] * len(programs))
    function: Any = None
    while True:
        for index, answer in answers:
            try:
                waiting[index] = programs[index].send(answer)
            except StopIteration as end:
                results[index] = end.value
                waiting.pop(index, None)
        if not waiting:
            return [results[index] for index in range(len(programs))]
        awaited = [each for each, _ in waiting.values()]
        function = function if function in awaited else awaited[0]
        rows = {index: row for index, (each, row) in waiting.items() if each == function}
        answers = zip(rows, function(*zip(*rows.values(), strict=True)), strict=True)
