import json
from datetime import datetime, timedelta

import pytest

from citewell.errors import CitewellError
from citewell.radar.schedule import digest_is_due
from citewell.settings import BUILTIN_SOURCES, DigestSettings
from citewell.settings_file import load_settings
from servers.feeds import FeedServer, Post, block_page

PUMPS = Post("Norvik Pumps opens a plant", "https://example.com/plant")


@pytest.fixture
def server(world):
    return world.enter_context(FeedServer())


def listed(citewell, *arguments):
    return json.loads(citewell("radar", *arguments, "--json")[1])


def test_from_a_feed_to_the_promised_json_a_search_hit_and_a_digest(server, citewell, home):
    assert citewell("radar", "add", server.publish(PUMPS, Post("Chess news", published=None)))[0] == 0
    (home / "profile.yaml").write_text("companies: [Norvik Pumps]\nmute: [chess]")
    assert citewell("radar", "refresh", "--strict")[::2] == (0, "")
    [story] = listed(citewell, "list")
    assert list(story) == ["id", "title", "score", "why", "how", "state", "items"]
    assert story["items"] == [
        {"title": PUMPS.title, "url": PUMPS.url, "published": PUMPS.published.isoformat()}
    ]
    assert (story["score"], story["state"], "Norvik Pumps" in story["why"]) == (0.95, "new", True)
    assert len(listed(citewell, "list", "--all")) == 2
    hit = json.loads(citewell("search", "Norvik", "--json")[1])[0]
    assert (hit["report"], hit["url"]) == (None, PUMPS.url)
    code, out, err = citewell("digest")
    [file] = (home / "digests").iterdir()
    assert (code, err, PUMPS.title in out, str(file) in out) == (0, "", True, True)


def test_each_failure_is_told_but_only_all_of_them_fail_the_command(server, citewell):
    for name in ("one", "two"):
        citewell("radar", "add", server.publish(PUMPS, path=f"/{name}", title=name))
    server.add("/one", block_page)
    code, _, err = citewell("radar", "refresh")
    assert (code, [line.split(": ")[1] for line in err.splitlines()]) == (0, ["one"])
    assert [citewell("radar", action, "--strict")[0] for action in ("refresh", "feeds")] == [3, 3]
    assert [feed["state"] for feed in listed(citewell, "feeds")] == ["failing", "ok"]
    server.fault = block_page
    code, _, err = citewell("radar", "refresh")
    assert (code, len(err.splitlines()), len(listed(citewell, "list", "--all"))) == (1, 2, 1)


def test_feeds_go_out_as_opml_and_come_back_without_being_asked(server, citewell, tmp_path):
    url, file = server.publish(PUMPS), str(tmp_path / "feeds.opml")
    citewell("radar", "add", url)
    assert citewell("radar", "feeds", "-o", file)[0] == citewell("radar", "remove", url)[0] == 0
    assert (listed(citewell, "feeds"), citewell("radar", "remove", url)[0]) == ([], 1)
    assert [feed["url"] for feed in listed(citewell, "add", file)] == [url]
    assert (listed(citewell, "add", file), len(server.requests)) == ([], 1)
    assert "could not be opened" in citewell("radar", "add", str(tmp_path / "missing.opml"))[2]


def test_the_built_in_sources_are_asked_and_one_that_is_removed_stays_off(world, server, citewell):
    for name in BUILTIN_SOURCES:
        getattr(server, name)(Post(f"maker/{name}", f"https://example.com/{name}"))
    addresses = {f"{name}_url": server.builtin_url(name) for name in BUILTIN_SOURCES}
    world.configure("radar", builtin=list(BUILTIN_SOURCES), **addresses)
    assert listed(citewell, "refresh")["new_items"] == 4
    citewell("radar", "remove", "arXiv")
    assert (len(listed(citewell, "refresh")["feeds"]), len(listed(citewell, "list", "--all"))) == (3, 3)
    assert listed(citewell, "add", "arxiv")[0]["title"] == "arXiv"
    assert listed(citewell, "refresh")["new_items"] == 1


