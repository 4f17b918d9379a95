"""Object detection in colour and depth. docs/python.md is the manual.

>>> detector = dusknet.Detector(depth_scale=1000, camera=(615, 615, 320, 240))
>>> for person in detector.detect(colour, depth):
...     print(person.score, person.box, person.position)
"""

from ._detections import Detection, Detections
from ._detector import Detector
from ._images import Frame, read_image
from ._jobs import Progress, evaluate, train
from ._library import HOME, Error, version
from ._rig import Rig

__version__ = version()
PEOPLE_CFG = HOME / "cfg" / "people.cfg"
PEOPLE_WEIGHTS = HOME / "weights" / "people.weights"

__all__ = [
    "PEOPLE_CFG",
    "PEOPLE_WEIGHTS",
    "Detection",
    "Detections",
    "Detector",
    "Error",
    "Frame",
    "Progress",
    "Rig",
    "evaluate",
    "read_image",
    "train",
]
