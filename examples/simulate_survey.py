"""Write the folder simulated_survey: made-up aerial images, and two made-up detectors' boxes.

Run it as `python examples/simulate_survey.py`. It describes no real sensor.
"""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "simulated_survey"
# Each class's share of the targets, and the side of its boxes in pixels.
CLASSES = {"car": (0.62, 24), "truck": (0.3, 40), "boat": (0.08, 32)}
# How far a hit's logit stands above a false alarm's: by day, and by night.
SIGNALS = {"optical": (3.6, 1.6), "infrared": (2.4, 3.2)}
# Each detector's scores are too high or too low for some classes.
BIASES = {"optical": (0.0, 1.2, -1.2), "infrared": (0.6, -0.8, 0.8)}
IMAGES_PER_FLIGHT = 10
IMAGE_SIDE = 1000


def random_box(rng, category):
    _, side = list(CLASSES.values())[category]
    size = side * rng.uniform(0.8, 1.25, 2)
    return np.r_[rng.uniform(0, IMAGE_SIDE - size), size]


def random_class(rng):
    return int(rng.choice(len(CLASSES), p=[share for share, _ in CLASSES.values()]))


def record(image, category, box, **more):
    bbox = [round(value) for value in box]
    return {"image_id": image, "category_id": category + 1, "bbox": bbox, **more}


def marks_on(rng, image, targets, detector, is_night, clutter):
    """Most targets get a mark, a few of them of the wrong class, and so does some clutter."""
    found = []
    for category, box, difficulty in targets:
        if rng.random() < 0.92:
            said = category if rng.random() < 0.96 else random_class(rng)
            seen = box + rng.normal(size=4) * 0.05 * box[2]
            found.append((said, seen, SIGNALS[detector][is_night] + difficulty))
    for _ in range(rng.poisson(clutter)):
        category = random_class(rng)
        found.append((category, random_box(rng, category), 0.0))
    for category, box, signal in found:
        logit = signal + rng.normal() + BIASES[detector][category] - 2
        yield record(image, category, box, score=round(1 / (1 + np.exp(-logit)), 3))


def survey(rng, flights):
    """Return the truth, and each detector's marks."""
    images = []
    annotations = []
    marks = {detector: [] for detector in SIGNALS}
    for flight in flights:
        is_night = flight % 3 == 0
        ground = rng.gamma(4) / 4
        for frame in range(IMAGES_PER_FLIGHT):
            image = flight * IMAGES_PER_FLIGHT + frame
            light = "night" if is_night else "day"
            images.append({"id": image, "flight": flight, "light": light, "km2": 0.25})
            targets = []
            for _ in range(rng.poisson(1.6)):
                category = random_class(rng)
                targets.append((category, random_box(rng, category), 0.6 * rng.normal()))
            annotations += [record(image, category, box) for category, box, _ in targets]
            # False alarms crowd into the images of busy ground.
            clutter = 2 * ground * rng.gamma(1)
            for detector, found in marks.items():
                found += marks_on(rng, image, targets, detector, int(is_night), clutter)
    truth = {
        "info": {"description": "Simulated. It describes no real sensor."},
        "images": images,
        "annotations": [{"id": number, **each} for number, each in enumerate(annotations, 1)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(CLASSES, 1)],
    }
    return {"truth": truth, **marks}


def main():
    rng = np.random.default_rng(0)
    for folder, flights in ((FOLDER, range(1, 49)), (FOLDER / "later", range(49, 67))):
        folder.mkdir(exist_ok=True)
        for name, content in survey(rng, flights).items():
            text = json.dumps(content, separators=(",", ":")).replace("},{", "},\n{")
            (folder / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
