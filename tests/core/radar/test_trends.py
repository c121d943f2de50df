from datetime import date, timedelta

from citewell.radar.trends import trends

TODAY = date(2026, 3, 18)


def week(ago, usual, rising=0, title="{0} and the Sodium Batteries of {0}works", feed=1):
    """A fifth of the usual stories are about pumps."""
    day = TODAY - timedelta(weeks=ago)
    titles = [f"Firm{ago}x{n} {'valves' if n % 5 else 'pumps'}" for n in range(usual)]
    return [
        (day, each, feed)
        for each in titles + [title.format(f"Maker{chr(97 + ago)}{chr(97 + n)}o") for n in range(rising)]
    ]


def test_a_gaining_phrase_is_one_topic_with_its_share_of_each_week():
    found = trends(week(4, 50) + week(3, 49, 1) + week(1, 45, 5) + week(0, 40, 10), TODAY)
    assert [topic.name for topic in found.topics] == ["Sodium Batteries"]
    assert found.shares(found.topics[0]) == [0, 0.02, None, 0.1, 0.2]


def test_more_stories_of_the_same_mix_are_no_trend():
    found = trends(week(3, 20) + week(2, 20) + week(1, 400) + week(0, 400), TODAY)
    assert found.recent_from == date(2026, 3, 9)
    assert found.topics == ()


def test_a_new_feeds_boilerplate_is_no_trend():
    for title in ("{0} | The Pump Gazette", "Show HN: {0}", "Morning Briefing: {0}", "Market wrap"):
        assert trends(week(2, 50) + week(1, 50) + week(0, 50, 20, title), TODAY).topics == ()


def test_a_new_feed_on_one_subject_is_no_trend_and_hides_none():
    usual = [each for ago in range(6) for each in week(ago, 50)]
    for weeks in (1, 2, 3):
        added = [each for ago in range(weeks) for each in week(ago, 0, 20, feed=2)]
        assert trends(usual + added, TODAY).topics == ()
        found = trends(usual + added + week(0, 0, 8), TODAY)
        assert [topic.name for topic in found.topics] == ["Sodium Batteries"]


def test_too_little_or_stale_history_is_not_compared():
    for headlines in ([], week(1, 50) + week(0, 50, 20), week(5, 50) + week(4, 50) + week(3, 50, 20)):
        found = trends(headlines, TODAY)
        assert (found.recent_from, found.topics) == (None, ())
