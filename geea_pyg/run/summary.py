"""A run in a few lines."""

from geea_pyg.run.record import Interval, Record

_PATTERNS_SHOWN = 3


def summarise(record: Record, unmatched: tuple[int, int]) -> list[str]:
    """``unmatched`` counts the left and the right entities without a link."""
    inputs, estimates, settings = record["inputs"], record["estimates"], record["settings"]
    has_structure = all(counts["relation_triples"] for counts in (record["data"]["left"], record["data"]["right"]))
    used = [*["structure"] * has_structure, *["attribute keys"] * inputs["attribute_keys"], *inputs["channels"]]
    lines = [
        f"{record['links']} new links from {record['seeds']['total']} seeds; "
        f"unmatched: {unmatched[0]} left, {unmatched[1]} right",
        f"Inputs: {', '.join(used) or 'none'}."
        + (f" Decoder: matcher, iterative. Protocol: {settings['protocol']}." if record["metrics"] else ""),
    ]
    if (baseline := record["baseline"]) and not baseline["links"]:
        lines.append("Equal names alone would give no links.")
    elif baseline:
        lines.append(
            f"Equal names alone would give {baseline['links']} links; {baseline['accepted']} of them are accepted."
        )
    for name, estimate in (("precision", estimates["precision"]), ("recall", estimates["recall"])):
        lines += [f"Estimated {name}: {estimate['value']:.3f} {_interval(estimate)}"] if estimate else []
    if audit := estimates["audit"]:
        lines.append(
            f"Audit: {audit['right']} of {audit['answered']} random links were right {_interval(audit['precision'])}"
        )
    if record["metrics"]:
        lines.append("Test: " + "  ".join(f"{name} {value:.3f}" for name, value in record["metrics"].items()))
    if patterns := record["look_alikes"]:
        lines.append("Held back as possible look-alikes; an answer in review.tsv speaks for its whole kind:")
        lines += [f"  {x['pairs']} where {x['differences']}" for x in patterns[:_PATTERNS_SHOWN]]
        rest = sum(x["pairs"] for x in patterns[_PATTERNS_SHOWN:])
        lines += [f"  {rest} that differ in other ways"] if rest else []
    return lines + record["messages"]


def _interval(estimate: Interval) -> str:
    return f"(95% interval {estimate['low']:.3f} to {estimate['high']:.3f})"
