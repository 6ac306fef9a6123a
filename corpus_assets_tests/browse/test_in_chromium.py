import json
import signal
import socket
import subprocess

import pytest
from playwright.sync_api import expect

from corpus_assets_tests.browser import needs_chromium, open_page

pytestmark = needs_chromium


@pytest.fixture
def page(corpus, visit):
    address = visit(corpus).address
    with open_page() as page:
        faults = []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
        page.goto(address)
        page.address = address
        yield page
        assert not faults


def test_finding_a_document_and_reading_it(page):
    page.keyboard.press("/")
    page.keyboard.type("密封圈\n")
    expect(page.locator("h1")).to_have_text("20 documents")
    page.locator(".choice", has_text="chars_low").click()
    expect(page.locator(".entry")).to_have_count(5)
    page.goto(page.url)  # as a colleague would
    page.get_by_role("link", name="zh2").click()
    expect(page.locator(".verdict")).to_have_text("Dropped by rules: chars 47 < 50")
    page.get_by_role("searchbox").fill("onerror")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="<b>odd</b>").click()
    expect(page.locator(".whole")).to_contain_text("<script>document.title='run'</script>")
    assert page.title().startswith("<b>odd</b>")


def test_dragging_and_typing_a_bound(page):
    page.get_by_role("link", name="Tune").click()
    expect(page.locator("#lost b")).to_have_text("−0")
    box = page.locator("#chart").bounding_box()
    page.mouse.click(box["x"] + box["width"] - 1, box["y"] + 50)
    expect(page.locator("#lost b")).not_to_have_text("−0")
    page.get_by_label("Bound").fill("47")
    expect(page.locator(".yaml")).to_contain_text("chars: 47")
    expect(page.locator("#gained b")).to_have_text("+3")
    assert page.url.endswith("value=47")
    expect(page.locator(".entries").last.locator(".open").first).to_have_text("zh1")


def test_labelling_from_the_keyboard(page, corpus):
    for key in "jgb":
        page.keyboard.press(key)
    expect(page.locator(".label").nth(1)).to_have_text("labelled bad")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("zh2")
    page.wait_for_load_state()
    page.keyboard.press("g")
    expect(page.locator("h1")).to_have_text("zh3")
    rows = map(json.loads, (corpus.folder / "recipe.labels.jsonl").read_text().splitlines())
    assert [(row["id"], row["keep"]) for row in rows] == [
        ("zh0", True),
        ("zh1", False),
        ("zh2", True),
    ]


def test_a_label_that_is_not_saved_says_why(project, visit):
    project.write("data/a.jsonl", [{"text": "Left out.", "year": 1}, {"text": "Kept.", "year": 2}])
    project.recipe(sources=[{"path": "data", "where": {"year": {"min": 2}}}]).build()
    with open_page() as page:
        page.goto(f"{visit(project).address}/?fate=dropped")
        for key in "jg":
            page.keyboard.press(key)
        expect(page.get_by_role("alert")).to_contain_text("Not saved. This record's text is not")


def test_every_page_fits_a_narrow_screen_and_has_a_dark_look(page, corpus):
    page.set_viewport_size({"width": 390, "height": 800})
    keys = corpus.ledger.filter(corpus.ledger["id"].is_in(["copy", "en30", "<b>odd</b>"]))["key"]
    for path in ["/", "/tune", "/report", *(f"/document/{key}" for key in keys)]:
        page.goto(page.address + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        tables = "[...document.querySelectorAll('.scroll')]"
        assert page.evaluate(f"{tables}.every(each => each.scrollWidth <= each.clientWidth)"), path
        colours = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(colours) == 2


def test_the_command_serves_until_it_is_stopped(corpus):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert corpus.corpus("browse", "--port", port) == 1
    with corpus.start("browse", "--port", port, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert f"http://127.0.0.1:{port}" in server.stdout.readline()
            with open_page() as page:
                page.goto(f"http://127.0.0.1:{port}/?q=en12")
                expect(page.locator("h1")).to_have_text("1 document")
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
