"""A small right file in each format that the package reads."""

import datetime
import io
import zipfile
from pathlib import Path

import pandas as pd
import xlwt

SHOP = pd.DataFrame(
    {
        "date": [datetime.datetime(2024, 1, 10 + day) for day in range(12)],
        "store": ["north", "south", "Zoë"] * 4,
        "open": [True, True, False] * 4,
        "sold": [3, 1.5, 0, 7, 2, 4, 1, 1, 6, 2, 5, 3],
    }
)
_RATINGS = [f"u{u},i{i},{1 + (u * i + u) % 5}" for u in range(12) for i in range(4)]
_ROADS = [(1, 2, 2.5), (2, 3, 1), (1, 3, 4)]
TEXTS = {
    "shop.csv": SHOP.to_csv(index=False),
    "till.csv": 'Till 4\n\nDate;Store;Open;Sold\n13.01.2024 08:30;"north; east";yes;"1.234,50 €"\n'
    "14.01.2024 21:00;south;no;(3,00)\n15.01.2024 00:00;south;ja;7,25\nTotal;;;1.238,75\n",
    "dates.tsv": "date\tstore\topen\tsold\nJan 5, 2024 1:02 PM\ta\t1\t$1,200\n"
    "6 February 2024 2:00 AM\tb\t0\t5%\n2024-03-01T10:00:00+01:00\tb\t1\t1e3\n",
    "shop.arff": "% A\n@relation r\n@attribute date date\n@attribute 'store' {a,b}\n"
    "@attribute open {0,1}\n@attribute sold real\n@data\n'2024-01-02',a,1,2.5\n2024-01-03,b,0,?\n",
    "edges.csv": "source,target,weight\nann,bob,0.5\nbob,Zoë,1\nZoë,ann,0.25\n",
    "edges.txt": "# A cycle\n1 2\n2 3\n3 1\n1 1\n",
    "attributes.txt": "1 2 {'weight': 0.5}\n2 3 {'weight': 1, 'kind': 'x'}\n",
    "adjacency.csv": ",ann,bob,Zoë\nann,1,1,0\nbob,0,0,1\nZoë,1,0,0\n",
    "matrix.txt": "0 1 0\n1 1 0\n0 0 1\n",
    "graph.col": "c a path\np edge 3 2\ne 1 2\ne 2 3\n",
    "graph.mtx": "%%MatrixMarket matrix coordinate real general\n% note\n3 3 2\n1 2 0.5\n2 3 1\n",
    "dense.mtx": "%%MatrixMarket matrix array real symmetric\n2 2\n1\n0.5\n1\n",
    "graph.graphml": '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    '<key id="w" for="edge" attr.name="weight"><default>0.25</default></key>\n'
    '<graph edgedefault="directed"><node id="a"/><node id="b"/>\n'
    '<edge source="a" target="b"><data key="w">0.5</data></edge><edge source="b" target="a"/>\n'
    "</graph></graphml>\n",
    "net.tntp": "<NUMBER OF LINKS> 3\n<FIRST THRU NODE> 1\n<END OF METADATA>\n~ from to ;\n"
    + "".join(f"\t{a}\t{b}\t900\t7\t{time}\t0.15\t4\t;\n" for a, b, time in _ROADS),
    "map.csv": "from,to,minutes\n" + "".join(f"{a},{b},{time}\n" for a, b, time in _ROADS),
    "times.csv": "round,from,to,time\n"
    + "".join(f"{day},{a},{b},{time + day}\n" for day in (1, 2) for a, b, time in _ROADS),
    "ratings.csv": "\n".join(["user,item,rating", *_RATINGS, ""]),
    "items.csv": "item,year,genres\ni0,1990,a|b\ni1,,b\ni2,2001,c\ni3,2005,a\n",
    "arms.toml": 'runs = 2\nhorizon = 5\nlearners = ["Exp3", { use = "Exp3IX", gamma = 0.5 }]\n'
    '[sweep]\nk = [2, 3]\n[env]\nuse = "Bernoulli"\n'
    'mean_losses = { use = "one_good_arm", k = "$k", gap = 0.25 }\n'
    'graph = { use = "erdos_renyi", k = "$k", p = 0.4 }\n',
}


def write_samples(folder=Path()):
    for name, text in TEXTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    SHOP.to_parquet(folder / "shop.parquet")
    SHOP.to_excel(folder / "shop.xlsx", index=False)
    SHOP.to_excel(folder / "shop.ods", index=False, engine="odf")
    book, as_date = xlwt.Workbook(), xlwt.easyxf(num_format_str="YYYY-MM-DD")
    sheet = book.add_sheet("Sheet1")
    for line, row in enumerate([SHOP.columns, *SHOP.astype(object).itertuples(index=False)]):
        for place, cell in enumerate(row):
            sheet.write(line, place, cell, *[as_date] * isinstance(cell, datetime.date))
    book.save(str(folder / "shop.xls"))


def rezipped(content, change):
    """The same archive, with `change(name, part)` in the place of each part."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for part in old.infolist():
            new.writestr(part, change(part.filename, old.read(part)))
    return result.getvalue()
