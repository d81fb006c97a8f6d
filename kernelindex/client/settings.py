"""Settings for the commands that only talk to a server: no database and no data folder."""

INSTALLED_APPS = ["kernelindex"]
USE_I18N = False
