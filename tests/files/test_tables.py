import csv
import gzip
import io
import random
import subprocess
import sys
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
import sample_files
from hypothesis import given, settings
from hypothesis import strategies as st

from graphbandits.files import text
from graphbandits.files.tables import columns_in, parse_date, read_table, write_table

NAN = float("nan")
SHOP = (
    "date,store,item,closed,demand\n"
    "2024-01-30 08:00,1,Rye,0,5\n"
    "2024-01-31 09:00,2,rye,no,0\n"
    "2024-02-01 10:00,3,Bun,TRUE,shut\n"
    "2024-02-02 11:00,1.0,Tart,0,\n"
    "2024-02-03 12:00,2,Bun,0,7.5\n"
)


@pytest.fixture
def read(tmp_path):
    def read(content, *columns, **options):
        path = tmp_path / "file.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, columns, **options)

    return read


@pytest.fixture
def holding(read):
    """A table whose column x has these cells, from line 2 on."""
    return lambda *cells, **options: read(
        "id|x\n" + "".join(f"row|{cell}\n" for cell in cells), "x", **options
    )


def spelled(labels):
    codes, names = labels
    return [names[code] if code >= 0 else None for code in codes]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(**columns):
    pyarrow.parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def test_names_and_lines(read):
    table = read(
        'Report\r\n\r\nUnit Price,Note\r\n1,"a\r\nb"\r\n\r\n2\r\n3, "c, d"\r\n', "unitprice"
    )
    assert (table.names, table.name("NOTE")) == (("Unit Price", "Note"), "Note")
    assert table.lines.tolist() == [4, 7, 8]
    assert spelled(table.feature("note")) == ["a\r\nb", None, "c, d"]
    assert table.take(np.array([2, 0])).numbers("unit_price").tolist() == [3, 1]
    with pytest.raises(ValueError, match=r"file\.csv: no column .*'Unit Price', 'Note'"):
        table.numbers("cost")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50", "-$3", "($4.00)", "6"], [1200.5, -3, -4, 6]),
        (["1.200,5 €", "3\u00a0€"], [1200.5, 3]),
        (["5 kg", "0,25kg"], [5, 0.25]),
        (["50%", "2.5 %"], [0.5, 0.025]),
        (["1e-300", "−2", "+3", "1,23,456.5"], [1e-300, -2, 3, 123456.5]),
        (["1", "", "n/a", "?", "-"], [1, NAN, NAN, NAN, NAN]),
    ],
)
def test_numbers(holding, cells, values):
    np.testing.assert_array_equal(holding(*cells).numbers("x", blank=NAN), values)


@pytest.mark.parametrize(
    "cells",
    [("5 kg", "500"), ("5 kg", "6 g"), ("$5", "€6"), ("5", "6k"), ("5", "(6"), ("5", "1-2")],
)
def test_what_is_not_plainly_a_number_is_refused(holding, cells):
    with pytest.raises(ValueError, match="line 3 has"):
        holding(*cells).numbers("x", blank=0)


def test_windows_text_that_is_mostly_signs(read):
    content = "x|y\n$1|café\n" + "$54\u00a0023,5|$\n" * 3
    assert read(content.encode("cp1252"), "x").numbers("x").tolist() == [1] + [54023.5] * 3


def test_other_rows_and_columns_settle_the_decimal_mark(read):
    assert read("k|x\na|1.332\nb|2,5\n").where(["k=a"]).numbers("x").tolist() == [1332]
    assert read("x;y\n1.332;2,5\n").numbers("x").tolist() == [1332]
    assert read("x,y\n1.332,2.5\n").numbers("x").tolist() == [1.332]
    with pytest.raises(ValueError, match="decimal="):
        read("x;y\n1.332;2.5\n").numbers("x")


def test_a_cut_number_cannot_hide_behind_an_empty_last_cell(read):
    with pytest.raises(ValueError, match="line 4 has 4 cells"):
        read("day,x,note\na,1,\nb,2,\nc,1,200,\n", "x")


