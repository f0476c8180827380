"""A label cannot steer the terminal or break a figure."""

from pathlib import Path
from xml.dom import minidom

from graphbandits.cli.main import main

LABEL, SHOWN = "bun\x1b[2J", r"bun\x1b[2J"


def test_they_are_spelt_out_in_output_and_in_errors(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("today.csv").write_text(f"item,date\n{LABEL},2025-05-01\n")
    Path("till.csv").write_text(f"item,date,sold\n{LABEL},2025-06-01,0\n")
    new = "new s.db stock --levels 0:5 --price 2 --cost 1 --by item --date date"
    lines = [new, "choose s.db today.csv --out o.csv", "show s.db", "update s.db till.csv"]
    assert [main(["agent", *line.split()]) for line in lines] == [0, 0, 0, 2]
    printed = capsys.readouterr()
    assert "\x1b" not in printed.out + printed.err
    assert SHOWN in printed.out


def test_they_are_spelt_out_in_an_svg(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text(f"source,target\n{LABEL},roll\nroll,loaf\n")
    assert main(["graph", "g.csv", "--undirected", "--self-loops", "--plot", "g.svg"]) == 0
    assert SHOWN in minidom.parse("g.svg").toxml()
