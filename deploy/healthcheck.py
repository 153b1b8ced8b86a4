"""The image's health check. Unlike urllib, http.client does not send it through a configured proxy."""

import os
import sys
from http.client import HTTPConnection

connection = HTTPConnection("127.0.0.1", int(os.environ.get("BRIDGE_HTTP_PORT") or 8080), timeout=3)
try:
    connection.request("GET", "/healthz")
    sys.exit(connection.getresponse().status != 200)
except OSError as error:
    sys.exit(f"the bridge does not answer: {error}")
