"""A real Firefox, whose tabs answer the few Playwright calls that the review tests make.

Playwright drives only its own build of Firefox, so this speaks Mozilla's Marionette.
"""

import shutil
import socket
from contextlib import contextmanager

import pytest

PATIENCE_SECONDS = 60
NO_NETWORK = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@contextmanager
def firefox(folder):
    """The browser on PATH, with a new profile, and its downloads, in `folder`."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("needs Firefox: install it, and put `firefox` or `firefox-esr` on PATH")
    from marionette_driver.marionette import Marionette

    downloads = folder / "downloads"
    downloads.mkdir()
    saving = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    driver = Marionette(
        app="fxdesktop",
        bin=program,
        port=port,
        headless=True,
        prefs=NO_NETWORK | saving,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        driver.start_session({"strictFileInteractability": False})
        driver.set_window_rect(width=1366, height=850)
        yield Firefox(driver, downloads)
    finally:
        driver.cleanup()


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def new_page(self):
        return FirefoxTab(self, self.driver.open(type="tab")["handle"])


class FirefoxTab:
    def __init__(self, browser, handle):
        self._browser, self._handle = browser, handle
        self.keyboard = self

    @property
    def _driver(self):
        driver = self._browser.driver
        if driver.current_window_handle != self._handle:
            driver.switch_to_window(self._handle)
        return driver

    def _find(self, selector):
        return self._driver.find_element("css selector", selector)

    def _until(self, condition):
        from marionette_driver import Wait

        return Wait(self._driver, PATIENCE_SECONDS, interval=0.05).until(lambda _: condition())

    def goto(self, address):
        self._driver.navigate(address)

    def reload(self):
        self._driver.refresh()

    def evaluate(self, expression):
        return self._driver.execute_script(f"return {expression}")

    def wait_for_function(self, function):
        self._until(lambda: self.evaluate(f"Boolean(({function})())"))

    def inner_text(self, selector):
        return self._find(selector).get_property("innerText")

    def click(self, selector):
        self._find(selector).click()

    def fill(self, selector, text):
        self._find(selector).clear()
        self._find(selector).send_keys(text)

    def set_input_files(self, selector, path):
        self._find(selector).send_keys(str(path))

    def press(self, chord):
        from marionette_driver.keys import Keys

        named = {"Enter": Keys.ENTER, "Shift": Keys.SHIFT, "Backspace": Keys.BACK_SPACE}
        named |= {"ArrowRight": Keys.ARROW_RIGHT, "ArrowDown": Keys.ARROW_DOWN}
        keys = [named.get(key, key) for key in chord.split("+")]
        sequence = self._driver.actions.sequence("key", "keyboard")
        for key in keys:
            sequence.key_down(key)
        for key in reversed(keys):
            sequence.key_up(key)
        sequence.perform()

    def downloaded_by(self, action):
        """The file's name, and where it is."""
        folder = self._browser.downloads
        before = set(folder.iterdir())
        action()
        # Firefox first makes an empty file, and moves the whole one onto it.
        whole = lambda: [p for p in set(folder.glob("*.csv")) - before if p.stat().st_size]  # noqa: E731
        (path,) = self._until(whole)
        return path.name, path
