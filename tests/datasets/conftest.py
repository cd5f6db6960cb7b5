import io

import openpyxl
import pytest

import unlost


@pytest.fixture
def read(tmp_path):
    """The items of a file with this content: text, bytes or a workbook."""

    def items(content, name="items.csv", **options):
        if isinstance(content, openpyxl.Workbook):
            content.save(saved := io.BytesIO())
            content, name = saved.getvalue(), "items.xlsx"
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return unlost.items(tmp_path / name, **options)

    return items


@pytest.fixture
def faults(read):
    """The lines with which such a file is refused."""

    def lines(*arguments, **options):
        with pytest.raises(unlost.InputError) as refusal:
            read(*arguments, **options)
        return refusal.value.args

    return lines
