"""The baselines: simple, untuned code for each task. Each function returns items per second."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn
from torch.nn import functional
from torchvision import transforms
from torchvision.models import resnet34

from apps.operations.benchmark.inputs import BATCH, FRAME_RATE, Inputs, timing
from ml.fire.data.preprocessing import Preprocessing
from ml.fire.networks.dual_arch import DualArchClassNet
from ml.fire.networks.fast_gradients import DepthwiseAsymmetricConv, PReLU
from ml.machine import cores
from ml.readers.video import BULK_DECODING_THREADS

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
RESIZE = transforms.Resize((Preprocessing.side,) * 2)
NORMALISE = transforms.Compose(
    [transforms.ToTensor(), transforms.Normalize(Preprocessing.mean, Preprocessing.deviation)]
)
JITTER = [transforms.RandomHorizontalFlip(), transforms.ColorJitter(0.25, 0.25, 0.25, 0.02)]
INFERENCE_TRANSFORM = transforms.Compose([RESIZE, NORMALISE])
TRAINING_TRANSFORM = transforms.Compose([RESIZE, *JITTER, NORMALISE])

Network = Callable[[torch.Tensor], torch.Tensor]


def decoding(inputs: Inputs) -> float:
    """Decode the video and do nothing else, on as many threads as FlameWeb uses."""
    with timing(inputs.workload.video_s) as stopwatch:
        _decode(inputs.video, threads=BULK_DECODING_THREADS)
    return stopwatch.rate


def cameras_decoded(inputs: Inputs) -> float:
    """Each core decodes a stream of its own, and does nothing else."""
    with (
        timing(cores() * inputs.workload.video_s) as stopwatch,
        ThreadPoolExecutor(cores()) as threads,
    ):
        list(threads.map(lambda _: _decode(inputs.video, threads=1), range(cores())))
    return stopwatch.rate


def mean_frames(inputs: Inputs) -> float:
    with timing(inputs.workload.video_s) as stopwatch:
        list(_means(inputs.video))
    return stopwatch.rate


@torch.inference_mode()
def states(inputs: Inputs) -> float:
    """Video to latent vectors. Leaving out the state model favours the baseline."""
    encoder = _encoder().to(DEVICE).eval()
    with timing(inputs.workload.video_s) as stopwatch:
        frames = torch.from_numpy(np.stack(list(_means(inputs.video)))).permute(0, 3, 1, 2)
        for batch in torch.split(frames.float().contiguous(), BATCH):
            encoder(batch.to(DEVICE) / 255).cpu()
    return stopwatch.rate


def first_stage(inputs: Inputs) -> float:
    return _inference_rate(inputs, resnet34(num_classes=2).to(DEVICE).eval())


def cascade(inputs: Inputs) -> float:
    """Run both networks on every image."""
    first, second = _trunk().eval(), _dual_arch().eval()
    return _inference_rate(inputs, lambda images: second(images, first(images)))


def autoencoder_epoch(inputs: Inputs) -> float:
    decoder: list[nn.Module] = [nn.Linear(1024, 4096), nn.ReLU(), nn.Unflatten(1, (16, 16, 16))]
    for into, out in ((16, 16), (16, 32), (32, 64)):
        decoder += [nn.Conv2d(into, out, 3, padding=1), nn.ReLU(), nn.Upsample(scale_factor=2)]
    network = nn.Sequential(_encoder(), *decoder, nn.Conv2d(64, 3, 3, padding=1)).to(DEVICE)
    return _training_rate(
        network,
        lambda frames: functional.binary_cross_entropy_with_logits(network(frames), frames),
        inputs.frames,
        transforms.ToTensor(),
    )


def resnet_epoch(inputs: Inputs) -> float:
    """With the same layers frozen as in the standard preset."""
    network = resnet34(num_classes=2).to(DEVICE).eval().requires_grad_(False)
    trainable = nn.ModuleList([network.layer4, network.fc]).train().requires_grad_()
    return _training_rate(
        trainable, lambda x: _loss(network(x)[:, 1]), inputs.epoch, TRAINING_TRANSFORM
    )


def dual_arch_epoch(inputs: Inputs) -> float:
    first, second = _trunk().eval().requires_grad_(False), _dual_arch()
    return _training_rate(
        second, lambda x: _loss(second(x, first(x))), inputs.epoch, TRAINING_TRANSFORM
    )


def _decode(video: Path, threads: int) -> None:
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        stream.thread_type, stream.thread_count = "AUTO", threads
        for _ in container.decode(stream):
            pass


def _means(video: Path) -> Iterator[NDArray[Any]]:
    capture, second = cv2.VideoCapture(str(video)), []
    while (read := capture.read())[0]:
        second.append(read[1])
        if len(second) == FRAME_RATE:
            yield cv2.resize(np.mean(second, axis=0), (128, 128), interpolation=cv2.INTER_AREA)
            second = []


def _encoder() -> nn.Module:
    layers: list[nn.Module] = []
    for into, out in ((3, 64), (64, 32), (32, 16)):
        layers += [nn.Conv2d(into, out, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    dense = [nn.Flatten(), nn.Linear(4096, 4096), nn.ReLU(), nn.Linear(4096, 1024), nn.ReLU()]
    return nn.Sequential(*layers, *dense)


def _trunk() -> nn.Module:
    return nn.Sequential(*list(resnet34().children())[:-2]).to(DEVICE)


def _dual_arch() -> nn.Module:
    """DualArchClassNet, with PyTorch's own layers in place of the tuned ones."""
    network = DualArchClassNet().to(DEVICE)
    for layer in network.modules():
        if isinstance(layer, PReLU | DepthwiseAsymmetricConv):
            layer.__class__ = type(layer).__bases__[0]
    return network


def _batches(paths: Sequence[Path], transform: transforms.Compose) -> Iterator[torch.Tensor]:
    for start in range(0, len(paths), BATCH):
        images = [Image.open(path).convert("RGB") for path in paths[start : start + BATCH]]
        yield torch.stack(list(map(transform, images))).to(DEVICE)


@torch.inference_mode()
def _inference_rate(inputs: Inputs, network: Network) -> float:
    network(next(_batches(inputs.images, INFERENCE_TRANSFORM))).cpu()
    with timing(len(inputs.images)) as stopwatch:
        for batch in _batches(inputs.images, INFERENCE_TRANSFORM):
            network(batch).sigmoid().cpu()
    return stopwatch.rate


def _loss(log_odds: torch.Tensor) -> torch.Tensor:
    labels = torch.arange(len(log_odds), device=DEVICE) % 2
    return functional.binary_cross_entropy_with_logits(log_odds, labels.float())


def _training_rate(
    trainable: nn.Module, loss_of: Network, paths: Sequence[Path], transform: transforms.Compose
) -> float:
    """Images per second in the second epoch. The first is a warm-up."""
    optimiser = torch.optim.Adam(trainable.parameters(), lr=2e-4)
    for _ in range(2):
        with timing(len(paths)) as stopwatch:
            for batch in _batches(paths, transform):
                optimiser.zero_grad()
                loss = loss_of(batch)
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
                loss.item()
    return stopwatch.rate
