from pathlib import Path

from ml.fire.data.examples import Example
from ml.fire.siglip.box_learning import images_for_probes
from ml.labels import Hazard
from ml.readers.boxes import Edges


def ten_fires(box):
    boxes = ((Hazard.FIRE, box),)
    return [Example(path=Path(), key=str(n), is_fire=True, boxes=boxes) for n in range(10)]


def test_boxes_that_fill_their_images_train_a_probe_only_beside_a_plain_image():
    filled, plain = ten_fires(Edges(0.01, 0.01, 0.99, 0.99)), Example(path=Path(), key="plain")

    assert images_for_probes(filled) == {}
    assert images_for_probes([*filled, plain]) == {Hazard.FIRE: [*filled, plain]}


def test_the_surroundings_of_smaller_boxes_are_enough_background():
    fires = ten_fires(Edges(0.25, 0.25, 0.75, 0.75))

    assert images_for_probes(fires) == {Hazard.FIRE: fires}
