from django.urls import path

from apps.burner.views import campaigns, review, runs, spans, studies, versions

app_name = "burner"
urlpatterns = [
    *versions.PAGES.urls,
    path("", campaigns.index, name="index"),
    path("campaigns/<int:pk>/", campaigns.campaign, name="campaign"),
    path("campaigns/<int:pk>/train/", campaigns.train, name="train"),
    path("campaigns/<int:pk>/classify/", campaigns.classify, name="classify"),
    path("campaigns/<int:pk>/study/", campaigns.start_study, name="start-study"),
    path("campaigns/<int:pk>/view/", campaigns.save_view, name="save-view"),
    path("campaigns/<int:pk>/suggest-region/", campaigns.suggest_region, name="suggest-region"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/timeline.json", runs.timeline_data, name="timeline"),
    path("runs/<int:pk>/step.json", spans.next_span, name="step"),
    path("runs/<int:pk>/spans/", spans.confusion_cell_spans, name="cell"),
    path("runs/<int:pk>/report/", runs.report, name="report"),
    path("runs/<int:pk>/lag/", runs.set_lag, name="lag"),
    path("campaigns/<int:pk>/review/", review.review, name="review"),
    path("models/<int:pk>/spans/", spans.training_cell, name="training-cell"),
    path("models/<int:pk>/counted/", versions.counted_csv, name="training-csv"),
    path("studies/<int:pk>/csv/", studies.matrices_csv, name="study-csv"),
    path("models/<int:pk>/names/", versions.name_states, name="names"),
    path("studies/<int:pk>/", studies.study, name="study"),
    path("studies/<int:pk>/sheet.jpg", studies.sheet, name="sheet"),
    path("studies/<int:pk>/spans/<slug:method>/", spans.study_cell, name="study-cell"),
    path("studies/<int:pk>/delete/", studies.delete, name="delete-study"),
    path("studies/<int:pk>/keep/", studies.keep_method, name="keep-method"),
]
