"""Fit the built-in reviewer's scorer, and print how it does on claims that it was not fitted on.

    pip install --group fit
    python tests/benchmarks/fit_scorer.py --data FOLDER --cache FILE [--write]

FOLDER holds the four public sets. FILE keeps the model's readings, so that only the first run is slow;
delete it after changing the model's graph.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from fitting import fit, fold_of, predict
from labelled import PUBLIC_SETS, own_rows, public_rows
from measures import bad_green, balanced_accuracy, bootstrap, good_green
from readings import read_rows

SHIPPED = Path(__file__).parents[2] / "resources" / "citewell_resources" / "models" / "scorer.json"
FOLDS = 5


def held_out(readings, groups):
    """Each row's score and status, from a scorer fitted without its group."""
    answers = {}
    for group in sorted(set(groups) - {None}):
        scorer = fit([each for each, own in zip(readings, groups, strict=True) if own != group], PUBLIC_SETS)
        for reading in (each for each, own in zip(readings, groups, strict=True) if own == group):
            score = predict(scorer, reading)
            answers[reading.row] = (score, "supported" if score >= scorer.threshold else "")
    return answers


def print_table(title, rows, answers):
    print(f"\n{title}\n{'':20}" + "".join(f"{name:>11}" for name in (*PUBLIC_SETS, "mean")))
    sets = [[row for row in rows if row.set == name] for name in PUBLIC_SETS]
    for name, measure, part in (
        ("Balanced accuracy", balanced_accuracy, 0),
        ("Bad green", bad_green, 1),
        ("Good green", good_green, 1),
    ):
        columns = [
            (
                [row.document for row in own],
                [row.label for row in own],
                [answers.get(row, (None, ""))[part] for row in own],
            )
            for own in sets
        ]
        values = [float(measure(labels, given)) for _, labels, given in columns]
        intervals = "".join(
            "   {} {:.2f}-{:.2f}".format(of, *bootstrap(measure, chosen))
            for of, chosen in (("WiCE", columns[:1]), ("mean", columns))
        )
        print(f"{name:20}" + "".join(f"{value:11.3f}" for value in (*values, fmean(values))) + intervals)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", required=True)
    parser.add_argument("--write", action="store_true", help=f"replace {SHIPPED.name}")
    options = parser.parse_args()
    rows = public_rows(options.data)
    readings = read_rows(rows + own_rows("fitting"), options.cache)
    if options.write:
        numbers = asdict(fit(readings, PUBLIC_SETS))
        del numbers["revision"]
        rounded = json.loads(json.dumps(numbers), parse_float=lambda text: float(f"{float(text):.5g}"))
        SHIPPED.write_text(
            "{\n" + ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in rounded.items()) + "\n}\n"
        )
    print_table(
        "Cross-validated by document", rows, held_out(readings, [fold_of(each, FOLDS) for each in readings])
    )
    sets = [each.row.set if each.row.set in PUBLIC_SETS else None for each in readings]
    print_table("With the set left out of the fit", rows, held_out(readings, sets))


if __name__ == "__main__":
    main()
