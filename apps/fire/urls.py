from django.urls import path

from apps.fire.views import image_sets, pictures, review, runs, versions

app_name = "fire"
urlpatterns = [
    *versions.PAGES.urls,
    path("", image_sets.index, name="index"),
    path("sets/<int:pk>/", image_sets.image_set, name="image-set"),
    path("sets/<int:pk>/train/", image_sets.train, name="train"),
    path("sets/<int:pk>/classify/", image_sets.classify, name="classify"),
    path("sets/<int:pk>/images/", review.grid, name="grid"),
    path("sets/<int:pk>/images/labels/", review.labels, name="grid-labels"),
    path("sets/<int:pk>/review/", review.review, name="review"),
    path("pictures/<int:pk>/", pictures.picture, {"template": "fire/picture.html"}, "picture"),
    path(
        "pictures/<int:pk>/labels/",
        pictures.picture,
        {"template": "fire/_picture_labels.html"},
        "picture-labels",
    ),
    path("runs/<int:pk>/review/", review.review_of_run, name="run-review"),
    path("runs/<int:pk>/report/", runs.report, name="report"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/alpha/", runs.at_alpha, name="alpha"),
    path("decisions/<int:pk>/", runs.decision, name="decision"),
    path("decisions/<int:pk>/explain/", runs.explain, name="explain"),
    path("heat-maps/<int:pk>.jpg", runs.heat_map, name="heat-map"),
    path("models/<int:pk>/ablate/", versions.ablate, name="ablate"),
    path("ablations/<int:pk>/csv/", versions.ablation_csv, name="ablation-csv"),
]
