"""A finding in words: what was compared, at what scale, and what may be concluded."""

from dataclasses import dataclass

from lab.experiments.catalogue import EXPERIMENTS, SCALES
from lab.experiments.claims import Claim, Test
from lab.experiments.results import Result
from lab.experiments.verdicts import HOLDS, MET, MISSED, REVERSED, TOO_SMALL, UNRESOLVED, Finding

_CONCLUSIONS = {
    HOLDS: "the claim holds at our scale",
    REVERSED: "at our scale it goes the other way",
    UNRESOLVED: "our test is too coarse to tell",
    MET: "they agree",
    MISSED: "they are further apart than we allow",
}


@dataclass(frozen=True)
class Enough:
    """The least scale that could test a claim."""

    uses: str
    command: str
    cost: str


def our_scale(result: Result) -> str:
    return EXPERIMENTS[result.experiment].ours.get(result.scale, "the minis and a few hundred rows")


def explain(claim: Claim, test: Test, result: Result, finding: Finding) -> str:
    if not finding.comparisons:
        return ""
    if finding.verdict == TOO_SMALL:
        conclusion = f"nothing follows, as {finding.reason}"
    else:
        conclusion = _CONCLUSIONS[finding.verdict] + f", though {test.caveat}" * bool(test.caveat)
    scales = f"ours: {our_scale(result)}; the paper's: {claim.paper}"
    return f"We compared {test.compared} ({scales}), and {conclusion}."


def enough_for(claim: Claim, result: Result) -> Enough:
    """A larger scale of this result's study, or else another study. Failing those, a new run."""
    tried = SCALES[: SCALES.index(result.scale) + 1]
    fair = (
        (study, scale)
        for test in sorted(claim.tests, key=lambda each: each.experiment != result.experiment)
        for study in [EXPERIMENTS[test.experiment]]
        for scale in study.scales
        if scale in test.fair_at and not (study.name == result.experiment and scale in tried)
    )
    study = EXPERIMENTS[result.experiment]
    study, scale = next(fair, (study, study.scales[-1]))
    return Enough(study.ours[scale], study.command(scale), study.cost[scale])


def rules_of(test: Test) -> str:
    """What was required of the study before it ran."""
    if test.within is not None:
        return ""
    return (
        f"The study must show that {test.control.says}. "
        f"{'The better side' if test.less_may_fail else 'Each side'} must get {test.least:.0%} of "
        "the way from the trivial baseline to a perfect score, and a task counts only if one side "
        "gets half as far. No best rate may lie at the edge of its search."
    )
