from django.urls import path

from apps.monitoring.views import alarms, burners, cameras, reference_views, settings, zones

app_name = "monitoring"
urlpatterns = [
    path("", cameras.wall_page, name="wall"),
    path("wall.json", cameras.wall_data, name="wall-data"),
    path("cameras/new/", cameras.edit, name="new-camera"),
    path("cameras/<int:pk>/", cameras.camera, name="camera"),
    path("cameras/<int:pk>/edit/", cameras.edit, name="edit-camera"),
    path("cameras/<int:pk>/switch/", cameras.toggle_camera, name="switch"),
    path("cameras/<int:pk>/test/", cameras.check_connection, name="check-connection"),
    path("cameras/<int:pk>/trust/", cameras.trust, name="trust"),
    path("cameras/<int:pk>/replace/", cameras.replace, name="replace-camera"),
    path("cameras/<int:pk>/retire/", cameras.retire, name="retire-camera"),
    path("cameras/<int:pk>/delete/", cameras.delete, name="delete-camera"),
    path("cameras/<int:pk>/live.jpg", cameras.live_picture, name="live-picture"),
    path(
        "cameras/<int:pk>/test.jpg",
        cameras.connection_check_picture,
        name="connection-check-picture",
    ),
    path("cameras/<int:pk>/zones/", zones.edit, name="zones"),
    path("cameras/<int:pk>/view/", reference_views.compare, name="view"),
    path("cameras/<int:pk>/view/<slug:which>.jpg", reference_views.picture, name="view-picture"),
    path("cameras/<int:pk>/view/accept/", reference_views.accept, name="accept-view"),
    path("cameras/<int:pk>/view/reset/", reference_views.reset, name="reset-view"),
    path("burners/<int:pk>/service/", burners.set_service_status, name="service"),
    path("burners/<int:pk>/retire/", burners.retire, name="retire-burner"),
    path("burners/<int:pk>/reinstate/", burners.reinstate, name="reinstate-burner"),
    path("alarms/", alarms.history, name="alarms"),
    path("alarms/banner/", alarms.banner, name="banner"),
    path("alarms/<int:pk>/", alarms.alarm, name="alarm"),
    path("alarms/<int:pk>/still.jpg", alarms.alarm_image, name="still"),
    path("alarms/<int:pk>/acknowledge/", alarms.acknowledge, name="acknowledge"),
    path("alarms/<int:pk>/clear/", alarms.clear, name="clear"),
    path("alarms/<int:pk>/shelve/", alarms.shelve, name="shelve"),
    path("alarms/<int:pk>/judge/", alarms.record_verdict, name="judge"),
    path("alarms/<int:pk>/mask/", zones.mask_place, name="mask"),
    path("alarms/shelves/<int:pk>/end/", alarms.unshelve, name="unshelve"),
    path("alarms/settings/", settings.settings, name="settings"),
    path("alarms/delay/", settings.delay, name="delay"),
    path("alarms/destinations/<int:pk>/", settings.settings, name="edit-destination"),
    path(
        "alarms/destinations/<int:pk>/test/", settings.send_test_message, name="send-test-message"
    ),
    path(
        "alarms/destinations/<int:pk>/delete/",
        settings.delete_destination,
        name="delete-destination",
    ),
]
