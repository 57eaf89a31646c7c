"""Rewrites text as ESS3D's training sentences were, errors included: its released weights know no other spelling."""

import re

from vg3d_ros.models.config import TextNormalization

HYPHENATED_WORDS = (
    "2-tiered", "4-drawers", "5-drawer", "8-hole", "7-shaped", "2-door", "3-compartment", "3-tier",
    "3-seater", "4-seat",
)  # fmt: skip
COMMON_REPLACEMENTS = [
    (",", " , "), ("'m", "am"), ("'s", "is"), *((word, word.replace("-", " - ")) for word in HYPHENATED_WORDS),
    ("computer/", "computer /"), ("theses", "these"),
]  # fmt: skip
NR3D_REPLACEMENTS = [
    (".", " ."), (";", " ; "), ("/", " / "), *((mark, " ") for mark in '-"?*:$#'),
    ("you're", "you are"), ("isn't", "is not"), ("thats", "that is"), ("doesn't", "does not"), ("doesnt", "does not"),
    ("itis", "it is"), *((mark, f" {mark} ") for mark in "()[]"), ("tha=e", "the"), ("it\u2019s", "it is"),
    ("\u2019s", " is"), ("isnt", "is not"), ("Don't", "Do not"), ("arent", "are not"), ("cant", "can not"),
    ("you\u2019re", "you are"), ("!", " !"), ("id the", " , the"), ("youre", "you are"), ("'", " "),
]  # fmt: skip
REPLACEMENTS = {
    "raw": [],
    "scanrefer": COMMON_REPLACEMENTS,
    "sr3d": COMMON_REPLACEMENTS,
    "nr3d": COMMON_REPLACEMENTS + NR3D_REPLACEMENTS,
}


def normalize_dataset_text(text: str, normalization: TextNormalization) -> str:
    """For a data set's own sentence. ScanRefer's must already be tokenised."""
    for old, new in REPLACEMENTS[normalization]:
        text = " ".join(text.replace(old, new).split())
    return text


def normalize_query(text: str, normalization: TextNormalization) -> str:
    """Brings any sentence as near as possible to the data set's form."""
    if normalization in ("scanrefer", "sr3d"):
        tokens = re.findall(r"'\w+|\w+(?:-\w+)*|\S", text.lower().replace("\u2019", "'").rstrip(".!? "))
        text = " ".join(tokens) + (" ." if normalization == "scanrefer" else "")
    return normalize_dataset_text(text, normalization)
