import json
import re
from itertools import islice
from pathlib import Path

import pytest
from support import (
    FIXTURE,
    PRESENTMON,
    cli,
    cli_json,
    log_file,
    mangohud,
    need,
    need_program,
    presentmon,
    real_time,
    recorded,
    script,
    simulated_capture,
    steadyframe,
)

from steadyframe import Loop, record, zone

HOSTILE = "</script><img src=x onerror=document.title=1>{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    need("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need_program("chromium"))


@pytest.fixture
def open_report(browser):
    complaints, requests = [], []

    def opened(*files, scheme="light", width=1280, **device):
        assert cli("report", *files, "-o", "page.html", "--force").exit_code == 0
        viewport = {"width": width, "height": 800}
        page = browser.new_page(color_scheme=scheme, offline=True, viewport=viewport, **device)
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda note: note.type == "error" and complaints.append(note.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("page.html").absolute().as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    for context in browser.contexts:
        context.close()
    assert complaints == []
    assert [url for url in requests if not url.endswith("page.html")] == []


def data_of(*arguments):
    assert cli("report", *arguments, "-o", "page.html", "--force").exit_code == 0
    return json.loads(
        re.search(r'id="data">(.*?)</script>', Path("page.html").read_text("utf-8"))[1]
    )


def timings(times, name="log.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return log_file("frametime_ms\n" + "".join(f"{ms}\n" for ms in times), name)


def menu_and_level(name, clock, level_ms):
    def menu():
        list(islice(Loop(60, clock=clock), 601))

    def level():
        for _ in islice(Loop(60, clock=clock), 41):
            clock.advance(level_ms / 1000)

    with record(name):
        menu()
        level()
    return name


def test_each_loop_of_a_game_is_drawn(clock, open_report):
    path = menu_and_level("a.frames", clock, 50)
    assert [run["name"].split()[0].rpartition(".")[2] for run in data_of(path)] == ["level", "menu"]
    page = open_report(path)
    assert page.locator("tr:has-text('Mean FPS') td").all_inner_texts() == [
        "20.00 fps",
        "60.00 fps",
    ]
    assert page.locator(".explanation").count() == 1
    assert "Not plotted" not in page.inner_text("header")


def test_two_files_are_drawn_in_the_loop_that_is_compared(clock, open_report):
    page = open_report(*(menu_and_level(f"{ms}.frames", clock, ms) for ms in (12, 4)))
    assert "from 12.00 to 4.00 ms" in page.inner_text("#comparison")
    assert page.locator("tr:has-text('Mean work') td").all_inner_texts() == ["12.00 ms", "4.00 ms"]
    assert page.inner_text("header").count("Not plotted") == 2


def test_a_flame_graph_with_no_room_left_keeps_its_time(monkeypatch):
    def tree():
        (run,) = data_of(FIXTURE)
        return run["tree"]["labels"], sum(run["tree"]["ordinary"][1])

    labels, ms = tree()
    monkeypatch.setattr("steadyframe.render.page.series.FLAME_NODES", 4)
    fewer, same_ms = tree()
    assert "smaller calls" in set(fewer) - set(labels)
    assert same_ms == pytest.approx(ms, abs=0.01)


def click_on(page, locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_selector("#frames .hovertext")
    page.mouse.down()
    page.mouse.up()


def range_of(page, plot="frames"):
    return page.evaluate(f"document.getElementById('{plot}').layout.xaxis.range")


def test_selecting_a_spike_shows_its_zones_and_stack(open_report):
    page = open_report(FIXTURE)
    assert page.locator(".plot .main-svg .scatterlayer").count() == 5
    assert page.locator("#summary tr", has_text="Hitches").inner_text().split() == ["Hitches", "4"]
    assert "load_level" in page.inner_text("#selected ol")
    assert "update/physics" in page.inner_text("#selected table")
    click_on(page, page.locator("#frames .point").last)
    rank = page.evaluate("runs[0].hitches.at(-1).index")
    page.wait_for_selector(f"#selected >> text=Frame {rank} took")
    page.click("button:has-text('save_game')")
    assert "save_game" in page.inner_text("#selected ol")


def test_dragging_zooms(open_report):
    page = open_report(FIXTURE)
    page.locator("#frames").scroll_into_view_if_needed()
    box = page.locator("#frames .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 100, steps=5)
    page.mouse.up()
    page.wait_for_function("view.range[0] > 0")
    low, high = range_of(page)
    assert 0 < low < high < low + 1.5
    assert range_of(page, "work") == range_of(page, "fps") == [low, high]
    page.mouse.dblclick(box["x"] + 300, box["y"] + 10, delay=30)
    page.wait_for_function("isWhole()")


def test_files_overlay_and_names_stay_text(open_report):
    zoned = simulated_capture("a.frames", work=lambda at: 0.09 * (at == 50), zone_name=HOSTILE)
    files = [
        zoned,
        log_file(PRESENTMON + presentmon(name=HOSTILE)),
        log_file(mangohud(every_ms=100), "b.csv"),
    ]
    page = open_report(*files)
    assert page.locator("#fps .scatterlayer .trace").count() == 3
    assert HOSTILE in page.inner_text("header")
    assert HOSTILE in page.inner_text("#selected")
    assert page.locator("img").count() == 0


def test_any_log_has_a_budget_line_readable_bins_and_the_files_own_times(open_report):
    path = log_file(PRESENTMON + presentmon())
    assert "60 fps" in open_report(path).locator("#frames .ytitle").text_content()
    page = open_report(path, "--target-fps", 50, "--from", 0.5)
    assert page.evaluate("runs[0].budget.y") == [20, 20]
    assert page.locator("#distribution .xtick").count() >= 5
    assert "--from 0.5" in page.inner_text("header")
    assert "--target-fps 50" in page.inner_text("header")
    assert "at 0.66 s" in page.inner_text("#selected")


def test_light_and_dark(open_report):
    colour = "document.getElementById('frames').layout.paper_bgcolor"
    pages = [open_report(FIXTURE, scheme=scheme) for scheme in ("light", "dark")]
    assert [page.evaluate(colour) for page in pages] == ["#fff", "#1b202a"]


def test_downsampling_hides_no_spike():
    spikes = {0: 50.5, 777: 31.5, 779: 30.5, 123_456: 90.5, 199_999: 44.5, 5000: 11.5}
    (run,) = data_of(timings(spikes.get(at, 10) for at in range(200_000)))
    assert set(run["line"]["y"]) == {10, *spikes.values()}
    assert len(run["line"]["y"]) < 50_000
    after_spike = run["line"]["y"].index(90.5) + 1
    assert run["line"]["index"][after_spike] == 123_457


@pytest.mark.parametrize("width", [360, 800, 1400])
def test_every_figure_of_seven_runs_is_in_sight(open_report, width):
    paths = [timings([1000.5 + at] * 40, f"a_rather_long_name_{at}.csv") for at in range(6)]
    page = open_report(FIXTURE, *paths, width=width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    hidden = """cells => cells.filter((cell) => cell.getBoundingClientRect().right
        > cell.closest('section').getBoundingClientRect().right).length"""
    assert page.eval_on_selector_all("#summary td", hidden) == 0
    assert "1,005.50 ms" in page.inner_text("#summary")
    assert "a_rather_long_name_5.csv" in page.locator("#summary thead").last.inner_text()
    lefts = page.eval_on_selector_all("section", "cards => cards.map((card) => card.offsetLeft)")
    assert (len(set(lefts)) == 1) == (width < 900)
    colours = page.evaluate("byId('fps').data.map((trace) => trace.line.color)")
    assert len(set(colours)) == 7


def test_equal_names_keep_the_folders_that_tell_them_apart():
    names = ["old/out/run.csv", "new/out/run.csv", "other/run.csv", "deep/down/alone.csv"]
    runs = data_of(*(timings([10] * 5, name) for name in names))
    assert [run["name"] for run in runs] == [*names[:3], "alone.csv"]


def test_a_freeze_is_a_step_at_its_true_rate(open_report):
    page = open_report(timings([16] * 110 + [5000] + [16] * 100))
    for plot, level in (("frames", 5000), ("fps", 0.2)):
        trace = page.evaluate(f"byId('{plot}').data[0]")
        at = trace["y"].index(level)
        assert (trace["line"]["shape"], trace["x"][at : at + 2]) == ("hv", [1.76, 6.76])


@pytest.mark.parametrize("frames", [1, 3, 20])
def test_a_short_log_draws_a_line_in_every_plot(open_report, frames):
    page = open_report(timings([16] * frames))
    widths = page.eval_on_selector_all(
        ".plot", "plots => plots.map((plot) => plot.querySelector('.js-line').getBBox().width)"
    )
    assert len(widths) == 4
    assert min(widths) > 100


def test_a_sampled_log_gets_no_empty_plot(open_report):
    page = open_report(log_file(mangohud(every_ms=100)))
    assert page.eval_on_selector_all(".plot", "all => all.map((p) => p.id)") == ["frames", "fps"]


def test_the_list_and_the_plot_follow_each_other(open_report):
    page = open_report(timings([200 - at // 40 if at % 40 == 20 else 10 for at in range(4800)]))
    assert "100 of 120 hitches" in page.inner_text("#hitches")
    page.click(".hitch:has-text('frame 100')")
    assert page.text_content("#frames .annotation-text") == "frame 100"
    click_on(page, page.locator("#frames .point").nth(110))
    row = page.wait_for_selector(".hitch[aria-current]:has-text('frame 4420')").bounding_box()
    box = page.locator("#hitches").bounding_box()
    assert box["y"] <= row["y"] < box["y"] + box["height"]
    page.fill("#to", "1")
    page.press("#to", "Enter")
    assert page.locator(".hitch").count() == 2


def test_zoom_and_definitions_need_no_mouse(open_report):
    page = open_report(timings([10] * 400), width=360, has_touch=True, is_mobile=True)
    page.tap("#zoom-in")
    assert range_of(page) == [1, 3]
    page.press("#later", "Enter")
    assert range_of(page) == [2, 4]
    page.tap("#whole")
    assert range_of(page) == [0, 4]
    page.tap("#definitions summary")
    assert "The longest frame." in page.inner_text("#definitions")


def test_zones_that_are_left_out_are_counted(open_report, clock):
    with record("a.frames"):
        for frame in islice(Loop(60, clock=clock), 60):
            for at in range(70):
                with zone(f"zone{at}"):
                    clock.advance(0.001 if frame.index == 30 else 0.0001)
    page = open_report("a.frames")
    assert page.locator("#selected tr").count() == 60
    assert "Only the 60 longest zones of 70" in page.inner_text("#selected")


def test_two_runs_get_the_verdict_and_what_moved(open_report):
    paths = [simulated_capture(f"{ms}.frames", work=lambda _, ms=ms: ms / 1000) for ms in (9, 3)]
    page = open_report(*paths)
    assert cli("compare", *paths).stdout.splitlines()[0] in page.inner_text("#comparison")
    assert page.locator("#moved tr").last.inner_text().split() == [
        *("zone", "update/physics", "9.00", "3.00")
    ]
    short = timings([10] * 5, "private/short.csv").absolute()
    refused = open_report(short, timings([10] * 50)).inner_text("#comparison")
    assert "short.csv: too few frames" in refused
    assert "private" not in refused


def bars(page):
    """The flame graph's milliseconds by function."""
    lines = page.locator("#outline li").all_text_contents()
    return {line.split(": ")[1].split(" (")[0]: float(line.split()[0]) for line in lines}


def test_the_flame_graph_follows_the_selection_and_the_range(open_report):
    page = open_report(FIXTURE)
    ordinary = bars(page)
    explained = cli_json("explain", FIXTURE)["ordinary_frame"]["functions"][0]
    assert "load_level" not in ordinary
    assert ordinary[explained["qualified_name"]] == pytest.approx(explained["ms"], abs=0.02)
    assert page.locator("#flame .slice").count() == page.locator("#outline li").count()

    page.click(".hitch:has-text('load_level')")
    hitch = page.evaluate("view.selected.frame")
    assert bars(page)["all"] == pytest.approx(hitch["ms"], rel=0.1)
    assert bars(page)["load_level"] > hitch["ms"] / 2
    page.locator("#flame .slice", has_text="load_level").click()
    page.wait_for_selector("#outline li:first-child:has-text('load_level')", state="attached")

    page.click("[data-view=range]")
    assert {"load_level", "save_game"} <= bars(page).keys()
    for field, seconds in (("#to", hitch["s"] + 0.01), ("#from", hitch["s"])):
        page.fill(field, str(seconds))
        page.press(field, "Enter")
    assert bars(page).keys() & {"load_level", "save_game"} == {"load_level"}


def test_any_frame_can_be_selected(open_report):
    page = open_report(FIXTURE, "--to", 0.3)
    page.locator("#frames").scroll_into_view_if_needed()
    x, y = page.evaluate(
        """() => {
            const { xaxis, yaxis } = byId("frames")._fullLayout, { x, y } = runs[0].line;
            const box = document.querySelector("#frames .nsewdrag").getBoundingClientRect();
            return [box.x + xaxis.l2p(x[5]), box.y + yaxis.l2p(y[5])];
        }"""
    )
    page.mouse.move(x, y)
    page.wait_for_selector("#frames .hovertext")
    page.mouse.click(x, y)
    page.wait_for_selector("#selected >> text=Frame 5 took")
    assert "no samples of frame 5 alone" in page.inner_text("#flame-about")


def test_folding_small_calls_keeps_the_time(monkeypatch):
    from steadyframe.render.page import flames

    nodes, times = data_of(FIXTURE)[0]["tree"]["ordinary"]
    monkeypatch.setattr(flames, "MOST_NODES", 1)
    tree = data_of(FIXTURE)[0]["tree"]
    assert len(tree["ordinary"][0]) <= len(nodes)
    assert "smaller calls" in tree["labels"]
    assert sum(tree["ordinary"][1]) == pytest.approx(sum(times), abs=0.02)


def test_frames_that_were_left_out_leave_a_gap(clock):
    with record("a.frames"):
        for frame in islice(Loop(50, clock=clock), 101):
            with zone("boss" if frame.index // 25 % 2 == 0 else "map"):
                clock.advance(0.001)
    (run,) = data_of("a.frames", "--where", "boss")
    for line in (run["line"], run["work"], run["fps"]):
        blank = line["y"].index(None)
        assert line["x"][blank - 1 : blank + 2] == [0.5, 0.5, 1]
    assert "--where boss" in Path("page.html").read_text("utf-8")


@real_time
def test_the_findings_come_first_and_all_that_explain_says_is_there(open_report):
    recorded(
        "def level0(): deeper()\n",
        *(f"def level{at + 1}(): level{at}()\n" for at in range(120)),
        f"""
        import steadyframe
        def deeper():
            return sum(range(5_000_000))  # {HOSTILE}
        for frame in steadyframe.Loop(100):
            if frame.index == 120: break
            if frame.index % 40 == 39: level120()
        """,
    )
    page = open_report("run.frames")
    first = page.locator("section").first.inner_text()
    assert first.startswith("What to change")
    assert "deeper (game.py" in first
    assert "sum(range(5_000_000))  # </script>" in first
    assert (
        page.text_content(".explanation pre").strip() == cli("explain", "run.frames").stdout.strip()
    )

    page.click(".hitch:has-text('deeper')")
    assert "Only the 100 innermost calls of 12" in page.inner_text("#selected")
    assert "levels are drawn" in page.inner_text("#flame-about")
    room = """stack => parseFloat(getComputedStyle(stack).paddingLeft)
        / parseFloat(getComputedStyle(stack).fontSize)"""
    assert page.eval_on_selector("#selected ol", room) > 0.6 * len("123. ")


def test_a_crash_comes_before_everything_and_gets_no_verdict(open_report):
    game = "import steadyframe\nfor frame in steadyframe.Loop(200): 1 / (50 - frame.index)"
    steadyframe("run", "-o", "crash.frames", script(game))
    page = open_report(FIXTURE, "crash.frames")
    assert "The game crashed: ZeroDivisionError" in page.locator("section").first.inner_text()
    assert "No verdict" in page.inner_text("#comparison")
