"""The page of the docs that shows findings, with its pictures."""

from collections.abc import Mapping
from pathlib import Path

from PIL import Image

from graphbandits.files.text import replacing
from graphbandits.report.figures import save_figure
from graphbandits.reproductions.catalogue import CATALOGUE, module_of
from graphbandits.reproductions.findings import RESAMPLES, TOLERANCE, Finding
from graphbandits.reproductions.job import ReproductionJob
from graphbandits.reproductions.words import (
    QUICK,
    conclusion,
    figure_of,
    reasons,
    table_of,
    written,
)

_PICTURES = "pictures/gallery"
_COLOURS_KEPT = 48
_METHOD = f"""## How a verdict is reached

A check is a quantity and a rule, which is the range that the claim allows. It **holds** if its
95% interval lies inside that range, **fails** if it lies outside, and is **unclear** otherwise.
Intervals are from {RESAMPLES:,} bootstrap resamples of the runs, paired between learners. They are
widened for few runs, as Student's are, but not for the number of checks. An exponent may be off
by {TOLERANCE}: the theorems leave out logarithms, and that keeps 1/3, 1/2 and 2/3 apart. The other
tolerances are ours too. Learners have their published tunings unless a setup says otherwise.

A control takes the learner's place, and has to fail: otherwise a check that would hold is **void**.
Where a claim is that nothing can be gained, or no learner is involved, a check may have no control.

| Verdict | When |
| --- | --- |
| Reproduced | Every check holds. |
| Differs | A check fails. |
| Inconclusive | None fails, and one is unclear or void. |
| Void | The control fails no check, so the test shows nothing. |"""


def write_gallery(page: Path, findings: Mapping[str, Finding], job: ReproductionJob) -> None:
    folder = page.parent / _PICTURES
    folder.mkdir(parents=True, exist_ok=True)
    for name, finding in findings.items():
        _save_small(finding, folder / f"{name}.png")
    overview = [
        (f"[`{name}`](#{name})", CATALOGUE[name].title, finding.verdict.capitalize())
        for name, finding in findings.items()
    ]
    parts = [
        "# Gallery",
        "Published results, measured again. This page and its pictures are written by "
        f"`graphbandits reproduce … --gallery PAGE`, here with seed {job.seed}. "
        "`graphbandits reproduce NAME` runs one of them.",
        *[QUICK] * job.quick,
        _table([("Name", "Result", "Verdict"), *overview]),
        _METHOD,
        *(_section(name, finding, job.quick) for name, finding in findings.items()),
    ]
    with replacing(page) as file:
        file.write(("\n\n".join(parts) + "\n").encode())


def _section(name: str, finding: Finding, quick: bool) -> str:
    script = module_of(name).replace(".", "/")
    asides = [(quantity, written(found)) for quantity, found in finding.asides.items()]
    parts = [
        f"## {name}",
        f"**Claim.** {finding.claim}",
        f"**Setup.** {finding.setup} The script is `{script}.py`.",
        f"![{CATALOGUE[name].title}]({_PICTURES}/{name}.png)",
        _table(table_of(finding)),
        *[_table([("Also measured", "Value"), *asides])] * bool(asides),
        f"**Verdict: {finding.verdict}.** {conclusion(finding)}",
        *([] if quick else reasons(finding)),
    ]
    return "\n\n".join(part.replace("α*", r"α\*") for part in parts)


def _table(rows: list[tuple[str, ...]]) -> str:
    header, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _save_small(finding: Finding, path: Path) -> None:
    save_figure(figure_of(finding), path)
    with Image.open(path) as whole:
        small = whole.convert("RGB").quantize(_COLOURS_KEPT, Image.Quantize.MAXCOVERAGE)
    with replacing(path) as file:
        small.save(file, "png", optimize=True)
