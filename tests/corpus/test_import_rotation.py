"""Turned images and turned boxes. The check is on pixels: an imported box must be the white patch's."""

import json
import math

import numpy as np
import pytest
import shapely
from PIL import Image

import screengauge as api
from harness import screengauge, write_labels
from screengauge.corpus.loading import load_corpus
from screengauge.images import StoredFrame
from scripted import frame
from test_formats import NAME, imported, source_of

UPRIGHT = np.zeros((100, 200, 3), np.uint8)
UPRIGHT[16:48, 24:64] = 255
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}
"""By EXIF orientation, the pixels that a viewer shows as UPRIGHT."""


def patch(pixels):
    ys, xs = np.nonzero(pixels[..., 0] > 127)
    return [int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1]


def photograph(file, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(STORED[orientation]).save(file, exif=exif)
    return file


def coco(name, bbox, size=None, annotation=(), **more):
    return {
        "images": [{"id": 1, "file_name": name} | ({"width": size[0], "height": size[1]} if size else {})],
        "categories": [{"id": 1, "name": "it"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": bbox, **dict(annotation)}],
        **more,
    }


def voc(name, shape, size=""):
    return (
        f"<annotation><filename>{name}</filename>{size}<object><name>it</name>{shape}</object></annotation>"
    )


def bndbox(x1, y1, x2, y2):
    return f"<bndbox><xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>"


def studio(name, value, **result):
    results = [{"value": value | {"labels": ["it"]}, **result}]
    return [{"data": {"image": name}, "annotations": [{"result": results}]}]


def labels(form, name, pixels):
    """The files that label the patch of these pixels, with their size where the format has one."""
    (x1, y1, x2, y2), (height, width) = (box := patch(pixels)), pixels.shape[:2]
    xywh = [x1, y1, x2 - x1, y2 - y1]
    x, y, w, h = (np.array(xywh) / ([width, height] * 2)).tolist()
    percent = {"x": 100 * x, "y": 100 * y, "width": 100 * w, "height": 100 * h}
    row = {"img_filename": name, "image_path": name, "instruction": "it"}
    content = {
        "coco": coco(name, xywh, (width, height)),
        "voc": voc(name, bndbox(*box), f"<size><width>{width}</width><height>{height}</height></size>"),
        "yolo": f"0 {x + w / 2} {y + h / 2} {w} {h}",
        "label-studio": studio(name, percent, original_width=width, original_height=height),
        "csv": f"image,description,x1,y1,x2,y2\n{name},it,{x1},{y1},{x2},{y2}",
        "screenspot": [row | {"bbox": xywh}],
        "screenspot-pro": [row | {"bbox": box, "img_size": [width, height]}],
        "osworld-g": [row | {"box_type": "bbox", "box_coordinates": xywh, "image_size": [width, height]}],
        "mmbench-gui": [row | {"bbox": [x, y, x + w, y + h]}],
    }[form]
    suffix = {"voc": "xml", "yolo": "txt", "csv": "csv"}.get(form, "json")
    return {f"{name.split('.')[0]}.{suffix}": content, "classes.txt": "it"}


def boxes_and_patches(corpus):
    frames = load_corpus(corpus).frames
    return (
        [list(each.labels.targets[0].box) for each in frames],
        [patch(StoredFrame(each.image).pixels) for each in frames],
    )


def all_eight(folder, form, suffix="jpg", stored=False, orientations=STORED):
    for orientation in orientations:
        name = photograph(folder / f"{orientation}.{suffix}", orientation).name
        source_of(folder, labels(form, name, STORED[orientation] if stored else UPRIGHT), images=())
    return folder


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("form", ["coco", "voc", "yolo", "label-studio", "screenspot-pro", "osworld-g"])
def test_labels_made_in_a_viewer_give_upright_frames(tmp_path, form, suffix):
    frames, notes = imported(form, all_eight(tmp_path / "set", form, suffix), tmp_path / "out")
    assert boxes_and_patches(tmp_path / "out") == ([patch(UPRIGHT)] * 8,) * 2
    assert [each.get("duplicate_of") for each in frames] == [None, *["1"] * 7]
    assert suffix == "tif" or "turned upright by their EXIF rotation: 7" in notes[0]


@pytest.mark.parametrize("form", ["coco", "voc", "label-studio", "screenspot-pro", "osworld-g"])
def test_sizes_show_that_a_whole_set_was_labelled_as_stored(tmp_path, form):
    _, notes = imported(form, all_eight(tmp_path / "set", form, stored=True), tmp_path / "out")
    assert boxes_and_patches(tmp_path / "out") == (list(map(patch, STORED.values())),) * 2
    assert "EXIF rotation was ignored" in notes[0]


@pytest.mark.parametrize("form", ["coco", "voc", "yolo", "label-studio"])
def test_flips_and_half_turns_follow_the_formats_tools(tmp_path, form):
    imported(form, all_eight(tmp_path / "set", form, orientations=(2, 3, 4)), tmp_path / "out")
    assert boxes_and_patches(tmp_path / "out") == ([patch(UPRIGHT)] * 3,) * 2


@pytest.mark.parametrize("rule", ["apply", "ignore"])
@pytest.mark.parametrize("form", ["csv", "screenspot", "mmbench-gui"])
def test_where_nothing_tells_which_way_up_the_user_must(tmp_path, form, rule):
    source = all_eight(tmp_path / "set", form, stored=rule == "ignore")
    with pytest.raises(api.ScreengaugeError, match=r"2.jpg has EXIF rotation .* --exif apply"):
        imported(form, source, tmp_path / "out")
    assert (
        screengauge("corpus", "import", form, source, "--out", tmp_path / "out", "--exif", rule).returncode
        == 0
    )
    boxes, patches = boxes_and_patches(tmp_path / "out")
    assert boxes == patches


def test_a_set_that_was_labelled_both_ways_is_not_guessed_at(tmp_path):
    all_eight(tmp_path / "set", "coco", orientations=(3, 6))
    all_eight(tmp_path / "set", "coco", stored=True, orientations=(8,))
    with pytest.raises(api.ScreengaugeError, match=r"^image \S*3.jpg has EXIF rotation.*\nNothing"):
        imported("coco", tmp_path / "set", tmp_path / "out")


def test_label_studios_coco_gives_the_stored_size_with_upright_boxes(tmp_path):
    photograph(tmp_path / "set" / "a.jpg", 6)
    document = coco("a.jpg", [24, 16, 40, 32], (100, 200), info={"contributor": "Label Studio"})
    imported("coco", source_of(tmp_path / "set", {"a.json": document}, images=()), tmp_path / "out")
    assert boxes_and_patches(tmp_path / "out") == ([patch(UPRIGHT)],) * 2


def test_exif_is_found_after_a_pngs_pixels_and_damaged_exif_is_passed_over(tmp_path):
    data = photograph(tmp_path / "a.png", 6).read_bytes()
    start, end = data.index(b"eXIf") - 4, data.index(b"IDAT") - 4
    (tmp_path / "a.png").write_bytes(data[:start] + data[end:-12] + data[start:end] + data[-12:])
    assert np.array_equal(StoredFrame(tmp_path / "a.png").upright_pixels(), UPRIGHT)
    for suffix in ("png", "jpg", "webp"):
        Image.fromarray(UPRIGHT).save(file := tmp_path / f"b.{suffix}", exif=b"Exif\0\0not a directory")
        assert StoredFrame(file).orientation == 1


def test_a_corpus_whose_size_is_the_viewers_is_told_of_exif(tmp_path):
    photograph(tmp_path / "a.jpg", 6)
    write_labels(tmp_path, [frame(tmp_path, "a", "x", image="a.jpg", size=[200, 100])])
    with pytest.raises(api.ScreengaugeError, match="ignores EXIF rotation"):
        load_corpus(tmp_path)


def turned_sources(degrees):
    """A 60 by 20 rectangle, turned about the middle of a 200 by 100 image, as each tool writes it."""
    outline = shapely.affinity.rotate(shapely.box(70, 40, 130, 60, ccw=False), degrees)
    (x, y), attributes = outline.exterior.coords[0], {"attributes": {"rotation": degrees}}
    region = {"x": x / 2, "y": y, "width": 30, "height": 20, "rotation": degrees}
    attribute = (
        f"<attributes><attribute><name>rotation</name><value>{degrees}</value></attribute></attributes>"
    )
    sides = f"<cx>100</cx><cy>50</cy><w>60</w><h>20</h><angle>{math.radians(degrees)}</angle>"
    corners = " ".join(f"{x / 200} {y / 100}" for x, y in outline.exterior.coords[:4])
    return outline, [
        ("coco", {"a.json": coco(NAME, [70, 40, 60, 20], annotation=attributes)}),
        ("coco", {"a.json": coco(NAME, [70, 40, 60, 20], annotation={"rotation": str(degrees)})}),
        ("voc", {"a.xml": voc(NAME, bndbox(70, 40, 130, 60) + attribute)}),
        ("voc", {"a.xml": voc(NAME, bndbox(70, 40, 130, 60) + f"<rotation>{degrees}</rotation>")}),
        ("voc", {"a.xml": voc(NAME, f"<robndbox>{sides}</robndbox>")}),
        ("yolo", {"classes.txt": "it", "labels/shot é.txt": f"0 {corners}"}),
        ("label-studio", {"a.json": studio(NAME, region)}),
        ("label-studio", {"a.json": studio(NAME, region, original_width=200, original_height=100)}),
        ("label-studio", {"a.json": studio(NAME, region, image_rotation=90)}),
    ]


@pytest.mark.parametrize("degrees", [0, 30, 90, 135, -20, 300])
def test_a_turned_rectangle_gives_the_box_round_it(tmp_path, degrees):
    outline, sources = turned_sources(degrees)
    for number, (form, files) in enumerate(sources):
        (line,), _ = imported(form, source_of(tmp_path / f"{number}", files), tmp_path / f"out{number}")
        assert line["targets"][0]["box"] == pytest.approx(outline.bounds, abs=1e-3), json.dumps(files)


def test_a_turned_ellipse_and_a_turned_mask_keep_their_own_bounds(tmp_path):
    circle = shapely.Point(100, 50).buffer(1, 256)
    bounds = shapely.affinity.rotate(shapely.affinity.scale(circle, 30, 10), 40).bounds
    task = studio(NAME, {"x": 50, "y": 50, "radiusX": 15, "radiusY": 10, "rotation": 40})
    (line,), _ = imported("label-studio", source_of(tmp_path / "s", {"a.json": task}), tmp_path / "1")
    assert line["targets"][0]["box"] == pytest.approx(bounds, abs=1e-2)
    mask = {"attributes": {"rotation": 40}, "segmentation": {"counts": [], "size": [100, 200]}}
    source = source_of(tmp_path / "c", {"a.json": coco(NAME, [70, 40, 60, 20], annotation=mask)})
    assert imported("coco", source, tmp_path / "2")[0][0]["targets"][0]["box"] == [70, 40, 130, 60]


@pytest.mark.parametrize(
    ("form", "files", "cause"),
    [
        ("coco", {"a.json": coco(NAME, [9] * 4, annotation={"angle": 1})}, "annotation 1: .*or radians"),
        ("coco", {"a.json": coco(NAME, [9] * 4, annotation={"rotation": "left"})}, "'left' is not a number"),
        ("coco", {"a.json": coco(NAME, [9] * 4, annotation={"rotation": "inf"})}, "its rotation is inf"),
        ("voc", {"a.xml": voc(NAME, bndbox(1, 1, 9, 9) + "<angle>2</angle>")}, "object 1: .*or radians"),
        ("voc", {"a.xml": '<annotations><image name="a.png"/></annotations>'}, "a.xml: not VOC.*CVAT"),
        ("yolo", {"classes.txt": "a", "labels/shot é.txt": "0 .5 .5 .2 .1 45"}, ":1: its sixth number, 45"),
        (
            "csv",
            {"a.csv": f"image,description,x,y,w,h,Rotation\n{NAME},a,9,9,9,9,30"},
            ":2: its box is turned",
        ),
    ],
)
def test_a_turn_that_cannot_be_read_is_refused(tmp_path, form, files, cause):
    with pytest.raises(api.ScreengaugeError, match=cause):
        imported(form, source_of(tmp_path / "set", files), tmp_path / "out")


def test_a_sixth_number_that_could_be_a_confidence_is_mentioned(tmp_path):
    source = source_of(tmp_path / "set", {"classes.txt": "a", "labels/shot é.txt": "0 .5 .5 .2 .1 .9"})
    (line,), notes = imported("yolo", source, tmp_path / "out")
    assert (line["targets"][0]["box"], "taken for a confidence" in notes[0]) == ([80, 45, 120, 55], True)
