import pytest

from tests.render.screens import SLACK as screen


def test_ordinary_markdown_goes_to_slack_as_it_is():
    source = (
        "# Title\n\nSome **bold**, *italic* and [a link](https://example.com/a_b__c__).\n\n"
        "1. one\n   - [x] two\n\n> quoted\n\n| a | b |\n|---|---|\n| 1 | `x \\| y` |\n\n"
        "```html\n<!DOCTYPE html>\n<!-- a & b -->\n```\n\n这是**重点**内容，**注意：** 好"
    )
    assert screen.source(screen.one(source)) == source


@pytest.mark.parametrize(
    "ping",
    [
        "<!here>",
        "<!channel|c>",
        "<!subteam^S1>",
        "<@U123>",
        "<\\@U123>",
        "<#C123>",
        "@here",
        "_@everyone_",
        "请@here看",
    ],
)
@pytest.mark.parametrize("around", ["{}", "`{}`", "```\n{}\n```"])
def test_a_ping_is_broken_wherever_it_stands(ping, around):
    payload = screen.one(around.format(ping))
    assert ping not in screen.source(payload)
    assert ping in screen.source(payload).replace("\u200b", "")
    assert ping not in payload["text"]


def test_taking_markup_out_of_a_notification_makes_no_ping():
    assert "@here" not in screen.one("@**here** <`!channel`>")["text"]


def test_a_notification_is_one_short_line_without_markup():
    assert screen.one("## Done\n\n**a** < `b`")["text"] == "Done a &lt; b"
    assert len(screen.one("word " * 1000)["text"]) <= 150


def test_a_fence_that_is_left_open_is_closed():
    assert screen.source(screen.one("> ```py\n> x = 1")) == "> ```py\n> x = 1\n> ```"


def test_a_table_of_too_many_columns_is_shown_as_code():
    table = "\n".join(f"|{cell}" * 21 + "|" for cell in "a-b")
    assert screen.code_blocks(screen.one(table)) == [("", table)]


def test_a_sentence_under_a_table_is_not_a_row():
    assert "<p>That is all.</p>" in screen.html(screen.one("| a | b |\n|-|-|\n| 1 | 2 |\nThat is all."))
