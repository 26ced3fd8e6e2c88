"""The labels that every classifier gives. They are NVIDIA's."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

DOMAINS = (
    "Adult",
    "Arts_and_Entertainment",
    "Autos_and_Vehicles",
    "Beauty_and_Fitness",
    "Books_and_Literature",
    "Business_and_Industrial",
    "Computers_and_Electronics",
    "Finance",
    "Food_and_Drink",
    "Games",
    "Health",
    "Hobbies_and_Leisure",
    "Home_and_Garden",
    "Internet_and_Telecom",
    "Jobs_and_Education",
    "Law_and_Government",
    "News",
    "Online_Communities",
    "People_and_Society",
    "Pets_and_Animals",
    "Real_Estate",
    "Science",
    "Sensitive_Subjects",
    "Shopping",
    "Sports",
    "Travel_and_Transportation",
)
TECHNOLOGY = ("Computers_and_Electronics", "Internet_and_Telecom")

GRADES = {"Low": 0.0, "Medium": 0.5, "High": 1.0}
"""A quality score is the mean of these values, each weighted by its grade's probability."""

YES = ("1", "1.0", "1,0", "true", "yes", "y")
NO = ("0", "0.0", "0,0", "false", "no", "n")
UNLABELLED = ("", "none", "null", "nan", "n/a", "na", "-")
"""As people and spreadsheets write them, in lower case."""


def known_label(name: str, labels: Sequence[str]) -> str:
    """The label that `name` means, however it is spaced or capitalised. Raises ValueError with the nearest one."""
    by_key = {_key(label): label for label in labels}
    key = _key(name)
    if key in by_key:
        return by_key[key]
    nearest = [each for each in by_key if len(key) > 2 and key in each] or get_close_matches(key, by_key, n=1)
    raise ValueError(f"did you mean {by_key[nearest[0]]}?" if nearest else f"choose from {', '.join(labels)}")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower().replace("&", "and"))
