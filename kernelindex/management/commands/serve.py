import secrets
from argparse import ArgumentParser
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, call_command

from kernelindex.server import address, static, web
from runs.actions.ingest import STARTER, ingest
from runs.actions.writing import writing
from runs.management.outages import explaining_outages
from runs.models import Run


class Command(BaseCommand):
    help = "Set everything up, then run the web server and the background worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="Default: %(default)s.")
        add("--no-starter", action="store_true", help="Leave an empty index empty.")

    def handle(self, *args: Any, **options: Any) -> None:
        with address.reserve(options["bind"]) as listener:
            with explaining_outages():
                call_command("migrate", interactive=False, verbosity=0)
                if not options["no_starter"]:
                    self.load_starter()
                self.collect_static()
                self.create_curator()
            self.announce(address.host_of(listener), listener.getsockname()[1])
            web.run(listener)

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()

    def load_starter(self) -> None:
        if Run.objects.exists():
            return
        report = ingest([STARTER], actor="(first start)")
        if report.errors:
            raise CommandError("\n".join(map(str, report.errors)))
        self.say(f"Loaded the starter data: {report.new['runs']:,} runs.")

    def collect_static(self) -> None:
        try:
            static.collect_if_changed()
        except OSError as error:
            raise CommandError(f"Cannot write to {settings.STATIC_ROOT}: {error}") from None

    def create_curator(self) -> None:
        curators = User.objects.filter(is_superuser=True)
        if curators.exists():
            return
        password = secrets.token_urlsafe(15)
        with writing():  # Of servers that start together, only one creates the account.
            if curators.exists():
                return
            names = (f"curator{number if number > 1 else ''}" for number in count(1))
            name = next(n for n in names if not User.objects.filter(username=n).exists())
            User.objects.create_superuser(name, password=password)
        self.say(
            f"Curator login, shown only this once:\n  username: {name}\n  password: {password}"
        )

    def announce(self, host: str, port: int) -> None:
        if not settings.HOSTS_ARE_NAMED:
            settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]
            if host == "*":
                self.say("Answering to any host name; KERNELINDEX_ALLOWED_HOSTS narrows that.")
        url = f"http://{'localhost' if host == '*' else host}:{port}"
        self.say(f"KernelIndex is at {url}/ (curators: {url}/admin/). Ctrl-C stops it.")
