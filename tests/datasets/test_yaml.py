import gzip

import pytest

from unlost.item import Item

LIST = """\
- id: 007
  prompt: |
    Two
    lines
  expected: 1,200
  shards:
    - The total?
    - 300
"""
ITEM = Item("007", "custom", "Two\nlines", ("The total?", "300"), "1,200")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (LIST, "items.yaml"),
        (LIST, "items"),
        (f"# Tests, by hand\n---\n{LIST}...\n", "items.yml"),
        (f"items:\n{LIST}", "items.yaml"),
        (f"```yaml\n{LIST}```", "items.yaml"),
        ("\n".join(line[2:] for line in LIST.splitlines()), "items.yaml"),
        (LIST.replace("\n", "\r\n").encode("utf-16"), "items.yaml"),
        (gzip.compress(LIST.encode()), "items.yaml.gz"),
    ],
    ids=range(8),
)
def test_yaml_is_read_however_it_was_laid_out(read, content, name):
    assert read(content, name) == [ITEM]


@pytest.mark.parametrize("answer", ["007", "1,200", "1.10", "no", "on", "12:30", "2024-03-05", "0x1F", "1e3"])
def test_an_answer_stays_as_it_was_typed(read, answer):
    assert read(f"- prompt: What?\n  grader: exact\n  answer: {answer}\n", "items.yaml")[0].answer == answer


def test_fields_inside_an_answer_have_json_types(read):
    (item,) = read("- prompt: What?\n  answer: {n: 2, ok: true, zip: 01234, land: no, s: '2'}", "items.yaml")
    assert item.answer == {"n": 2, "ok": True, "zip": "01234", "land": "no", "s": "2"}


def test_items_may_share_fields_through_aliases(read):
    first, second = read(
        "- &a {prompt: A?, answer: a, system: Be brief.}\n- {<<: *a, prompt: B?}", "items.yaml"
    )
    assert (first.instruction, second.instruction, second.system) == ("A?", "B?", "Be brief.")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("  system: Ticket #12 is open", "line 3: YAML drops '#12'"),
        ("  prompt: B?", "line 3: 'prompt' is given twice"),
        ("  system: !!python/name:os.getcwd ''", "line 3: the tag"),
        ("  system: *bold", "line 3: *bold names no earlier anchor"),
        ("  shards:\n  - Note: this", "line 1: a shard is not text"),
        ("  system: Note: this", "line 3: this is not YAML"),
        ("  system:\xa0Be brief.", "no-break space in line 3"),
    ],
)
def test_what_yaml_would_change_or_run_is_refused(faults, lines, cause):
    (fault,) = faults(f"- prompt: A?\n  answer: a\n{lines}\n", "items.yaml")
    assert cause in fault


def test_all_bad_entries_are_named_at_once(faults):
    first, second = faults(
        "- {answer: a}\n- {prompt: B?, answer: b}\n- {prompt: C?, prompt: D?}", "items.yaml"
    )
    assert "line 1: instruction is missing" in first
    assert "line 3: 'prompt' is given twice" in second
