"""Starting the server: the database, the workers or the broker, then HTTP."""

import sys
from types import FrameType

from rotome.errors import RotomeError
from worker.logs import configure_logging
from worker.settings import Settings
from worker.signals import Dispatcher


def serve(settings: Settings, host: str, port: int) -> None:
    configure_logging()
    database = settings.open_database(migrate=True)
    dispatcher: Dispatcher
    if settings.broker_url:
        from worker.distributed import Distributed

        dispatcher = Distributed(settings.broker_url, database)
    else:
        from worker.embedded import Embedded

        dispatcher = Embedded(settings, database)

    # Imported only now, while the workers are loading too.
    import uvicorn

    from app.access import is_loopback
    from app.main import create_app
    from app.service import Service

    settings.require_keys |= not is_loopback(host)
    service = Service(settings, database, dispatcher)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            service.closing = True
            super().handle_exit(sig, frame)

    config = uvicorn.Config(
        create_app(service), host, port, log_config=None, ws="none", timeout_graceful_shutdown=10
    )
    try:
        listener = config.bind_socket()
    except SystemExit:
        raise RotomeError(f"Cannot listen on {host}:{port}. Choose another --port.") from None
    name = f"[{host}]" if ":" in host else host
    print(f"Rotome is at http://{name}:{listener.getsockname()[1]}/docs", file=sys.stderr)
    if settings.require_keys:
        print("Requests need an API key: `rotome keys create NAME` makes one.", file=sys.stderr)
    Server(config).run([listener])
