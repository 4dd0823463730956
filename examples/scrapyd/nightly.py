"""Run sources on scrapyd and wait for them. Prints nothing, and exits 0, if all went well.

python nightly.py http://127.0.0.1:6800 cellar sites shops
"""

import re
import sys
import time

import requests

POLL_SECONDS = 2
GIVE_UP_HOURS = 20


def ask(method, url, **values):
    place = "data" if method == "POST" else "params"
    response = requests.request(method, url, timeout=120, **{place: values})
    response.raise_for_status()
    reply = response.json()
    if reply["status"] != "ok":
        raise requests.RequestException(reply["message"])
    return reply


def outcome(server, project, source, job, deadline):
    """done, incomplete or refused, as the job's log says; else crashed or overdue."""
    while ask("GET", f"{server}/status.json", job=job)["currstate"] in ("pending", "running"):
        if time.monotonic() > deadline:
            ask("POST", f"{server}/cancel.json", project=project, job=job)
            return "overdue"
        time.sleep(POLL_SECONDS)
    log = requests.get(f"{server}/logs/{project}/{source}/{job}.log", timeout=120).text
    found = re.search(r"docclass/outcome: (\w+)\s*\Z", log)
    return found[1] if found else "crashed"


def main(server, project, *sources):
    server = server.rstrip("/")
    deadline = time.monotonic() + GIVE_UP_HOURS * 3600
    jobs, failures = {}, []
    for source in sources:
        try:
            jobs[source] = ask("POST", f"{server}/schedule.json", project=project, spider=source)
        except requests.RequestException as error:
            failures.append(f"{source}: not scheduled: {error}")
    for source, reply in jobs.items():
        job = reply["jobid"]
        if (result := outcome(server, project, source, job, deadline)) != "done":
            failures.append(f"{source}: {result}. See /logs/{project}/{source}/{job}.log")
    return "\n".join(failures) or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
