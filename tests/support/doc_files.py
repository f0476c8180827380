"""Small stand-ins for the user's files that the manual's commands name."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from graphbandits import datasets

ROWS = 60
EXAMPLES = Path(__file__).parents[2] / "examples"
ROADS = [(1, 2, 4), (2, 20, 7), (1, 20, 12)]
TEXTS = {
    "friends.txt": "".join(f"{n} {(n + step) % 24}\n" for n in range(24) for step in (1, 5)),
    "map.csv": "from,to,weight\nhome,bridge,4\nbridge,work,7\nhome,work,12\n",
    "log.csv": "round,from,to,time\n"
    + "".join(f"{n},home,bridge,5\n{n},bridge,work,9\n{n},home,work,12\n" for n in range(1, 21)),
    "SiouxFalls_net.tntp": "<NUMBER OF NODES> 20\n<FIRST THRU NODE> 1\n<NUMBER OF LINKS> 3\n"
    "<END OF METADATA>\n~ init_node term_node capacity length free_flow_time ;\n"
    + "".join(f"{start} {end} 1 1 {time} ;\n" for start, end, time in ROADS),
    "SiouxFalls_flow.tntp": "From To Volume Cost\n"
    + "".join(f"{start} {end} 1 {time + 2}\n" for start, end, time in ROADS),
    "tomorrow.csv": "date,store,product,rain\n2024-03-08,north,bun,1\n",
    "till.csv": "date,store,product,quantity,delivered\n2024-03-08,north,bun,0,30\n",
}


def tables():
    rng = np.random.default_rng(0)
    amounts, is_good = rng.lognormal(3, 0.5, ROWS).round(1), rng.random(ROWS) < 0.8
    shop = {
        "date": pd.date_range("2024-01-01", periods=ROWS),
        "store": "north",
        "product": "bun",
        "sold": np.minimum(rng.poisson(25, ROWS), 30),
    }
    users, items = np.indices((40, 24)).reshape(2, -1)
    return {
        "sales.xlsx": {**shop, "baked": 30, "is_closed": 0},
        "past.csv": {**shop, "stocked": 30, "rain": is_good * 1},
        "auctions.csv": {
            **dict.fromkeys(("market_price", "top_bid"), amounts),
            "worth": 40,
            "second_bid": amounts / 2,
        },
        "quotes.csv": {"would_pay": 2 * amounts},
        "jobs.csv": {"seconds": np.minimum(amounts, 40), "status": amounts < 40},
        "loans.csv": {"repaid": is_good, "amount": amounts, "age": 40, "purpose": "car"},
        "patients.csv": {"mg": 1.5 * amounts},
        "ratings.csv": {
            "userId": users,
            "movieId": items,
            "rating": rng.integers(1, 6, len(users)),
        },
    }


def make(name):
    """In the current folder. Other names are left alone."""
    if name in TEXTS:
        Path(name).write_text(TEXTS[name])
    elif name in (known := tables()):
        frame = pd.DataFrame(known[name])
        (frame.to_excel if name.endswith(".xlsx") else frame.to_csv)(name, index=False)
    elif name == "demand.csv":
        shutil.copy(datasets.DEMAND, name)
    elif name == "sales.csv":
        shutil.copy(EXAMPLES / name, name)
    elif name.startswith("examples/"):
        shutil.copytree(EXAMPLES, "examples")
