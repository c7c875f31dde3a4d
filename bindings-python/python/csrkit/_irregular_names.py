# @generated from the core by `make types`. Change the core instead.

DURATIONS = {"ca_duration", "duration", "max_duration", "older_than", "warn"}
RENAMED_ARGUMENTS = {"certificate": "cert", "seconds": "duration"}
