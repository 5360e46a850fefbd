"""What an `infer` worker does in its own process, where its models stay loaded."""

from flameweb.celery import app


@app.task(name="historian.answer")  # type: ignore[untyped-decorator]
def answer(question: str) -> None:
    from apps.historian.answering import answer_question  # only this worker loads torch

    answer_question(question)
