"""The judge's HTTP requests."""

import json
import math
from contextlib import suppress
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3

from pytest_procedural._base.json_data import Json


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """urllib3 gives up on a header that is no date or whole number, such as `1.5`."""
        with suppress(ValueError, OverflowError):
            retry_after = str(math.ceil(float(retry_after)))
        with suppress(urllib3.exceptions.InvalidHeader):
            return super().parse_retry_after(retry_after)
        return 0  # The usual backoff applies.


_RETRY = _Retry(
    total=3,
    allowed_methods=["POST"],
    status_forcelist=[408, 429, *range(500, 600)],
    backoff_factor=0.5,
    retry_after_max=120,
    raise_on_status=False,
)
_TIMEOUT = 60


def post_json(url: str, body: Json, key: str) -> tuple[int, str]:
    """The last attempt's status and body, or 0 and the cause if there was no answer."""
    headers = {"Content-Type": "application/json", "User-Agent": "pytest-procedural"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    try:
        with _pool(url) as pool:
            response = pool.request(
                "POST",
                url,
                body=json.dumps(body),
                headers=headers,
                retries=_RETRY,
                timeout=_TIMEOUT,
                redirect=False,  # A redirect would take the key and the trace to another host.
            )
            return response.status, response.data.decode("utf-8", "replace")
    except urllib3.exceptions.HTTPError as error:
        return 0, str(getattr(error, "reason", error))
    except ValueError:  # The error's text would quote the header.
        return 0, "the key or the URL has a character that HTTP does not allow"


def _pool(url: str) -> urllib3.PoolManager:
    """A pool that goes through the proxy which the environment names for this URL, if any."""
    target = urllib3.util.parse_url(url)
    proxy = getproxies().get(target.scheme or "")
    if not proxy or proxy_bypass(target.netloc or ""):
        return urllib3.PoolManager()
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers)
