"""A generated site on loopback: pages of 60 KB with 100 links. Prints its address, then serves.

python benchmarks/crawl_site.py PAGES
"""

import asyncio
import random
import socket
import sys
from itertools import accumulate

from aiohttp import web

PAGE_BYTES = 60_000
LINKS = 100
PHRASE = "food safety recall"
ONE_HIT_IN = 20

_rng = random.Random(1)
WORDS = sorted(
    {"".join(_rng.choices("aaeeiioubcdfglmnprstvãç", k=_rng.randint(2, 10))) for _ in range(60_000)}
)
_rng.shuffle(WORDS)
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_PARAGRAPHS = [
    "<div class='block'><p>{} <b>{}</b> {}.</p></div>".format(
        *(" ".join(_rng.choices(WORDS, cum_weights=_ZIPF, k=k)) for k in (35, 2, 35))
    )
    for _ in range(5000)
]


def page(number, pages):
    """Its first links make a tree that holds every page; the rest lead anywhere."""
    rng = random.Random(number)
    targets = [n for n in range(number * 50 + 1, number * 50 + 51) if n < pages]
    targets += rng.choices(range(pages), k=LINKS - len(targets))
    parts = [f"<!doctype html><html><head><title>Page {number}</title></head><body><ul>"]
    parts += [f"<li><a href='/page/{n}'>{rng.choice(WORDS)}</a></li>" for n in targets]
    parts.append("</ul>")
    if number % ONE_HIT_IN == 0:
        parts.append(f"<p>Notice {number} is a {PHRASE} of today.</p>")
    size = sum(map(len, parts))
    while size < PAGE_BYTES:
        parts.append(rng.choice(_PARAGRAPHS))
        size += len(parts[-1].encode())
    return "".join([*parts, "</body></html>"]).encode()


async def serve(pages):
    async def answer(request):
        number = int(request.match_info["number"])
        tag = {"ETag": f'"{number}"'}
        if request.headers.get("If-None-Match") == tag["ETag"]:
            return web.Response(status=304, headers=tag)
        body = page(number, pages)
        return web.Response(body=body, content_type="text/html", charset="utf-8", headers=tag)

    application = web.Application()
    application.router.add_get("/page/{number}", answer)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/page/0", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
