"""A plug-in that recommends by features, so it can score items that nobody has had yet.

recsys-bench run algorithm=examples/similar_features.py:SimilarFeatures split=held_out_items
"""

from sklearn.preprocessing import normalize


class SimilarFeatures:
    scores_new_items = True  # train then has an empty column for each new item
    needs_features = "items"
    deterministic = True

    def fit(self, train):
        self.items = normalize(train.item_vectors)  # items x features
        self.tastes = train.matrix @ self.items  # users x features

    def score(self, users):
        return (self.tastes[users] @ self.items.T).toarray()
