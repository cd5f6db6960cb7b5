import gzip
import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from unlost.item import Item

HEADER = ["prompt", "answer", "grader"]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def answering(value, code="General"):
    book = workbook(HEADER, ["What?", value, "exact"])
    book.active["B2"].number_format = code
    return book


def test_a_sheet_may_have_a_title_margins_and_empty_rows(read):
    book = workbook(
        [None, "Support tests"],
        [],
        [None, "ID", "Question ", "Expected", "Shards"],
        [None, 7, "Add 1 and 2.", 3, "Add them.\nThey are 1 and 2."],
        [],
        [None, "008", " Who? ", "007", "Who?\nA spy."],
    )
    book.active.merge_cells("B1:E1")
    items = [
        Item("7", "custom", "Add 1 and 2.", ("Add them.", "They are 1 and 2."), "3"),
        Item("008", "custom", "Who?", ("Who?", "A spy."), "007"),
    ]
    assert read(book) == items
    book.save(saved := io.BytesIO())
    assert read(gzip.compress(saved.getvalue()), "items.xlsx.gz") == items


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        ("007", "@", "007"),
        (7, "000", "007"),
        (1200, "General", "1200"),
        (1200, "#,##0", "1,200"),
        (0.1 + 0.2, "General", "0.3"),
        (1e-7, "General", "0.0000001"),
        (2.5, "0.00", "2.50"),
        (2.345, "0.00", "2.35"),
        (0.15, "0%", "15%"),
        (-1200.5, '"$"#,##0.00', "-$1,200.50"),
        (-5, "#,##0_);[Red](#,##0)", "(5)"),
        (9.9, "0.00\\ [$€-407]", "9.90 €"),
        (12345678, "000-00-0000", "012-34-5678"),
        (True, "General", "TRUE"),
        (date(2024, 3, 5), "yyyy-mm-dd", "2024-03-05"),
        (date(2024, 3, 5), "dddd, d mmm yy", "Tuesday, 5 Mar 24"),
        (datetime(2024, 3, 5, 14, 7), "dd/mm/yyyy hh:mm", "05/03/2024 14:07"),
        (time(14, 7), "h:mm AM/PM", "2:07 PM"),
        (timedelta(hours=26, minutes=5), "[h]:mm:ss", "26:05:00"),
    ],
)
def test_a_cell_is_read_as_the_spreadsheet_shows_it(read, value, code, shown):
    assert read(answering(value, code))[0].answer == shown


@pytest.mark.parametrize(
    ("value", "code", "cause"),
    [
        ("#DIV/0!", "General", "is the error #DIV/0!"),
        ("=1+1", "General", "is a formula that was never computed"),
        (4111111111111111, "General", "has more than the 15 digits"),
        (0.5, "# ?/?", "holds 0.5 but shows it in"),
        (date(2024, 1, 2), "mm-dd-yy", "holds 2024-01-02 but shows it in"),  # the computer's own date format
    ],
)
def test_a_cell_whose_text_is_in_doubt_is_refused(faults, value, code, cause):
    (fault,) = faults(answering(value, code))
    assert f"row 2: answer {cause}" in fault


def test_doubt_in_a_column_of_notes_does_no_harm(read):
    assert read(workbook([*HEADER, "checked"], ["What?", "that", "exact", "=TODAY()"]))[0].answer == "that"


def test_a_cell_merged_down_is_refused(faults):
    book = workbook([*HEADER, "system"], ["A?", "a", "exact", "Be brief."], ["B?", "b", "exact"])
    book.active.merge_cells("D2:D3")
    (fault,) = faults(book)
    assert "row 3: system is merged with row 2" in fault


def test_the_items_are_on_the_one_visible_sheet_with_a_header(read, faults):
    book = workbook(["How to fill this in"], ["prompt", "what the user says"])
    for name in ("March", "April"):
        book.create_sheet(name).append(HEADER)
        book[name].append([f"{name}?", "yes"])
    assert "the sheets 'March', 'April' all hold items" in faults(book)[0]
    book["March"].sheet_state = "hidden"
    assert [item.instruction for item in read(book)] == ["April?"]
    book["April"].append([None, "no"])
    assert "sheet 'April', row 3: instruction is missing" in faults(book)[0]


def test_an_empty_or_cut_workbook_is_refused(faults):
    assert "holds no items" in faults(workbook())[0]
    answering("that").save(saved := io.BytesIO())
    assert "damaged workbook" in faults(saved.getvalue()[:-100], "items.xlsx")[0]