def test_a_headline_cannot_steer_the_terminal_or_forge_a_line(world, server, citewell):
    server.hackernews(Post("Pumps \x1b[2J\x9b31m\u202e<!channel>\n0.99  Forged", PUMPS.url))
    world.configure("radar", builtin=["hackernews"], hackernews_url=server.builtin_url("hackernews"))
    citewell("radar", "refresh")
    for command in (("radar", "list"), ("radar", "list", "--json"), ("search", "Pumps"), ("digest",)):
        out = citewell(*command)[1]
        assert "Forged" in out
        assert "\n0.99" not in out
        assert not set("\x1b\x9b\u202e") & set(out)


def test_radar_settings_are_read_as_people_type_them(home):
    typed = (
        '[radar]\nbuiltin = "Hacker News, arXiv"\narxiv_categories = "cs.AI+econ"\n[digest]\nat = "7:05"\n'
    )
    (home / "settings.toml").write_text(f'{typed}email_to = ["a@example.com", "b@example.com"]')
    radar, digest = load_settings(home).radar, load_settings(home).digest
    assert (radar.builtin, radar.arxiv_categories) == (("hackernews", "arxiv"), ("cs.AI", "econ"))
    assert (digest.at, digest.email_to) == ("07:05", "a@example.com, b@example.com")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('radar.builtin = ["arxive"]', "Did you mean `arxiv`"),
        ("radar.every_minutes = 0", "from 5 to"),
        ("radar.keep_months = true", "whole number"),
        ('radar.arxiv_categories = ["cs/../x"]', "short names"),
        ('digest.at = "7:30 pm"', "24-hour clock"),
    ],
)
def test_a_wrong_radar_setting_says_how_to_put_it_right(home, line, advice):
    (home / "settings.toml").write_text(line)
    with pytest.raises(CitewellError, match=advice):
        load_settings(home)


@pytest.mark.parametrize(
    ("hour", "hours_since_last", "is_due"),
    [(7, None, False), (8, None, True), (7, 23, False), (8, 24, True), (7, 200, True), (23, 15, False)],
)
def test_the_digest_is_due_once_after_its_time_however_many_were_missed(hour, hours_since_last, is_due):
    now = datetime(2026, 6, 10, hour).astimezone()
    last = hours_since_last and now - timedelta(hours=hours_since_last)
    assert digest_is_due(DigestSettings(daily=True), last, now) == is_due
    assert not digest_is_due(DigestSettings(daily=True), now, now)
    assert not digest_is_due(DigestSettings(), last, now)


def test_old_entries_are_listed_and_told_newest_first_and_an_empty_stream_names_age(server, citewell, home):
    titles = ["Pumps sell well", "Chess news", "A new ferry", "Rain in Bergen"]
    old = [Post(title, published=PUMPS.published - timedelta(40 + 9 * n)) for n, title in enumerate(titles)]
    citewell("radar", "add", server.publish(*old))
    citewell("radar", "refresh")
    assert [story["title"] for story in listed(citewell, "list", "--all")] == titles
    digest = citewell("digest")[1]
    assert [title in digest for title in titles] == [True, True, True, False]
    (home / "profile.yaml").write_text("boost: [ferry]")
    citewell("radar", "refresh")
    assert "last 30 days" in citewell("radar", "list")[2]


def test_a_list_s_entries_that_were_left_out_or_never_answered_are_told(server, citewell, tmp_path):
    url = server.add("/blocked", block_page)
    (tmp_path / "in.opml").write_text(f'<opml><outline xmlUrl="{url}"/><outline text="Lost"/></opml>')
    assert "web address: 1 of its entries" in citewell("radar", "add", str(tmp_path / "in.opml"))[2]
    [feed] = listed(citewell, "feeds")
    assert f"(source {feed['id']}): The site sent a web page" in citewell("radar", "refresh")[2]
