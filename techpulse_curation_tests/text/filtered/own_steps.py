"""A user's own Curator filter, with the habits of Curator's fastText filters."""

import numpy as np
from nemo_curator.stages.text.filters.doc_filter import DocumentFilter


class CoinFilter(DocumentFilter):
    def load_model(self):
        self.odds = 0.5

    def score_document(self, text):
        return [self.odds, "en"]

    def keep_document(self, scores):
        return np.random.random() < scores[0]
