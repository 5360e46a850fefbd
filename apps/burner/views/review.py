from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.access import SignedInRequest
from apps.burner.current_scores import update_scores
from apps.burner.models import ReviewSpan, Run
from apps.burner.review import queue
from apps.burner.review.answers import ANSWERS
from apps.burner.second_rows import time_of
from apps.burner.timeline.axis import Axis
from apps.burner.views.campaigns import CAMPAIGNS, usual_version
from apps.core.errors import cleaned

PER_PAGE = 50


class PageForm(forms.Form):
    skipped = forms.IntegerField(required=False, min_value=0, max_value=10**6)


def review(request: SignedInRequest, pk: int) -> HttpResponse:
    dataset = get_object_or_404(CAMPAIGNS, pk=pk)
    runs = update_scores(Run.objects.listed().filter(dataset=dataset, pk__in=queue.queue_runs()))
    queue.mark_answered(ReviewSpan.objects.filter(run=None, recording__dataset=dataset))
    waiting = queue.waiting_in(dataset).select_related("recording")
    positions = Axis(list(runs[0].recordings)).positions if runs else {}
    skipped, count = cleaned(PageForm(request.GET))["skipped"] or 0, waiting.count()
    context = {
        "dataset": dataset,
        "run": runs[0] if runs else None,
        "waiting": count,
        "skipped": skipped,
        "more": count > skipped + PER_PAGE,
        "most": queue.MAX_FROM_A_RUN,
        "clips": [
            (
                span,
                positions.get(span.recording_id, 0) + span.start_s,
                time_of(span.recording, span.start_s),
            )
            for span in waiting[skipped : skipped + PER_PAGE]
        ],
        "answers": ANSWERS,
        "version": runs[0].version if runs else usual_version(dataset),
    }
    return render(request, "burner/review.html", context)
