from dataclasses import replace

from hypothesis import given, strategies as st

from gns_studio.api.document import Document
from gns_studio.io.sessions.items import Character

STEPS = st.lists(st.tuples(st.sampled_from(["add", "split", "remove", "rename", "show"]), st.integers(0, 99)))


def names(document):
    return [item.name for item in document.snapshot()[0]]


@given(STEPS)
def test_undo_and_redo_retrace_any_history_and_watchers_can_keep_up(steps):
    document, watched, history = Document(), set(), [[]]

    def watch(event):
        assert watched.issuperset(event.removed) and watched.isdisjoint(event.added)
        watched.symmetric_difference_update([*event.added, *event.removed])
        assert sorted(watched) == document.keys and (document.current in watched or not watched)

    document.watch(watch)
    for number, (step, pick) in enumerate(steps):
        key = document.keys[pick % len(document.keys)] if document.keys else None
        if step == "add" or key is None:
            document.add("Add", [Character(str(number))])
        elif step == "split":
            document.add("Split", [Character(f"{number}a"), Character(f"{number}b")], instead_of=[key])
        elif step == "remove":
            document.remove([key])
        elif step == "rename":
            document.change(key, "Rename", name=str(number))
        else:
            document.show(key)
            continue
        history.append(names(document))
    for move, expected in ((document.undo, history[-2::-1]), (document.redo, history[1:])):
        assert [(move(), names(document))[1] for _ in history[1:]] == expected[: len(history) - 1]


def test_undo_keeps_the_results_that_came_since_and_takes_typing_whole(items):
    document = Document()
    (key,) = document.add("Add", [Character("a")])
    for name in ("ab", "abc"):
        document.change(key, "Rename", merge=True, name=name)
    document.record(key, parsed=items[0].parsed, runs=items[0].runs)
    document.remove_run(key, 0)
    assert not document.items[key].runs
    document.undo()
    document.undo()
    assert (names(document), document.items[key].runs) == (["a"], items[0].runs)
    document.undo()
    document.redo()
    assert document.items[key].parsed is items[0].parsed


def test_redo_deletes_a_run_that_has_been_extended_since(items):
    document, extended = Document(), replace(items[0].runs[0])
    (key,) = document.add("Add", items[:1])
    document.remove_run(key, 0)
    document.undo()
    document.record(key, runs=(extended,))
    document.redo()
    assert not document.items[key].runs
    document.undo()
    assert document.items[key].runs == (extended,)


def test_an_offered_item_gives_way_to_its_own_kind_until_it_is_changed(items):
    document = Document()
    document.record(document.offer(Character("Example")), error="None")
    assert document.revision == 0
    document.add("Imagine", [items[3]])
    document.add("Add", [Character("Mine")])
    assert names(document) == ["Concepts", "Mine"]
    document.change(document.offer(Character("Example")), "Notes", notes="Keep")
    document.add("Add", [Character("More")])
    document.record(document.offer(Character("Sampled")), True, runs=items[0].runs)
    document.add("Add", [Character("Last")])
    assert names(document) == ["Concepts", "Mine", "Example", "More", "Sampled", "Last"]
