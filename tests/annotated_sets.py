"""The same three images, annotated in each labelling tool's format.

a.jpg has a fire box and a smoke box, b.jpg has a smoke box, and c.jpg has none.
"""

import csv
import io
import json

from tests.samples import encoded, scene

WIDTH, HEIGHT = 160, 120
JPEGS = {name: encoded(scene(seed, fire=name == "a")) for seed, name in enumerate("abc")}
FIRE, SMOKE = ("fire", 40, 30, 120, 90), ("smoke", 0, 0, 80, 30)
OBJECTS = {"a": [FIRE, SMOKE], "b": [SMOKE], "c": []}
YOLO_LINES = {FIRE: "1 0.5 0.5 0.5 0.5\n", SMOKE: "0 0 0 0.5 0 0.5 0.25 0 0.25\n"}


def images(folder=""):
    return {f"{folder}{name}.jpg": content for name, content in JPEGS.items()}


def write_folder(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def yolo(folder=""):
    return {
        f"{folder}{name}.txt": "".join(map(YOLO_LINES.get, own)) for name, own in OBJECTS.items()
    }


def voc_file(file, objects, size=(WIDTH, HEIGHT)):
    element = (
        "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax>"
        "<ymax>{}</ymax></bndbox></object>"
    )
    return (
        f"<annotation><filename>{file}</filename><size><width>{size[0]}</width>"
        f"<height>{size[1]}</height></size>{''.join(element.format(*o) for o in objects)}"
        "</annotation>"
    )


def voc(folder=""):
    return {f"{folder}{name}.xml": voc_file("old.jpg", own) for name, own in OBJECTS.items()}


def coco():
    classes = ["fire-and-things", "fire", "smoke"]  # Roboflow's first category is never used
    size = {"width": WIDTH, "height": HEIGHT}
    document = {
        "categories": [{"id": n, "name": name} for n, name in enumerate(classes)],
        "images": [{"id": name, "file_name": f"{name}.jpg", **size} for name in OBJECTS],
        "annotations": [
            {"image_id": name, "category_id": classes.index(kind), "bbox": [x, y, r - x, b - y]}
            for name, own in OBJECTS.items()
            for kind, x, y, r, b in own
        ],
    }
    return json.dumps(document)


def create_ml():
    def shape(kind, x, y, r, b):
        centred = {"x": (x + r) / 2, "y": (y + b) / 2, "width": r - x, "height": b - y}
        return {"label": kind, "coordinates": centred}

    return json.dumps(
        [
            {"image": f"{name}.jpg", "annotations": [shape(*each) for each in own]}
            for name, own in OBJECTS.items()
        ]
    )


def labelme():
    def document(name):
        shapes = [{"label": kind, "points": [[r, b], [x, y]]} for kind, x, y, r, b in OBJECTS[name]]
        size = {"imageWidth": WIDTH, "imageHeight": HEIGHT}
        return json.dumps({"shapes": shapes, "imagePath": f"..\\{name}.jpg", **size})

    return {f"{name}.json": document(name) for name in OBJECTS}


def cvat():
    box = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'
    listed = (
        f'<image name="{name}.jpg" width="{WIDTH}" height="{HEIGHT}">'
        f"{''.join(box.format(*each) for each in own)}</image>"
        for name, own in OBJECTS.items()
    )
    return f"<?xml version='1.0' encoding='utf-8'?><annotations>{''.join(listed)}</annotations>"


def _rectangles(name):
    return [
        {
            "x": 100 * x / WIDTH,
            "width": 100 * (r - x) / WIDTH,
            "y": 100 * y / HEIGHT,
            "height": 100 * (b - y) / HEIGHT,
            "rectanglelabels": [kind.title()],
        }
        for kind, x, y, r, b in OBJECTS[name]
    ]


def label_studio_json():
    return json.dumps(
        [
            {
                "data": {"image": f"/data/upload/3/12345678-{name}.jpg"},
                "annotations": [{"result": [{"value": each} for each in _rectangles(name)]}],
            }
            for name in OBJECTS
        ]
    )


def label_studio_csv():
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["annotation_id", "annotator", "image", "label"])
    for name, own in OBJECTS.items():
        regions = json.dumps(_rectangles(name)) if own else ""
        writer.writerow([7, 1, f"/data/local-files/?d=my%20set/{name}.jpg", regions])
    return text.getvalue()


def box_table(heading, form):
    rows = [form.format(f"{name}.jpg", *each) for name, own in OBJECTS.items() for each in own]
    return "\n".join([heading, *rows, "c.jpg"]).strip()


def keras_list():
    return "\n".join(
        " ".join([f"{name}.jpg", *(f"{x},{y},{r},{b},{int(k == 'fire')}" for k, x, y, r, b in own)])
        for name, own in OBJECTS.items()
    )


FORMATS = {
    "YOLO with a list": (
        "train/images/",
        yolo("train/labels/") | {"data.yaml": "names: [smoke, fire]", "README.roboflow.txt": "Hi"},
    ),
    "YOLO with a dict": (
        "images/train/",
        yolo("labels/train/") | {"fires.yaml": "names:\n  1: Fire\n  0: Smoke\n"},
    ),
    "YOLO from labelImg": ("", yolo() | {"classes.txt": "烟\n火\n".encode("utf-16")}),
    "Darknet": (
        "obj_train_data/",
        yolo("obj_train_data/")
        | {"obj.names": "smoke\nfire", "obj.data": "classes = 2", "train.txt": "data/a.jpg"},
    ),
    "VOC": ("JPEGImages/", voc("Annotations/")),
    "COCO": ("train2017/", {"annotations/instances_train2017.json": coco()}),
    "CreateML": ("", {"_annotations.createml.json": create_ml()}),
    "LabelMe": ("", labelme()),
    "CVAT": ("images/", {"annotations.xml": cvat()}),
    "Label Studio JSON": ("", {"project.json": label_studio_json()}),
    "Label Studio CSV": ("", {"project.csv": label_studio_csv()}),
    "Roboflow CSV": (
        "",
        {
            "_annotations.csv": box_table(
                "filename,width,height,class,xmin,ymin,xmax,ymax", "{},160,120,{},{},{},{},{}"
            )
        },
    ),
    "RetinaNet": ("", {"_annotations.csv": box_table("", "{0},{2},{3},{4},{5},{1}")}),
    "Keras": ("", {"_annotations.txt": keras_list(), "_classes.txt": "smoke\nfire\n"}),
}
"""For each format, the folder of its images and its other files."""
