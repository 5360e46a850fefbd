"""Pascal VOC, which has a file for each image, and CVAT's single file for a set of images."""

from xml.etree.ElementTree import Element

from ml.errors import InputError
from ml.readers.annotations.records import AnnotatedImage, name, number, pixel_shape, size_of
from ml.readers.boxes import Edges


def read_voc(root: Element, origin: str) -> AnnotatedImage:
    if root.find("object") is None and root.find("size") is None and not root.findtext("filename"):
        raise ValueError(origin)
    size = size_of(*(root.findtext(f"size/{side}", "").strip() for side in ("width", "height")))
    shapes = [
        pixel_shape(each.findtext("name"), _voc_edges(each.find("bndbox")), size)
        for each in root.iterfind("object")
    ]
    return AnnotatedImage(origin, name(root.findtext("filename", "")), shapes, size)


def _voc_edges(box: Element | None) -> Edges | None:
    if box is None:
        return None
    return Edges(*(number(box.findtext(edge)) for edge in ("xmin", "ymin", "xmax", "ymax")))


def read_cvat(root: Element, origin: str) -> list[AnnotatedImage]:
    if root.find("image") is None:
        raise InputError('This CVAT file lists no images. Export it as "CVAT for images".')
    images = [_cvat_image(image, origin) for image in root.iterfind("image")]
    # Where whole images are tagged, one with no tag has not been looked at.
    only_tags = {shape.tag for shape in root.iterfind("image/*")} == {"tag"}
    return [image for image in images if image.shapes or not only_tags]


def _cvat_image(image: Element, origin: str) -> AnnotatedImage:
    size = size_of(image.get("width"), image.get("height"))
    shapes = [pixel_shape(each.get("label"), _cvat_edges(each), size) for each in image]
    return AnnotatedImage(origin, name(image.get("name")), shapes, size)


def _cvat_edges(shape: Element) -> Edges | None:
    if shape.tag == "box":
        return Edges(*(number(shape.get(edge)) for edge in ("xtl", "ytl", "xbr", "ybr")))
    if shape.tag == "polygon":
        numbers = list(map(number, shape.attrib["points"].replace(";", ",").split(",")))
        return Edges.around(numbers[::2], numbers[1::2])
    return None
