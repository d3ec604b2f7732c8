"""Turns text into vectors, so that pages can be found by their meaning."""

import os

# Both libraries read these when they are first imported, which only this package does.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
