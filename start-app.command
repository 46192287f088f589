#!/bin/sh
# Double-click this on a Mac to open the app. If macOS refuses, open System Settings, go to
# Privacy & Security, and click "Open Anyway".
exec python3 "$(dirname "$0")/run.py" app
