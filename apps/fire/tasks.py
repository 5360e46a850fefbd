"""What an `infer` worker does in its own process, where its models stay loaded."""

from flameweb.celery import app


@app.task(name="fire.decide")  # type: ignore[untyped-decorator]
def decide(request: str) -> None:
    from apps.fire.single_image.worker import process_request  # only this worker loads torch

    process_request(request)
