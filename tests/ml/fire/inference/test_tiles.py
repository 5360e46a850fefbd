from PIL import Image

from ml.fire.inference.tiles import Tiling, candidate_tiles


def test_every_candidate_tile_holds_the_flame_coloured_spot():
    image = Image.new("RGB", (1920, 1080), (40, 90, 50))
    assert candidate_tiles(image, Tiling()) == []
    image.paste((255, 140, 20), (1500, 200, 1530, 240))

    boxes = candidate_tiles(image, Tiling())

    assert {right - left for left, _, right, _ in boxes} == {540, 270}
    assert all(left < 1515 < right and top < 220 < bottom for left, top, right, bottom in boxes)
