"""What Cornac's classes need and can do. They do not declare it, so it comes from reading and running each."""

from importlib.util import find_spec

_NEEDS = {
    "the items' texts": ("CDL", "CDR", "CTR", "CVAE", "ConvMF", "HFT"),
    "the items' images": ("AMR", "CausalRec", "VBPR", "VMF"),
    "the items' texts and images": ("DMRL",),
    "a graph of items": ("C2PF", "MCF", "PCRL"),
    "a graph of users": ("CVAECF", "SBPR", "SoRec"),
    "reviews": ("HRDR", "HypAR", "NARRE"),
    "sentiments from reviews": ("Companion", "ComparERObj", "ComparERSub", "EFM", "LRPPM", "MTER", "TriRank"),
    "a second matrix of views": ("VEBPR",),
    "a NumPy older than 1.24": ("COE",),
    "a repair in Cornac, where its libFM crashes the process": ("FM",),
    "a repair in Cornac, where it takes each rating for the index of a negative item and never trains its item "
    "factors. IBPR is the same model, trained in full": ("OnlineIBPR",),
    "sessions in Cornac's own format; sasrec and markov are built in": ("NextItemRecommender",),
    "baskets": ("NextBasketRecommender",),
    "another fitted model, as it is only an index": ("BaseANN",),
}
_PACKAGES = {"GCMC": "dgl", "LightGCN": "dgl", "NGCF": "dgl", "WMF": "tensorflow", "SANSA": "sansa"}
_ON_TORCH = {"BiVAECF", "GCMC", "IBPR", "LightGCN", "MF", "NCFBase", "NGCF", "RecVAE", "VAECF"}

# Their scores are on the scale of the ratings.
PREDICT_RATINGS = {"BaselineOnly", "GlobalAvg", "ItemKNN", "MF", "NMF", "PMF", "UserKNN"}
# The others take a `val_set` and never read it.
READ_VALIDATION = {"GCMC", "LightGCN", "NCFBase", "NGCF"}
# They rank a top 100 while they train.
RANK_WHILE_TRAINING = {"NCFBase", "RecVAE"}


def stock_classes(model_class: type) -> set[str]:
    """The names of Cornac's classes among this class and its bases."""
    return {base.__name__ for base in model_class.__mro__ if base.__module__.startswith("cornac.")}


def unmet_need(model_class: type) -> str | None:
    """What the class needs and cannot have here, in words. None if it can run."""
    stock = stock_classes(model_class)
    for need, names in _NEEDS.items():
        if stock.intersection(names):
            return need
    missing = [package for package in libraries_of(model_class) if not find_spec(package)]
    return f"the package {missing[0]}" if missing else None


def libraries_of(model_class: type) -> tuple[str, ...]:
    """The import names of the libraries that Cornac loads only once this class trains."""
    stock = stock_classes(model_class)
    packages = [package for name, package in _PACKAGES.items() if name in stock]
    if stock & _ON_TORCH and "SVD" not in stock:  # SVD is an MF that cannot choose the torch backend
        packages.append("torch")
    return tuple(packages)


def bytes_in_square_matrices(model_class: type, users: int, items: int) -> int:
    """The memory that the class holds at once in dense matrices of users by users, or of items by items."""
    needs = {"EASE": 24 * items**2, "ItemKNN": 8 * items**2, "UserKNN": 8 * users**2}
    return sum(needs.get(name, 0) for name in stock_classes(model_class))
