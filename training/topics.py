"""From the topics of the public sets to NVIDIA's domains."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import yaml
from sklearn.preprocessing import normalize

from techpulse_curation.models.embeddings import embed
from techpulse_curation.text.classified.labels import DOMAINS, TECHNOLOGY

DESCRIPTIONS: dict[str, list[str]] = yaml.safe_load((Path(__file__).parent / "examples" / "domains.yaml").read_bytes())

STORY = "technology story"
_BUSINESS = ("Business_and_Industrial", "Finance", "Real_Estate", "Shopping")

TOPICS: dict[str, tuple[str, ...]] = {
    STORY: TECHNOLOGY,
    # bbc and news-2022
    "business": (*_BUSINESS, "Autos_and_Vehicles", "Travel_and_Transportation", "Jobs_and_Education"),
    "entertainment": ("Arts_and_Entertainment",),
    "health": ("Health",),
    "politics": ("News", "Law_and_Government"),
    "sport": ("Sports",),
    "sports": ("Sports",),
    "tech": TECHNOLOGY,
    "technology": TECHNOLOGY,
    # web-topics
    "Art & Design": ("Arts_and_Entertainment", "Hobbies_and_Leisure"),
    "Crime & Law": ("Law_and_Government", "Sensitive_Subjects"),
    "Education & Jobs": ("Jobs_and_Education",),
    "Entertainment": ("Arts_and_Entertainment",),
    "Fashion & Beauty": ("Beauty_and_Fitness", "Shopping"),
    "Finance & Business": _BUSINESS,
    "Food & Dining": ("Food_and_Drink",),
    "Games": ("Games",),
    "Hardware": TECHNOLOGY,
    "Health": ("Health",),
    "History": ("People_and_Society",),
    "Home & Hobbies": ("Home_and_Garden", "Hobbies_and_Leisure", "Pets_and_Animals", "Real_Estate"),
    "Industrial": ("Business_and_Industrial",),
    "Literature": ("Books_and_Literature",),
    "Politics": ("News", "Law_and_Government", "People_and_Society", "Sensitive_Subjects"),
    "Religion": ("People_and_Society",),
    "Science & Tech.": ("Science", "Computers_and_Electronics", "Pets_and_Animals"),
    "Social Life": ("People_and_Society", "Online_Communities", "Adult", "Hobbies_and_Leisure", "Pets_and_Animals"),
    "Software": TECHNOLOGY,
    "Software Dev.": ("Computers_and_Electronics",),
    "Sports & Fitness": ("Sports", "Beauty_and_Fitness", "Hobbies_and_Leisure"),
    "Transportation": ("Autos_and_Vehicles", "Travel_and_Transportation"),
    "Travel": ("Travel_and_Transportation",),
}

_HEAD_START = 0.04
"""In cosine, for a topic's first domain, which takes the documents that resemble none."""


def choose_domains(texts: Sequence[str], topics: Sequence[str]) -> list[str]:
    """Of the domains that each text's topic spans, the one whose descriptions are nearest."""
    centres = normalize([embed(pa.array(DESCRIPTIONS[domain])).mean(axis=0) for domain in DOMAINS])
    nearness = embed(pa.array(texts)) @ centres.T
    chosen = []
    for row, topic in zip(nearness, topics, strict=True):
        candidates = row[[DOMAINS.index(domain) for domain in TOPICS[topic]]]
        candidates[0] += _HEAD_START
        chosen.append(TOPICS[topic][np.argmax(candidates)])
    return chosen
