"""Every route, with the lowest role that may read it and the lowest that may change through it."""

OPEN = {"accounts:login", "operations:health", "dashboard:setup"}
TABLE = {
    ("administrator", "administrator"): {
        "accounts": "revoke-token tokens user users",
        "operations": "retention",
    },
    ("engineer", "engineer"): {
        "accounts": "audit",
        "monitoring": "edit-camera edit-destination new-camera replace-camera settings zones",
    },
    ("viewer", "administrator"): {
        "datasets": "import-from-server",
        "historian": "renew-certificate",
    },
    ("viewer", "engineer"): {
        "api": "alias-detail alias-list api-root burner-detail burner-list "
        "burner-retire burner-reinstate camera-retire burner-stability-alarm "
        "camera-zones alarm-mask "
        "camera-view camera-view-picture camera-accept-view camera-reset-view "
        "burner-run-csv burner-run-detail burner-run-episodes burner-run-list "
        "burner-run-seconds burner-training-list camera-detail camera-list "
        "coal-rates coallog-detail coallog-read dataset-detail dataset-files "
        "dataset-coco dataset-yolo dataset-images dataset-labels dataset-list dataset-skipped "
        "dataset-start-import docs fire-run-csv fire-run-decisions "
        "fire-run-detail fire-run-events fire-run-import-and-classify "
        "fire-run-list fire-training-list "
        "historians-certificate historians-certificate-der historians-grafana-dashboard "
        "historians-pi-digital-sets historians-pi-points historians-ufl-ini "
        "job-cancel job-detail job-list job-retry modelversion-detail "
        "modelversion-export modelversion-lessons modelversion-list "
        "modelversion-start-import schema tag-changes tag-current "
        "tag-interpolated tag-list tag-recorded tag-summary upload uploads "
        "burner-retraining-detail burner-retraining-list "
        "fire-retraining-detail fire-retraining-list burner-run-lag dataset-rules "
        "tablefile-detail tablefile-list tablefile-read tablefile-reset dataset-name-pattern "
        "regionsuggestion-accept regionsuggestion-detail regionsuggestion-list "
        "alias-roll-back dataset-confirm-burner modelversion-promote tag-reprocess",
        "burner": "campaign cell classify compare delete-run delete-study index "
        "keep-method names report retrain run save-view sheet start-study step "
        "study study-cell timeline train version compare-csv review "
        "study-csv training-cell training-csv new-labels suggest-region",
        "dashboard": "demo home review",
        "operations": "metrics status",
        "datasets": "abandon-unimported abandon-upload clip correct-recording delete frame "
        "confirm-burner import log-aside picture read-log recording-aside rules thumbnail "
        "table reset-table name-pattern",
        "fire": "ablate alpha classify compare decision delete-run grid grid-labels "
        "image-set index compare-csv report retrain review run heat-map train version "
        "ablation-csv new-labels run-review picture picture-labels",
        "historian": "historians reprocess",
        "jobs": "cancel job jobs retry",
        "monitoring": "alarm alarms camera delay delete-camera delete-destination "
        "live-picture still switch check-connection connection-check-picture "
        "send-test-message wall view view-picture accept-view reset-view "
        "mask wall-data banner trust retire-camera retire-burner reinstate-burner",
        "plant": "burner new-burner plant",
        "registry": "alias delete delete-alias import promote roll-back versions",
    },
    ("viewer", "reviewer"): {
        "api": "alarm-acknowledge alarm-clear alarm-detail alarm-judge alarm-list "
        "alarm-still alarm-unshelve burner-take-out-of-service burner-put-in-service "
        "alarm-shelve answer-detail answer-list claim picture-detail "
        "picture-boxes picture-label picture-list spanlabel-detail spanlabel-list "
        "reviewspan-answer reviewspan-list",
        "burner": "lag",
        "datasets": "label label-folder",
        "fire": "explain",
        "monitoring": "acknowledge clear judge service shelve unshelve",
    },
    ("viewer", "viewer"): {
        "accounts": "logout password",
        "api": "decide",
    },
}
NEEDED = {
    f"{app}:{name}": roles
    for roles, apps in TABLE.items()
    for app, names in apps.items()
    for name in names.split()
}
