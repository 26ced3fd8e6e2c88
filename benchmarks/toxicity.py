"""The toxicity model: cross-validated scores on comments, false alarms on news and technical text, and speed."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.data import arguments, read_texts
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.models.toxicity import THRESHOLD, toxicity
from techpulse_curation.text.markup import without_markup
from training.toxicity import BBC_STEP, NEWS_STEP, PAGES_STEP, OrdinaryPages, comments, fit, sentences_of
from training.unlabelled import POSTS_STEP

FITTED_STEPS = {
    "text/technews": NEWS_STEP,
    "text/rust-blog": POSTS_STEP,
    "labelled/bbc": BBC_STEP,
    "labelled/web-topics": PAGES_STEP,
}


def main() -> None:
    data = arguments(__doc__).parse_args().data
    report_comments(data)
    for name, step in FITTED_STEPS.items():
        report_alarms(name, not_fitted(data, name, step))
    articles = not_fitted(data, "labelled/bbc", BBC_STEP)
    report_alarms("sentences of labelled/bbc", [each for article in articles for each in sentences_of(article)])


def not_fitted(data: Path, name: str, step: int) -> list[str]:
    return [text for index, text in enumerate(read_texts(data, name)) if index % step]


def report_comments(data: Path) -> None:
    texts, toxic = comments(data)
    ordinary = OrdinaryPages(data)
    scores, thread_scores = np.zeros(len(texts)), []
    for fitted, held in StratifiedKFold(5, shuffle=True, random_state=0).split(texts, toxic):
        model = fit(texts[fitted], toxic[fitted], ordinary)
        scores[held] = model.score(pa.array(texts[held]))
        abuse = texts[held][toxic[held]]
        thread_scores += list(model.score(pa.array([" ".join(abuse[i : i + 4]) for i in range(0, len(abuse), 4)])))

    print(f"comments: AUC {roc_auc_score(toxic, scores):.3f}; accuracy at 0.5 {np.mean((scores > 0.5) == toxic):.3f}")
    flagged = scores > THRESHOLD
    print(f"above {THRESHOLD}: {flagged[toxic].mean():.1%} of toxic comments, {flagged[~toxic].mean():.1%} of others")
    print(f"above {THRESHOLD}: {np.mean(np.array(thread_scores) > THRESHOLD):.1%} of four toxic comments in a row")


def report_alarms(name: str, texts: list[str]) -> None:
    scores, seconds = with_cpu_seconds(toxicity, without_markup(pa.array(texts)))
    alarms, rate = np.sum(scores > THRESHOLD), len(texts) / seconds
    print(f"{name}: {alarms} of {len(texts):,} above {THRESHOLD}; {rate:,.0f} documents per CPU second")


if __name__ == "__main__":
    main()