def test_a_stray_quotation_mark_swallows_no_rows(read):
    with pytest.raises(ValueError, match="out of place on line 2"):
        read('x,y\n1,"a\n2,b\n3,"c\n4,d\n', "x")
    assert spelled(read('x,y\n1,12" pizza\n2,9" pie\n').labels("y")) == ['12" pizza', '9" pie']


def test_a_header_is_found_unnamed_among_cells_that_hold_other_separators(read):
    rows = "".join(f"{at},Film,{'|'.join('abcdef'[: 1 + at % 6])}\n" for at in range(20))
    assert read("id,title,genres\n" + rows).names == ("id", "title", "genres")
    assert read("Sales, by day\nx;y\n1,5;2\n3;4\n").names == ("x", "y")


def test_labels_flags_and_features(holding):
    assert holding("é a", "e\u0301\u00a0a").labels("x")[1] == ("é a",)
    codes, labels = holding("7.0", " 3", "7").labels("x")
    assert (codes.tolist(), labels) == ([0, 1, 0], ("7", "3"))
    assert spelled(holding("007", "'s-Gravenhage").labels("x")) == ["007", "'s-Gravenhage"]
    with pytest.raises(ValueError, match="line 3 is empty"):
        holding("a", "").labels("x")
    flags = holding("OK", "Time out", "1.0", "not_applicable", "Won", "n").flags("x")
    assert flags.tolist() == [True, False] * 3
    with pytest.raises(ValueError, match=r"line 3 has 'maybe'.*'yes', 'maybe', '2'"):
        holding("yes", "maybe", "2").flags("x")
    np.testing.assert_array_equal(holding("1,5", "NA").feature("x"), [1.5, NAN])
    assert spelled(holding("1st", "2nd").feature("x")) == ["1st", "2nd"]
    assert spelled(holding("A1", "?", "2").feature("x")) == ["A1", None, "2"]


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        *[
            (day, "2024-12-31")
            for day in [
                "2024-12-31",
                "31.12.2024",
                "12/31/2024",
                "31 Dec 2024",
                "31-DEC-24",
                "20241231",
                "Tuesday, December 31st, 2024",
                "2024/12/31",
                "31. Dezember 2024",
                "31/12/24",
            ]
        ],
        ("31.12.2024 13:05", "2024-12-31T13:05"),
        ("12/31/2024 12:05:09 AM", "2024-12-31T00:05:09"),
        ("Dec 31, 2024, 1:05 pm", "2024-12-31T13:05"),
        ("2024-12-31T13:05:09.123+01:00", "2024-12-31T12:05:09"),
    ],
)
def test_dates(holding, written, moment):
    assert parse_date(written) == np.datetime64(moment)
    dates = holding(written, "2020-02-29").dates("x")
    assert dates.dtype == "datetime64[s]"
    assert list(dates) == [np.datetime64(moment), np.datetime64("2020-02-29")]


def test_the_whole_column_settles_day_or_month_first(holding):
    assert holding("1/2/2024", "13/2/2024").dates("x")[0] == np.datetime64("2024-02-01")
    assert holding("1/2/2024", day_first=False).dates("x")[0] == np.datetime64("2024-01-02")
    assert holding("1/2/2024", "1/13/2024").take([0]).dates("x")[0] == np.datetime64("2024-01-02")
    with pytest.raises(ValueError, match=r"line 3 .*day_first=True or day_first=False"):
        holding("1/1/2024", "1/2/2024").dates("x")
    with pytest.raises(ValueError, match="mixes day-first"):
        holding("13/1/2024", "1/13/2024").dates("x")
    with pytest.raises(ValueError, match="day_first="):
        parse_date("1/2/2024")


