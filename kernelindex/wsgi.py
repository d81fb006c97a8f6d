import os

from django.core.wsgi import get_wsgi_application

from kernelindex.server.logs import log_to_stdout

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kernelindex.settings")
application = get_wsgi_application()
log_to_stdout()
