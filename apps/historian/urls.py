from django.urls import path

from apps.historian import views

app_name = "historian"
urlpatterns = [
    path("burners/<int:pk>/reprocess/", views.reprocess, name="reprocess"),
    path("historians/", views.historians, name="historians"),
    path("historians/certificate/renew/", views.renew_certificate, name="renew-certificate"),
]