@pytest.mark.parametrize(
    "cell", ["", "2023-02-29", "45000", "24-12-31", "2024-01-01 25:00", "1:05"]
)
def test_what_is_no_date(holding, cell):
    with pytest.raises(ValueError, match=r"line 3 .*a date is needed"):
        holding("2024-01-01", cell).dates("x")


@pytest.mark.parametrize(
    ("conditions", "lines"),
    [
        (["closed=0"], [2, 3, 5, 6]),
        (["store != 1"], [3, 4, 6]),
        (["Item=RYE|tart"], [2, 3, 5]),
        (["demand>0", "closed=false"], [2, 6]),
        (["date<=31.01.2024"], [2, 3]),
        (["date=2024-02-01"], [4]),
        (["date>2024-02-02 10:30"], [5, 6]),
        (["demand=7,5"], [6]),
        (["demand!="], [2, 3, 4, 6]),
    ],
)
def test_filters(read, conditions, lines):
    table = read(SHOP, *columns_in(conditions)).where(conditions)
    assert table.lines.tolist() == lines
    assert f"dropped {5 - len(lines)} of 5 rows" in table.remarks[-1]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("item=cake", "no row is left.*'Rye', 'rye', 'Bun', 'Tart'"),
        ("demand>0", "line 4 has 'shut'"),
        ("item>a", "needs a number or a date"),
        ("store=>1", "should be a column"),
        ("store>1,000", "decimals or thousands"),
    ],
)
def test_bad_filters(read, condition, cause):
    with pytest.raises(ValueError, match=rf"file\.csv: .*{cause}"):
        read(SHOP).where([condition])


@pytest.mark.parametrize(
    "content",
    [
        "k,x\na,1\na,2\na Total,3\nb,4\nb,5\nb Total,9\nGrand Total,12\n",
        "d,k,x\n1,a,1\n1,b,2\n1,Total,3\n2,a,4\n2,b,5\n2,Total,9\n",
        "d,x\n1,1\n2,2\n3,4\n4,5\n\nTotal,12\nAverage,3\n\nSource: the till\n",
        parquet(k=["a", "b", "c", "d", "Total"], x=[1, 2, 4, 5, 12], tags=[[1]] * 5),
        "k,x\nMon,1\nTue,2\nWed,4\nThu,5\nAverage per day,3\n",
        "Page\nd,x\n1,1\n2,2\nPage\nd,x\n3,4\n4,5\n",
    ],
)
def test_totals_and_notes_are_left_out_with_a_remark(read, content):
    table = read(content, "x")
    assert table.numbers("x").tolist() == [1, 2, 4, 5]
    assert "left out" in table.remarks[0]


def test_unlabelled_subtotals_are_left_out(read):
    table = read("k,x\na,1\na,2\na,3\n,6\nb,4\nb,5\n,9\n,15\n", "x")
    assert table.numbers("x").tolist() == [1, 2, 3, 4, 5]


def test_names_that_resemble_totals_are_data(read):
    films = "film,review,x\nUp,good,1\nTotal Recall,average,1\nMean Girls,bad,2\nHeat,average,4\n"
    table = read(films, "film", "review", "x")
    assert (len(table), table.remarks) == (4, [])


def test_every_format_gives_the_same_table(read):
    days = [datetime(2024, 1, 2), datetime(2024, 1, 3, 4, 5, 6)]
    names = ["day", "store", "x", "ok"]
    rows = [names, [days[0].date(), 7, 1.332, True], [days[1], 8.0, "2,5", False]]
    arff = (
        "% Runs\n@RELATION r\n@attribute day DATE\n@ATTRIBUTE 'store' {7,8}\n@ATTRIBUTE x REAL\n"
        "@ATTRIBUTE ok {ok, crash}\n@DATA\n2024-01-02, 7, 1.332, ok\n% So far, so good\n"
        "'2024-01-03 04:05:06', '8', 2.5, crash\n"
    )
    for content in (
        workbook(Notes=[["Read me"]], Data=[["Title"], [], *rows, ["Total", None, 3.832]]),
        parquet(day=days, store=[7.0, 8.0], x=np.float32([1.332, 2.5]), ok=[True, False]),
        parquet(day=days, store=[7, 8], x=[Decimal("1.332"), Decimal("2.5")], ok=[1, 0]),
        arff,
        arff.replace("\n", "\r"),
    ):
        table = read(content, "X")
        assert table.names == tuple(names)
        assert table.dates("day").tolist() == days
        assert table.labels("store")[1] == ("7", "8")
        assert table.numbers("x").tolist() == [1.332, 2.5]
        assert table.flags("ok").tolist() == [True, False]


