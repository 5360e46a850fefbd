from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import DefaultRouter

from apps.burner import api as burner
from apps.burner.region.api import RegionSuggestionViewSet
from apps.burner.review.api import ReviewSpanViewSet
from apps.datasets import api as datasets
from apps.datasets import table_api
from apps.datasets.uploads import tus
from apps.fire import api as fire
from apps.fire.single_image.api import DecisionView
from apps.fire.views.review import ClaimView
from apps.historian import api as historian
from apps.historian.setup_api import SetupViewSet
from apps.jobs import api as jobs
from apps.monitoring import api as monitoring
from apps.registry import api as registry

router = DefaultRouter()
router.include_format_suffixes = False
router.register("burners", monitoring.BurnerViewSet)
router.register("datasets", datasets.DatasetViewSet)
router.register("logs", table_api.LogViewSet)
router.register("tables", table_api.TableViewSet)
router.register("pictures", datasets.PictureViewSet)
router.register("answers", datasets.AnswerViewSet, basename="answer")
router.register("span-labels", datasets.SpanLabelViewSet)
router.register("jobs", jobs.JobViewSet)
router.register("model-versions", registry.ModelVersionViewSet)
router.register("aliases", registry.AliasViewSet)
router.register("burner/trainings", burner.TrainingViewSet, basename="burner-training")
router.register("burner/retrainings", burner.RetrainingViewSet, basename="burner-retraining")
router.register("burner/runs", burner.RunViewSet, basename="burner-run")
router.register("burner/review-spans", ReviewSpanViewSet)
router.register("burner/region-suggestions", RegionSuggestionViewSet)
router.register("fire/trainings", fire.TrainingViewSet, basename="fire-training")
router.register("fire/retrainings", fire.RetrainingViewSet, basename="fire-retraining")
router.register("fire/runs", fire.RunViewSet, basename="fire-run")
router.register("cameras", monitoring.CameraViewSet)
router.register("alarms", monitoring.AlarmViewSet)
router.register("tags", historian.TagViewSet, basename="tag")
router.register("historians", SetupViewSet, basename="historians")

api = [
    *router.urls,
    path("datasets/<int:dataset>/uploads/", tus.UploadsView.as_view(), name="uploads"),
    path("uploads/<uuid:pk>/", tus.UploadView.as_view(), name="upload"),
    path("fire/sets/<int:pk>/claim/", ClaimView.as_view(), name="claim"),
    path("fire/decide/", DecisionView.as_view(), name="decide"),
    path("coal-rates/", historian.CoalRatesView.as_view(), name="coal-rates"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
]

urlpatterns = [
    path("", include("apps.dashboard.urls")),
    path("", include("apps.operations.urls")),
    path("account/", include("apps.accounts.urls")),
    path("plant/", include("apps.plant.urls")),
    path("jobs/", include("apps.jobs.urls")),
    path("data/", include("apps.datasets.urls")),
    path("models/", include("apps.registry.urls")),
    path("burner/", include("apps.burner.urls")),
    path("fire/", include("apps.fire.urls")),
    path("live/", include("apps.monitoring.urls")),
    path("tags/", include("apps.historian.urls")),
    path("api/v1/", include((api, "api"))),
]
