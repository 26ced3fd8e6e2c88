"""Evaluates a crawl, and keeps the result for the browser."""

from dataclasses import replace

from techpulse_curation.engine.progress import Progress
from techpulse_curation.errors import UserError, one_line
from techpulse_curation.lineage.evaluation.evaluate import evaluate
from techpulse_curation.lineage.evaluation.request import EvaluationRequest
from techpulse_curation.lineage.evaluation.results import Evaluation
from techpulse_curation.lineage.evaluation.stored import save_evaluation
from techpulse_curation.store import Storage


def evaluate_and_save(store: Storage, crawl: str, request: EvaluationRequest, progress: Progress) -> Evaluation:
    """Whoever may only read a store still gets the answer."""
    result = evaluate(store, crawl, request, progress)
    try:
        save_evaluation(store, result)
    except (UserError, OSError) as error:
        return replace(result, warnings=[*result.warnings, f"the browser will not show this: {one_line(error)}"])
    return result