def test_sheets(read):
    content = workbook(May=[["x"], [1]], June=[[], [None, "x"], [None, 2], [None, "?"]])
    with pytest.raises(ValueError, match="'May', 'June'; say which with sheet="):
        read(content, "x")
    with pytest.raises(ValueError, match="line 4 has '\\?'"):
        read(content, "x", sheet="june").numbers("x")
    with pytest.raises(ValueError, match=r"no sheet is named 'July'.*'May'"):
        read(content, "x", sheet="July")


def test_a_null_in_parquet_is_an_empty_cell(read):
    with pytest.raises(ValueError, match="line 2 is empty"):
        read(parquet(x=[1, None, 3])).numbers("x")


def test_damaged_files(read):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("a.txt", "x")
    for content in (parquet(x=[1])[:-9], workbook(A=[["x"], [1]])[:-99], archive.getvalue()):
        with pytest.raises(ValueError, match=r"file\.csv: it cannot be read as"):
            read(content, "x")


def test_limits_hold_after_unzipping(read, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ999999"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ValueError, match=r"limit of [\d,]+ cells"):
        read_table(tmp_path / "far.xlsx", ["x"])
    monkeypatch.setattr(text, "MOST_BYTES", 20_000)
    long = "a" * 30_000
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(long.encode()))
    with pytest.raises(ValueError, match="limit of 20,000 bytes"):
        read_table(tmp_path / "a.csv.gz", [])
    for content in (workbook(A=[["x"], [long]]), parquet(x=["a" * 99] * 999)):
        assert len(content) < 20_000
        with pytest.raises(ValueError, match="limit of 20,000 bytes"):
            read(content)


TRICKY = [
    "=1+1",
    "-2",
    "@a",
    "007",
    "7",
    "7.0",
    "Total",
    "x",
    "",
    " a ",
    "'",
    "'=a",
    "a;=b",
    "MAR1",
    "a\u00a0b",
]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(TRICKY) | st.text("a1 '\",;=-\t\r\né.", max_size=5), min_size=1, max_size=9
    ),
    st.booleans(),
)
def test_written_labels_stay_text_and_read_back(tmp_path_factory, labels, is_lone):
    path = tmp_path_factory.mktemp("out") / "out.csv"
    write_table(path, {"x": labels} | ({} if is_lone else {"=n": [-1.332] * len(labels)}))
    table = read_table(path, ["x"])
    assert spelled(table.labels("x")) == labels
    assert is_lone or table.numbers("=n").tolist() == [-1.332] * len(labels)
    for separator in ",;":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = {cell for row in csv.reader(file, delimiter=separator) for cell in row}
        assert not any(cell.startswith(("=", "@", "-a", "007", "MAR")) for cell in cells)


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
def test_written_values_read_back(tmp_path, name):
    numbers, days = [0.1 + 0.2, NAN, -1e-200], np.arange(3).astype("datetime64[s]")
    write_table(tmp_path / name, {"x": numbers, "day": days, "won": [True, False, True]})
    with pytest.raises(ValueError, match="one kind of value"):
        write_table(tmp_path / name, {"x": [1, "a"]})
    table = read_table(tmp_path / name, [])
    np.testing.assert_array_equal(table.numbers("x", blank=NAN), numbers)
    np.testing.assert_array_equal(table.dates("day"), days)
    assert table.flags("won").tolist() == [True, False, True]


