from django.urls import path

from apps.burner.views import campaigns, runs, studies, versions

app_name = "burner"
urlpatterns = [
    path("", campaigns.index, name="index"),
    path("campaigns/<int:pk>/", campaigns.campaign, name="campaign"),
    path("campaigns/<int:pk>/train/", campaigns.train, name="train"),
    path("campaigns/<int:pk>/classify/", campaigns.classify, name="classify"),
    path("campaigns/<int:pk>/study/", campaigns.start_study, name="start-study"),
    path("campaigns/<int:pk>/view/", campaigns.save_view, name="save-view"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/timeline.json", runs.timeline_data, name="timeline"),
    path("runs/<int:pk>/score/", runs.score, name="score"),
    path("models/<int:pk>/", versions.version, name="version"),
    path("models/<int:pk>/names/", versions.name_states, name="names"),
    path("models/<int:pk>/retrain/", versions.retrain, name="retrain"),
    path("studies/<int:pk>/", studies.study, name="study"),
    path("studies/<int:pk>/sheet.jpg", studies.sheet, name="sheet"),
    path("studies/<int:pk>/keep/", studies.keep_method, name="keep-method"),
]
