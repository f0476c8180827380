import gzip
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphbandits.files.tables import read_table

CLEAN = "day,Café sales,note\n1,36.5,a\n2,1200,b\n3,0,c\n"
VALUES = [36.5, 1200, 0]


@pytest.fixture
def read(tmp_path):
    def read(content, name="Café sales", decimal=None, suffix=".csv"):
        path = tmp_path / f"demand{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = read_table(path, [name] if name else [], decimal=decimal)
        values = table.numbers(name or table.names[0]).tolist()
        return SimpleNamespace(values=values, remarks=table.remarks)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *[CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")],
        *[CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
        *[CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\n,,\n", ",,\n")],
        CLEAN.replace("Café sales", " CAFÉ_SALES "),
        CLEAN.replace(",", ";").replace("36.5", "36,5").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200.00"'),
        CLEAN.replace("1200", "1\u202f200"),
        CLEAN.replace(",b", ',"two\nlines, and a comma"'),
        CLEAN.replace("2,1200", "day,Café sales,note\n2,1200"),
        "Café sales\nExported on 1 May, 2024\n\n" + CLEAN,
        "Café sales,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "Total:,1236.5,\n",
        CLEAN + "Total week 1,1236.5,\n",
        CLEAN + "Average,412,\n",
        "shop,Café sales\nTotal Wine,36.5\nTotal Wine,1200\nTotal Wine,0\n",
        "Café sales\n36,5\n1200\n0\n",
        'Our shop\n"Café sales"\n"36,5"\n1200\n0',
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content).values == VALUES


def test_gzip_and_a_lone_column(read):
    assert read(gzip.compress(CLEAN.encode()), suffix=".csv.gz").values == VALUES
    assert read("sold\n1\n2\n", name=None).values == [1, 2]


def test_a_total_is_left_out_and_said_to_be(read):
    column = read("x\n1\n2\n3\n4\n5\n15\n", "x")
    assert (column.values, column.remarks) == (
        [1, 2, 3, 4, 5],
        ["Line 7 is the sum of the rows above and was left out."],
    )


def test_a_last_value_that_only_happens_to_be_the_sum_is_kept(read):
    assert read("x\n0\n0\n1\n0\n1\n2\n", "x").values[-1] == 2
    assert read("day,x\n" + "May,1\n" * 6 + "June,6\n", "x").values[-1] == 6


def test_blank_lines_in_a_lone_column_are_counted(read):
    assert read("x\n1\n\n2\n\n", "x").remarks == ["Blank lines between the values were skipped: 1."]


def test_an_unclear_mark_is_asked_about(read):
    content = "x;y\n950;a\n1.332;b\n"
    with pytest.raises(ValueError, match=r"line 3 has '1\.332'.*decimal="):
        read(content, "x")
    assert [read(content, "x", mark).values[1] for mark in ".,"] == [1.332, 1332]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("day,sold\n1,2\n", "no column is named 'Café sales'; the columns are 'day', 'sold'"),
        ("1,2\n3,4\n", "no header"),
        ("Café sales\n", "no rows"),
        ("Café sales,café sales ,Café sales\n1,2,3\n", "2 columns named"),
        (CLEAN.replace("1200", ""), "line 3 is empty"),
        (CLEAN.replace(",1200,b", ""), "line 3 is empty"),
        *[
            (CLEAN.replace("1200", cell), f"line 3 has '{cell}'")
            for cell in ("n/a", "NaN", "inf", "1_0", "5 6")
        ],
        (CLEAN.replace("1200", '"12,5"'), "mixes decimal marks"),
        (CLEAN.replace("1200", "1,200"), "line 3 has 4 cells"),
        (CLEAN.replace(",a", ',"a'), "quotation mark"),
        (CLEAN.replace("2,1200", "Total,1200"), "line 3 is a total or mean in the middle"),
        (bytes(range(256)) * 9, "not text|no column|no header"),
    ],
)
def test_what_cannot_be_read_names_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=rf"demand\.csv: .*({cause})"):
        read(content)


@given(
    st.lists(st.integers(0, 10**9), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_way_of_writing_cents(tmp_path_factory, cents, marks):
    written = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    path = tmp_path_factory.mktemp("cents") / "file.csv"
    path.write_text("\n".join(["x;y", *[f"{text};a" for text in written]]))
    assert read_table(path, ["x"]).numbers("x").tolist() == [amount / 100 for amount in cents]
