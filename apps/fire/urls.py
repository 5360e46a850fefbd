from django.urls import path

from apps.fire.views import image_sets, runs, versions

app_name = "fire"
urlpatterns = [
    path("", image_sets.index, name="index"),
    path("sets/<int:pk>/", image_sets.image_set, name="image-set"),
    path("sets/<int:pk>/train/", image_sets.train, name="train"),
    path("sets/<int:pk>/classify/", image_sets.classify, name="classify"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/alpha/", runs.at_alpha, name="alpha"),
    path("decisions/<int:pk>/", runs.decision, name="decision"),
    path("decisions/<int:pk>/explain/", runs.explain, name="explain"),
    path("sights/<int:pk>.jpg", runs.sight, name="sight"),
    path("models/<int:pk>/", versions.version, name="version"),
    path("models/<int:pk>/ablate/", versions.ablate, name="ablate"),
    path("models/<int:pk>/retrain/", versions.retrain, name="retrain"),
]
