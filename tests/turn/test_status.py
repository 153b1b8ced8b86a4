import pytest

from tests.turn.story import Story, ask, blocks, error, event, idle, labels, result, said, thought, use, waits

SHOWN = {"shown": {"status"}}


def test_the_line_appears_only_after_a_tool_call_or_five_silent_seconds():
    assert Story().texts(silent_seconds=4.9) == []
    assert Story().texts(silent_seconds=5) == ["Thinking…"]
    assert Story(use("a")).texts() == ["Using Bash… · 1 tool call"]


def test_the_line_is_quiet_live_and_has_a_stop_button():
    [part] = Story(use("a")).parts()
    assert (part.live, part.content.quiet, labels(part.content)) == (True, True, ["Stop"])


def test_the_line_follows_the_work_and_its_clock_moves_in_steps():
    story = Story(use("a"), result("a"), use("b", "Read"))
    assert story.texts(now=165) == story.texts(now=169.9) == ["Using Read… · 2 tool calls · 1 min 5 s"]
    assert story.then(result("b")).texts() == ["Thinking… · 2 tool calls"]
    assert story.then(error("retrying")).texts() == ["The agent hit a snag and is retrying… · 2 tool calls"]


def test_a_call_that_waits_is_not_work_in_progress():
    story = Story(ask("a"))
    assert story.texts() == []
    assert story.then(waits("a")).texts("status", silent_seconds=60) == []
    [part] = story.parts("status", **SHOWN)
    assert (part.content.text, part.live) == ("Waiting for an answer · 1 tool call", False)


@pytest.mark.parametrize(("reason", "word"), [("end_turn", "Done"), ("cancelled", "Ended")])
def test_the_line_folds_into_a_summary_without_its_button(reason, word):
    story = Story(use("a"), result("a"), said("Yes"), idle(reason)).concluded(now=112)
    [part] = story.parts("status", **SHOWN)
    assert (part.content.text, part.content.buttons, part.live) == (f"{word} · 1 tool call · 12 s", (), False)
    assert story.parts("status") == []


@pytest.mark.parametrize(
    ("details", "kinds"),
    [("off", ["card"]), ("line", ["card", "status"]), ("full", ["aside", "tool", "card", "status"])],
)
def test_details_choose_how_much_work_shows_and_never_hide_a_card(details, kinds):
    events = [thought("Hm"), event("agent.thinking"), use("a"), result("a"), ask("b"), waits("b")]
    story = Story(*events, details=details)
    [card] = story.parts("card")
    story.then(event("user.tool_confirmation", tool_use_id="b", result="allow"))
    assert [part.key.partition(":")[0] for part in story.parts(silent_seconds=60, shown={card.key})] == kinds


def test_full_details_show_thinking_and_each_call_with_its_result():
    story = Story(
        thought("Let me "), thought("see"), use("a"), result("a", "x" * 5000, is_error=True), details="full"
    )
    assert story.texts("aside") == ["> **Thinking**\n> \n> Let me see\n"]
    panel = story.one("tool")
    assert panel.quiet
    assert panel.text.startswith("✗ Bash")
    assert blocks(panel) == [("", "ls"), ("", "x" * 1199 + "…")]


def test_full_details_show_a_call_that_never_returned_once_the_turn_is_over():
    story = Story(use("a"), details="full")
    assert story.parts("tool") == []
    assert blocks(story.then(idle("cancelled")).concluded().one("tool")) == [("", "ls")]
