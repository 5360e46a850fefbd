"""COCO and CreateML, which have one file for a set, and LabelMe, which has one for each image."""

import math
from typing import Any

from ml.errors import InputError
from ml.readers.annotations.records import (
    AnnotatedImage,
    Shape,
    name,
    number,
    pixel_shape,
    size_of,
)
from ml.readers.boxes import Edges


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and {"images", "annotations"} <= document.keys()


def read_coco(document: Any, origin: str) -> list[AnnotatedImage]:
    classes = {name(each["id"]): each["name"] for each in document.get("categories", [])}
    images = {
        name(each["id"]): AnnotatedImage(
            origin, name(each["file_name"]), [], size_of(each.get("width"), each.get("height"))
        )
        for each in document["images"]
    }
    if len(images) < len(document["images"]):
        raise ValueError("two images share an id")
    if not document["annotations"]:
        # COCO lists its test images this way, though nobody has said that they are empty.
        raise InputError("This COCO file lists images, but has no annotations. It labels nothing.")
    for each in document["annotations"]:
        if image := images.get(name(each["image_id"])):
            category = name(each["category_id"])
            label = classes.get(category, category)
            image.shapes.append(pixel_shape(label, _coco_edges(each), image.size))
    return list(images.values())


def _coco_edges(annotation: Any) -> Edges | None:
    if box := annotation.get("bbox"):
        return Edges.from_corner(*map(number, box[:4]))
    if isinstance(polygons := annotation.get("segmentation"), list) and any(polygons):
        numbers = [number(value) for polygon in polygons for value in polygon]
        return Edges.around(numbers[::2], numbers[1::2])
    return None


def is_create_ml(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else None
    return (
        isinstance(first, dict)
        and bool(first.keys() & {"image", "imagefilename"})
        and bool(first.keys() & {"annotations", "annotation"})
    )


def read_create_ml(document: Any, origin: str) -> list[AnnotatedImage]:
    def shape(annotation: Any) -> Shape:
        numbers = (number(annotation["coordinates"][key]) for key in ("x", "y", "width", "height"))
        return Shape(name(annotation["label"]), Edges.from_centre(*numbers))

    return [
        AnnotatedImage(
            origin,
            name(each.get("image") or each["imagefilename"]),
            list(map(shape, each["annotations" if "annotations" in each else "annotation"])),
        )
        for each in document
    ]


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and {"shapes", "imagePath"} <= document.keys()


def read_labelme(document: Any, origin: str) -> AnnotatedImage:
    size = size_of(document.get("imageWidth"), document.get("imageHeight"))
    shapes = [pixel_shape(each["label"], _labelme_edges(each), size) for each in document["shapes"]]
    shapes += [Shape(name(flag)) for flag, on in (document.get("flags") or {}).items() if on]
    return AnnotatedImage(origin, name(document["imagePath"]), shapes, size)


def _labelme_edges(shape: Any) -> Edges:
    points = [(number(x), number(y)) for x, y in shape["points"]]
    if shape.get("shape_type") == "circle":
        diameter = 2 * math.dist(*points)
        return Edges.from_centre(*points[0], diameter, diameter)
    return Edges.around(*zip(*points, strict=True))
