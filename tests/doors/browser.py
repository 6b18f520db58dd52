"""A real browser on the inspector's pages."""

from playwright.sync_api import expect, sync_playwright

from tests.doors.support import inspected

CHROMIUM_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Playwright makes a fresh profile, and turns off updates and health reports in it.
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
expect.set_options(timeout=30_000)


def opened(name, require):
    """One tab serves many tests, since a new one is slow. Each inspector is its own origin."""
    with sync_playwright() as playwright:
        if name == "firefox":  # the ordinary build, through WebDriver BiDi
            browser = playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=require("firefox-esr", "firefox"),
                firefox_user_prefs=FIREFOX_OFFLINE,
            )
        else:
            chromium = require("chromium", "chromium-browser", "google-chrome")
            browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_OFFLINE)
        page = browser.new_page(locale="en-GB")
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("console", lambda said: "status of 4" in said.text or page.faults.append(said.text))
        yield page
        browser.close()


def visiting(tab, store, project=None):
    """Gives what opens a page. A script's error or a breach of the content policy fails."""
    tab.set_viewport_size({"width": 1100, "height": 800})
    tab.faults.clear()
    with inspected(store, project) as link:
        tab.home = link.partition("#")[0]

        def go(address=""):
            if not tab.url.startswith(tab.home):
                tab.goto(link)
                tab.locator("main[aria-busy=false]").wait_for()
            if address:
                tab.locator("main").evaluate("old => old.replaceChildren()")
                tab.goto(f"{tab.home}#/{address}")
                tab.locator("main h1").wait_for(state="attached")
            return tab

        yield go
        tab.evaluate("sessionStorage.clear()")  # a later test may be given the same port
        tab.goto("about:blank")
    assert not tab.faults


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def panel(page, name):
    return page.get_by_role("region", name=name)


def listed(page):
    return panel(page, "Results").locator("a.text")


def dispute(store, older, newer):
    first = store.as_agent("ana").learn(older)
    return first, store.as_agent("bo").learn(newer, contradicts=first.id)
