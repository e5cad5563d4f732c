"""Converts SSDLite into one file, from a photo of any size in uint8 to boxes, and compares it with PyTorch."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from ai_edge_litert.interpreter import Interpreter
from torch.export import Dim
from torchvision import ops
from torchvision.models import detection

import lowering

SIDE = 320


class Detector(torch.nn.Module):
    """torchvision's network, with a tail of our own: its loop over the classes cannot be exported."""

    def __init__(self) -> None:
        super().__init__()
        self.ssd = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=5)
        for module in self.ssd.modules():  # random weights need statistics that fit them
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1
        images = torch.rand(4, 3, SIDE, SIDE) * 2 - 1
        maps = list(self.ssd.backbone(images).values())
        self.ssd.head(maps)
        self.anchors = self.ssd.anchor_generator(detection.image_list.ImageList(images, [(SIDE, SIDE)]), maps)[0]

    def forward(self, photo: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        pixels = F.interpolate(photo.permute(2, 0, 1)[None].float(), (SIDE, SIDE), mode="bilinear") / 127.5 - 1
        heads = self.ssd.head(list(self.ssd.backbone(pixels).values()))
        boxes = self.ssd.box_coder.decode_single(heads["bbox_regression"][0], self.anchors).clamp(0, SIDE)
        scores, labels = heads["cls_logits"][0].softmax(1)[:, 1:].max(1)
        confident = scores > 0.3
        boxes, scores, labels = boxes[confident], scores[confident], labels[confident]
        best = ops.nms(boxes + labels[:, None] * (SIDE + 1), scores, 0.5)[:10]
        stretch = torch.stack([torch.scalar_tensor(photo.shape[axis]) for axis in (1, 0, 1, 0)]) / SIDE
        return boxes[best] * stretch, scores[best], labels[best]


def main() -> int:
    torch.manual_seed(0)
    detector = Detector().eval()
    photos = [torch.randint(256, (*size, 3), dtype=torch.uint8) for size in ((300, 400), (333, 290))]
    program = torch.export.export(detector, (photos[0],), dynamic_shapes=[{0: Dim.DYNAMIC, 1: Dim.DYNAMIC}])

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "detector.tflite")
        names = [output.name for output in lowering.convert(program, path).entries[0].outputs]
        detect = Interpreter(str(path)).get_signature_runner()
        for photo in photos:
            got = detect(photo=photo.numpy())
            for name, wanted in zip(names, detector(photo), strict=True):
                np.testing.assert_allclose(got[name], wanted.detach().numpy(), rtol=1e-3, atol=1e-2)
            print(f"a photo of {tuple(photo.shape)}: the {len(got[names[0]])} best boxes are PyTorch's")
    return 0


if __name__ == "__main__":
    sys.exit(main())
