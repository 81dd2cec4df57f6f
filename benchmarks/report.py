"""Prints a benchmark run as tables with ratios, draws its chart, and compares it with a saved run."""

import argparse
import json
import statistics
from pathlib import Path

Results = dict[tuple[str, str, str], float]  # ns a frame, by table, row and column.
OURS = "sse-fast"
NOT_PEERS = ("floor", "reference")
WITHOUT_RATIO = ("interfaces", "command")
HEADLINE = "live, 100 streams (µs a token)"


def load(path: Path) -> Results:
    """The best round of each result, over all its passes."""
    results: Results = {}
    for result in json.loads(path.read_text())["benchmarks"]:
        info = result["extra_info"]
        key, time = (info["table"], info["row"], info["column"]), result["stats"]["min"] / info["frames"] * 1e9
        results[key] = min(time, results.get(key, time))
    return results


def tables(results: Results) -> str:
    lines = []
    for table in dict.fromkeys(key[0] for key in results):
        rows = sorted({row for name, row, _ in results if name == table})
        columns = list(dict.fromkeys(column for name, _, column in results if name == table))
        peers = [c for c in columns if not c.startswith(OURS) and c not in NOT_PEERS and table not in WITHOUT_RATIO]
        title, scale, digits = (table, 1000, 1) if "(µs" in table else (f"{table} (ns a frame)", 1, 0)
        grid = [[title, *columns, *["best peer / ours"] * bool(peers)]]
        for row in rows:
            times = {column: results[table, row, column] for column in columns if (table, row, column) in results}
            best = min((times[peer] for peer in peers if peer in times), default=None)
            ratio = f"{best / times[OURS]:.2f}x" if best and OURS in times else ""
            cells = (f"{times[column] / scale:,.{digits}f}" if column in times else "" for column in columns)
            grid.append([row, *cells, *[ratio] * bool(peers)])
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
        "aiter_chat on httpx2, after sse_fast.install()": (HEADLINE, "aiter_chat on httpx2", OURS),
        "openai SDK, after sse_fast.install()": (HEADLINE, "openai SDK", OURS),
        "hand-written loop on aiohttp": (HEADLINE, "aiter_chat on httpx2", "aiohttp loop"),
        "hand-written loop on pyreqwest": (HEADLINE, "aiter_chat on httpx2", "pyreqwest loop"),
        "openai SDK on its aiohttp client": (HEADLINE, "openai SDK", "stock on aiohttp"),
        "openai SDK": (HEADLINE, "openai SDK", "stock"),
    }
    if not set(keys.values()) <= results.keys():
        return
    matplotlib.rcParams["svg.hashsalt"] = OURS  # The same figures then give the same file.
    figure = Figure(figsize=(8.5, 2.7), layout="constrained")
    axes = figure.subplots()
    colours = ["#1a7f64" if "sse" in name else "#9aa4ad" for name in keys]
    axes.bar_label(
        axes.barh(list(keys), [results[key] / 1000 for key in keys.values()], color=colours), fmt="{:.1f} µs", padding=4
    )
    axes.set(title="CPU time for each token, 100 live TLS streams (less is better)", xticks=[], xmargin=0.15)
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
