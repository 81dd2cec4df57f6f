"""Prints a benchmark run as tables with ratios, draws its chart, and compares it with a saved run."""

import argparse
import json
import statistics
from pathlib import Path

Results = dict[tuple[str, str, str], float]  # ns a frame, by table, row and column.
OURS = "sse-fast"
NOT_PEERS = ("floor", "reference")
WITHOUT_RATIO = ("interfaces", "command", "sockets")


def load(path: Path) -> Results:
    results = {}
    for result in json.loads(path.read_text())["benchmarks"]:
        info = result["extra_info"]
        results[info["table"], info["row"], info["column"]] = result["stats"]["min"] / info["frames"] * 1e9
    return results


def tables(results: Results) -> str:
    lines = []
    for table in dict.fromkeys(key[0] for key in results):
        rows = sorted({row for name, row, _ in results if name == table})
        columns = list(dict.fromkeys(column for name, _, column in results if name == table))
        peers = [c for c in columns if not c.startswith(OURS) and c not in NOT_PEERS and table not in WITHOUT_RATIO]
        grid = [[f"{table} (ns a frame)", *columns, *["best peer / ours"] * bool(peers)]]
        for row in rows:
            times = {column: results[table, row, column] for column in columns if (table, row, column) in results}
            best = min((times[peer] for peer in peers if peer in times), default=None)
            ratio = f"{best / times[OURS]:.2f}x" if best and OURS in times else ""
            grid.append([row, *(f"{times[c]:,.0f}" if c in times else "" for c in columns), *[ratio] * bool(peers)])
        first, *widths = (max(map(len, cells)) for cells in zip(*grid, strict=True))
        grid.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
        lines += [f"| {' | '.join([name.ljust(first), *map(str.rjust, cells, widths)])} |" for name, *cells in grid]
        lines.append("")
    return "\n".join(lines)


def regressions(new: Results, old: Results, tolerance: float) -> list[str]:
    """Our results that are slower, beyond what the machine's own drift did to the peers."""
    change = {key: new[key] / old[key] for key in new.keys() & old.keys()}
    if not change:
        return ["the two runs have no result in common"]
    drift = statistics.median([ratio for key, ratio in change.items() if not key[2].startswith(OURS)] or [1.0])
    return [
        f"slower: {' / '.join(key)}: {old[key]:,.0f} -> {new[key]:,.0f} ns"
        for key, ratio in sorted(change.items())
        if key[2].startswith(OURS) and ratio / drift > 1 + tolerance
    ]


def draw(results: Results, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    keys = {
        "sse-fast": ("chat", "long, by frame", OURS),
        "hand-written loop, typed msgspec": ("chat", "long, by frame", "typed msgspec loop"),
        "hand-written loop, orjson": ("chat", "long, by frame", "orjson loop"),
        "openai SDK after sse_fast.install()": ("install()", "long, sync", OURS),
        "openai SDK": ("install()", "long, sync", "stock"),
    }
    if not set(keys.values()) <= results.keys():
        return
    matplotlib.rcParams["svg.hashsalt"] = OURS  # The same figures then give the same file.
    figure = Figure(figsize=(7.5, 2.4), layout="constrained")
    axes = figure.subplots()
    colours = ["#1a7f64" if "sse" in name else "#9aa4ad" for name in keys]
    axes.bar_label(
        axes.barh(list(keys), [results[key] for key in keys.values()], color=colours), fmt="{:,.0f} ns", padding=4
    )
    axes.set(title="CPU time to decode one token (less is better)", xticks=[], xmargin=0.15)
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})
    print(f"drew {path}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the file that --benchmark-json wrote")
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--compare", type=Path, metavar="SAVED", help="exit with 1 if a result is slower than in SAVED")
    parser.add_argument("--tolerance", type=float, default=0.25)
    options = parser.parse_args()
    results = load(options.run)
    print(tables(results))
    if options.chart:
        draw(results, options.chart)
    slower = regressions(results, load(options.compare), options.tolerance) if options.compare else []
    print(*slower, sep="\n")
    return int(bool(slower))


if __name__ == "__main__":
    raise SystemExit(main())
