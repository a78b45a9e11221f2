"""From asking for each app to its first picture, which is a recording. The figure is the
slowest app's. It has no peer.
"""

import statistics
import time

from apps.catalogue import APPS
from tests import hosts

NAMES = ["slowest_opening"]
ROUNDS = 3  # their median leaves out the first, in which files are not yet cached


def seconds(browser, address):
    with hosts.offline_page(browser) as page:
        start = time.perf_counter()
        page.goto(address, wait_until="commit")
        page.wait_for_function("document.querySelector('[data-lab-state=ready]')")
        taken = time.perf_counter() - start
        page.wait_for_load_state()
    time.sleep(1)
    return taken


def measure(toy=False):
    apps = list(APPS)[:1] if toy else APPS
    with hosts.apps_server() as home, hosts.chromium() as browser:
        rounds = [
            {app: seconds(browser, hosts.app_address(home, app)) for app in apps}
            for _ in range(1 if toy else ROUNDS)
        ]
    each = {app: statistics.median(times[app] for times in rounds) for app in apps}
    return {"slowest_opening": {"ours": max(each.values()), "unit": "s", "each": each}}
