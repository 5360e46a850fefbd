"""Loading, training and running a fire model, whichever method it is of."""

from collections.abc import Sequence

from PIL import Image

from ml.bundle import Bundle
from ml.checkpoint import Checkpoint
from ml.feature_cache import FeatureCache
from ml.fire.data.examples import Example
from ml.fire.inference import cascade as resnet_cascade
from ml.fire.inference.decisions import Decision
from ml.fire.model import ResNetModel
from ml.fire.recipe import FireMethod, FireRecipe
from ml.fire.siglip import cascade as siglip_cascade
from ml.fire.siglip import fitting as siglip_fitting
from ml.fire.siglip.flicker import RecentFrames
from ml.fire.siglip.model import SiglipModel
from ml.fire.training import fitting as resnet_fitting
from ml.fire.training.outcome import Fitted
from ml.progress import Report, silent

FireModel = SiglipModel | ResNetModel


def model_from_bundle(bundle: Bundle) -> FireModel:
    is_siglip = bundle.manifest["recipe"]["method"] == FireMethod.SIGLIP
    return (SiglipModel if is_siglip else ResNetModel).from_bundle(bundle)


def fit(
    training: Sequence[Example],
    validation: Sequence[Example],
    recipe: FireRecipe,
    *,
    checkpoint: Checkpoint | None = None,
    progress: Report = silent,
) -> Fitted[FireModel]:
    if recipe.method is FireMethod.SIGLIP:
        cache = checkpoint.feature_cache if checkpoint else FeatureCache()
        return siglip_fitting.fit(
            training, validation, recipe, feature_cache=cache, progress=progress
        )
    return resnet_fitting.fit(
        training, validation, recipe, checkpoint=checkpoint, progress=progress
    )


def classify(
    model: FireModel,
    examples: Sequence[Example],
    *,
    second_stage_on_all: bool = False,
    will_recur: bool = False,
    feature_cache: FeatureCache = FeatureCache(),
    progress: Report = silent,
) -> list[Decision]:
    """Decide on each image. An evaluation sets `second_stage_on_all`, to score both stages.

    `will_recur` says that other models will be run on these images, so more is worth caching.
    """
    if isinstance(model, SiglipModel):
        return siglip_cascade.classify(
            model,
            examples,
            second_stage_on_all=second_stage_on_all,
            will_recur=will_recur,
            feature_cache=feature_cache,
            progress=progress,
        )
    return resnet_cascade.classify(
        model,
        examples,
        second_stage_on_all=second_stage_on_all,
        cache_resized=will_recur,
        feature_cache=feature_cache,
        progress=progress,
    )


def classify_frame(model: FireModel, image: Image.Image, recent: RecentFrames) -> Decision:
    """Decide on a camera's next frame. Pass the same `recent` with each of its frames."""
    if isinstance(model, SiglipModel):
        return siglip_cascade.classify_frame(model, image, recent)
    return resnet_cascade.classify_frame(model, image)
