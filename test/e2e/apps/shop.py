"""An application that takes the start-up steps named by its first argument, and then serves."""

import logging
import os
import socket
import ssl
import sys
import tempfile

log = logging.getLogger("shop")


def price():
    import shop_pricing

    shop_pricing.load()


def sign():
    try:
        import shop_speedups  # noqa: F401
    except ImportError as error:
        log.warning("using the slow signer: %s", error)
    log.info("signing with a key of %d bytes", len(os.environ["SECRET_KEY_BASE"]))


def cache():
    log.info("the cache's port is %d", int(os.environ.get("CACHE_PORT", "6379")))


def connect(host, port):
    # The error does not repeat the address, so only this line has it.
    log.info("connecting to %s:%s", host, port)
    socket.create_connection((host, int(port)), timeout=6).close()


def handshake(host):
    context = ssl.create_default_context(cafile="/var/run/secrets/kubernetes.io/serviceaccount/ca.crt")
    context.wrap_socket(socket.create_connection((host, 443)), server_hostname=host).close()


def spool(folder):
    log.info("spooling to %s", folder)
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(4 << 20))


def record(path):
    with open(path, "w", encoding="utf-8") as file:
        file.write(str(os.getpid()))


logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
globals()[sys.argv[1]](*sys.argv[2:])
server = socket.create_server(("", 8080))
log.info("listening on :8080")
while True:
    server.accept()[0].close()
