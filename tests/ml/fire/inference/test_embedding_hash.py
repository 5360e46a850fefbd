import numpy as np

from ml.fire.inference.embedding_hash import HammingIndex, embedding_hash


def test_the_nearest_image_is_the_one_with_nearly_the_same_features():
    rng = np.random.default_rng(0)
    embeddings = rng.gamma(1, size=(50, 512)).astype(np.float32)

    index = HammingIndex(list(map(embedding_hash, embeddings)))

    assert index.nearest(embedding_hash(3 * embeddings[17] + rng.random(512)), 1) == [17]
