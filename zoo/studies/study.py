"""What a study is, and the files that it leaves."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from pandas import DataFrame

from zoo.io.errors import ZooError
from zoo.io.files import Inputs, csv_bytes
from zoo.io.output_folder import RECORD, OutputFolder

RESULTS, MORE_RESULTS, REPORT = "results.csv", "results-{}.csv", "report.md"


class Claim(NamedTuple):
    statement: str
    result: str
    checks: Sequence[bool] | None  # one for each case that it covers; None if none can be tested

    @property
    def verdict(self) -> str:
        if self.checks is None:
            return "untestable"
        if not self.checks:
            return "too few networks to tell"
        if all(self.checks):
            return "held"
        return (
            f"partly ({sum(self.checks)} of {len(self.checks)})"
            if any(self.checks)
            else "did not hold"
        )


@dataclass
class Findings:
    results: DataFrame
    claims: list[Claim]
    tables: dict[str, DataFrame]  # by heading
    figures: dict[str, Figure]  # by file name, without the ending
    more_results: dict[str, DataFrame] = field(default_factory=dict)  # for results-NAME.csv


@dataclass
class Study:
    """`run` takes the settings: `seed`, the `options` and, if the study has a model to train,
    `networks`, `epochs`, `model` and `data`."""

    title: str
    method: str
    run: Callable[[Any], Findings]
    model: type | None = None
    data: type | None = None
    defaults: dict[str, Any] = field(default_factory=dict)
    options: dict[str, tuple[Any, str]] = field(default_factory=dict)  # default and help
    fixed: Sequence[str] = ()  # the model's settings that the study itself varies
    claimant: str = "The paper's claim"
    more_results: Sequence[str] = ()  # the names that the findings may have under `more_results`


class StudyFolder(OutputFolder):
    def __init__(
        self, path: str, study: Study, figures: Iterable[str], overwrite: bool, inputs: Inputs
    ) -> None:
        super().__init__(path, inputs, record=RECORD, config="settings.yaml")
        self.names = [RESULTS, REPORT, *(f"{name}.png" for name in figures)]
        self.names += map(MORE_RESULTS.format, study.more_results)
        self.overwrite = overwrite

    def check_start(self) -> None:
        results = self.existing([RESULTS, REPORT])
        if results and not self.overwrite:
            raise ZooError(f"{self.path} already holds results. Add --overwrite to replace them.")
        if results == [RESULTS, REPORT] and not self.record():
            self.accept_unrecorded([*self.names, *self.configs])
        self.check([*self.names, self.config_name()])

    def save(self, study: Study, findings: Findings, command: str, config: str) -> str:
        """Writes the results, figures, report and settings, and returns the table of claims."""
        files = {RESULTS: csv_bytes(findings.results)}
        for name, results in findings.more_results.items():
            files[MORE_RESULTS.format(name)] = csv_bytes(results)
        claims = _table(
            [study.claimant, "Our result", "Verdict"],
            [(claim.statement, claim.result, claim.verdict) for claim in findings.claims],
        )
        blocks = [f"# {study.title}", f"    {command}", study.method, "## Claims"]
        blocks.append(claims if findings.claims else "These settings test none of the claims.")
        for heading, table in findings.tables.items():
            table = table.reset_index()
            blocks += [f"## {heading}", _table(table.columns, table.itertuples(index=False))]
        blocks.append("## Figures")
        for name, figure in findings.figures.items():
            figure.savefig(image := BytesIO(), format="png", dpi=120)
            files[f"{name}.png"] = image.getvalue()
            blocks.append(f"![{figure.get_suptitle()}]({name}.png)")
        files[REPORT] = ("\n\n".join(blocks) + "\n").encode()
        earlier = [*self.matching("*.png"), *self.matching(MORE_RESULTS.format("*"))]
        self.write(files, stale=self.replaceable(earlier))
        self.write_config(config)
        return claims


def _table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
