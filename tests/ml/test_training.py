import pytest
import torch
from torch import nn

from ml import training
from ml.checkpoint import Checkpoint
from ml.device import Compute
from ml.errors import InputError
from ml.progress import silent
from ml.schedule import Schedule

SCHEDULE = Schedule(epochs=4, batch_size=4, learning_rate=0.01)


def trained(progress=silent, checkpoint=None, scale=1.0):
    compute = Compute.detect()
    torch.manual_seed(0)
    network = compute.place(nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout()))
    images = torch.rand(12, 3, 8, 8).to(compute.device)
    training.train(
        network,
        lambda batch: scale * (network(images[batch]).float() - 1).square().mean(),
        examples=12,
        schedule=SCHEDULE,
        seed=0,
        stage="Testing",
        progress=progress,
        checkpoint=checkpoint,
    )
    return network.state_dict()


def test_a_stopped_training_resumes_and_ends_where_an_unbroken_one_would(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SAVE_EVERY_S", 0)
    reports = []

    def stop_in_the_third_epoch(progress):
        if progress.fraction > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(stop_in_the_third_epoch, Checkpoint(tmp_path))
    resumed = trained(reports.append, Checkpoint(tmp_path))

    assert [report.notice for report in reports] == ["Testing: resumed after epoch 2.", *[""] * 6]
    torch.testing.assert_close(resumed, trained())


def test_a_finished_training_is_not_done_again_unless_its_dependencies_differ(tmp_path):
    first = trained(checkpoint=Checkpoint(tmp_path).keyed_by("these labels"))
    again, other = [], []

    torch.testing.assert_close(
        trained(again.append, Checkpoint(tmp_path).keyed_by("these labels")), first
    )
    trained(other.append, Checkpoint(tmp_path).keyed_by("other labels"))

    assert (len(again), len(other)) == (0, 12)


def test_a_loss_that_is_nan_stops_the_training():
    with pytest.raises(InputError, match="the loss became NaN"):
        trained(scale=float("nan"))


def test_the_rate_warms_up_and_then_falls_as_a_cosine():
    schedule = Schedule(epochs=10, batch_size=1, learning_rate=1.0, warm_up=0.2)

    rates = [schedule.rate_at(step, batches=10, epochs=10) for step in (0, 9, 19, 60, 99)]

    assert rates == pytest.approx([0.05, 0.5, 1, 0.5, 0], abs=1e-3)


def test_milestones_cut_the_rate_tenfold():
    schedule = Schedule(epochs=30, batch_size=1, learning_rate=1.0, warm_up=0, milestones=(10, 20))

    assert [schedule.rate_at(step, 1, 30) for step in (9, 10, 20)] == [1, 0.1, 0.01]


def test_out_of_memory_lowers_the_batch_says_so_and_learns_the_same():
    def weights(room, progress):
        torch.manual_seed(0)
        network, inputs = nn.Linear(3, 1), torch.rand(12, 3)

        def batch_loss(batch):
            if len(batch) > room:
                raise torch.OutOfMemoryError
            return network(inputs[batch]).float().square().mean()

        settings = {"examples": 12, "schedule": SCHEDULE, "seed": 0, "stage": "Testing"}
        training.train(network, batch_loss, **settings, progress=progress)
        return network.state_dict()

    reports = []

    torch.testing.assert_close(weights(3, reports.append), weights(4, silent), atol=1e-2, rtol=0)
    assert [report.notice for report in reports if report.notice] == [
        "Testing: the GPU ran out of memory, so each batch now runs in parts of 2 images."
    ]
