"""What Amazon's metadata and reviews share: their categories, addresses and checksums."""

import re
from pathlib import Path

from bench.data.sources.downloads import fetch
from bench.data.sources.publishers import Published
from bench.support.errors import MissingData, unknown

_BASES = (
    "https://mcauleylab.ucsd.edu/public_datasets/data/amazon/categoryFiles/",
    "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/",
)
CHECKSUMS = {
    "meta_Electronics.json.gz": (186594679, "b39b77b4c980cca078ec2b93dfcba786"),
    "reviews_Electronics_5.json.gz": (495854086, "e4524af6c644cd044b1969bac7b62b2a"),
}
PRODUCTS = {"Electronics": 498_196, "Movies_and_TV": 208_321}
_CATEGORIES = (
    *("Amazon_Instant_Video", "Apps_for_Android", "Automotive", "Baby", "Beauty", "Books", "CDs_and_Vinyl"),
    *("Cell_Phones_and_Accessories", "Clothing_Shoes_and_Jewelry", "Digital_Music", "Electronics"),
    *("Grocery_and_Gourmet_Food", "Health_and_Personal_Care", "Home_and_Kitchen", "Kindle_Store"),
    *("Movies_and_TV", "Musical_Instruments", "Office_Products", "Patio_Lawn_and_Garden", "Pet_Supplies"),
    *("Sports_and_Outdoors", "Tools_and_Home_Improvement", "Toys_and_Games", "Video_Games"),
)


def category_name(name: str) -> str:
    """As the publisher's file names spell it: "toys & games" is Toys_and_Games."""
    spelled = re.sub(r"[ ,_-]+", "_", name.strip()).replace("&", "and")
    if not re.fullmatch(r"\w+", spelled):
        raise unknown("Amazon category", name, _CATEGORIES)
    by_lower_case = {known.lower(): known for known in _CATEGORIES}
    return by_lower_case.get(spelled.lower(), spelled)


def amazon_file(category: str, pattern: str, *other_patterns: str) -> Published:
    """A category's file. In a pattern, {} stands for the category; the others name copies that may lie on disk."""
    spelled = category_name(category)
    name = pattern.format(spelled)
    other_names = tuple(other.format(spelled) for other in other_patterns)
    size, md5 = CHECKSUMS.get(name, (None, None))
    return Published(name, _BASES, size, md5, other_names=other_names, in_first_line=b"asin")


def fetch_category(published: Published, category: str) -> Path:
    """Like `fetch`, but a missing file of an unknown category also gets the nearest known one."""
    try:
        return fetch(published)
    except MissingData as missing:
        if category_name(category) in _CATEGORIES:
            raise
        raise MissingData(f"{unknown('Amazon 2014 category', category, _CATEGORIES)} {missing}") from None
