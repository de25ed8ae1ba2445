import argparse
import dataclasses
import sys

from benchmarks import SUITES, messages, report, run_suite, shapes, write_suite
from benchmarks.harness import ROUNDS, Bench, Workload


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Measure Tightwire beside its peers."
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="name",
        help=f"a suite ({', '.join(SUITES)}), or a workload of messages or shapes, such as"
        " deep-tree, to race against msgspec alone",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="check round trips; times are rough")
    mode.add_argument("--rounds", type=int, default=ROUNDS, help="fewer are quicker, for tuning")
    mode.add_argument("--write", action="store_true", help="update docs/performance.md and charts")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    suites = [name for name in args.names or SUITES if name in SUITES]
    wanted = [name.replace("-", " ") for name in args.names if name not in SUITES]
    bench = Bench(args.quick, args.rounds)
    known = workloads(bench) if wanted else {}
    if unknown := [name for name in wanted if name not in known]:
        parser.error(
            f"nothing is called {unknown[0]!r}; the suites are {', '.join(SUITES)},"
            f" and the workloads are {', '.join(known)}"
        )
    if wanted and args.write:
        parser.error("--write needs whole suites")

    print(report.machine())
    if wanted:
        print(f"\n{report.tables([bench.measure(known[name]) for name in wanted])}", flush=True)
    for name in suites:
        bench = Bench(args.quick, args.rounds)
        results = run_suite(name, bench)
        print(f"\n## {name}\n\n{report.tables(results)}", flush=True)
        if bench.missing:
            print(f"Left out: what needs {', '.join(bench.missing)}", file=sys.stderr)
            if args.write:
                print(f"The page keeps its earlier figures for {name}.", file=sys.stderr)
        elif args.write:
            write_suite(name, results)


def workloads(bench: Bench) -> dict[str, Workload]:
    """By name, each with only Tightwire and msgspec."""
    return {
        each.name: dataclasses.replace(each, contenders=each.contenders[:2])
        for suite in (messages, shapes)
        for each in suite.workloads(bench)
    }


if __name__ == "__main__":
    main()