def in_a_random_dialect(rng):
    """A file, with the days and amounts that it holds."""
    count, digits = rng.randint(2, 12), rng.randint(0, 3)
    amounts = [round(rng.uniform(1, 10 ** rng.randint(1, 6)), digits) for _ in range(count)]
    first = date(2024, 1, 1) + timedelta(rng.randrange(366))
    days = [first + timedelta(step) for step in range(count)]
    marks = str.maketrans(",.", rng.choice([",.", ".,", " ,", "'.", "\u00a0,"]))
    style = rng.choice(["{}", "{}", "${}", "{} €"]), f"{rng.choice([',', ''])}.{digits}f"
    layout = rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%b %d, %Y"])

    def written(amount):
        return style[0].format(format(amount, style[1]).translate(marks))

    header = ["Day", rng.choice(["Sold", " SOLD "]), "Note"]
    notes = ["", "café", "a, b; c", 'a "b"', "two\nlines", "average day"]
    rows = [[f"{day:{layout}}", written(x), rng.choice(notes)] for day, x in zip(days, amounts)]
    if rng.random() < 0.2:
        at = rng.randint(1, count)
        rows.insert(at, ["Subtotal", written(sum(amounts[:at])), ""])
    for extra in ([], ["", "", ""], header):
        if rng.random() < 0.3:
            rows.insert(rng.randint(0, len(rows)), extra)
    if rng.random() < 0.3:
        rows.append([rng.choice(["Total", "Summe:", "Grand total"]), written(sum(amounts)), ""])
    titles = rng.choice([[], [["Sold"]], [["Sales, by day"], [], ["Year", "2024"]]])
    order = rng.sample(range(3), 3)
    csv.writer(
        file := io.StringIO(),
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(titles + [[row[at] for at in order if row] for row in [header, *rows]])
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return file.getvalue().encode(encoding), days, amounts


def test_any_dialect_gives_the_clean_table_or_an_error(read):
    rng, refusals = random.Random(0), []
    for _ in range(300):
        content, days, amounts = in_a_random_dialect(rng)
        try:
            table = read(content, "day", "sold")
            assert table.numbers("sold").tolist() == amounts, content
            assert table.dates("day").astype("datetime64[D]").tolist() == days, content
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) < 75
    assert not [
        each for each in refusals if "say which" not in each and "in the middle" not in each
    ]


def test_importing_loads_no_pandas():
    code = "import sys, graphbandits.files.tables; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("suffix", [".xls", ".ods", ".xlsx"])
def test_each_kind_of_workbook(suffix, tmp_path):
    sample_files.write_samples(tmp_path)
    table, shop = read_table(tmp_path / f"shop{suffix}", ["sold"]), sample_files.SHOP
    assert table.dates("date").tolist() == shop["date"].tolist()
    assert table.labels("store")[1] == ("north", "south", "Zoë")
    assert table.flags("open").tolist() == shop["open"].tolist()
    assert table.numbers("sold").tolist() == shop["sold"].tolist()
    with pytest.raises(ValueError, match="no sheet is named 'May'; sheet= takes 'Sheet1'"):
        read_table(tmp_path / f"shop{suffix}", ["sold"], sheet="May")


def test_an_error_in_a_sheet_is_no_empty_cell(read):
    table = read(workbook(A=[["k", "x"], ["a", 1], ["b", "#DIV/0!"], ["c", 3]]), "x")
    with pytest.raises(ValueError, match="line 3 has '#DIV/0!'"):
        table.numbers("x", blank=0)


def test_an_empty_name_keeps_its_place_where_spaces_separate_the_cells(tmp_path):
    (path := tmp_path / "spaced.csv").write_text("sep= \nday  sold\n1 7 3\n2 8 4\n")
    assert read_table(path, ["sold"]).numbers("sold").tolist() == [3, 4]
