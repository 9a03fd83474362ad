"""Covariates as the models take them: one float for each, whether it is a number, a flag or a category.

A category is a hash of its label, scaled far past any number. So every table, stream and worker gives a label the same
code, and no list of labels has to be kept in step between them.
"""

import hashlib

from hannan.tables.names import without_case_or_spaces

MOST_COVARIATES = 32
MOST_CATEGORIES = 60  # of one covariate in one pool
CATEGORY_STEP = 2.0**256  # codes are whole multiples of this


def category_code(label: str) -> float:
    digest = hashlib.blake2b(without_case_or_spaces(label).encode(), digest_size=6).digest()
    return CATEGORY_STEP * (1 + int.from_bytes(digest))
