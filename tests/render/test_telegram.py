import pytest

from tests.render.screens import TELEGRAM as screen


def shown(source):
    return screen.one(source)["text"]


def links(payload):
    return [(text, entity["url"]) for entity, text in screen.entities(payload, "text_link")]


def test_a_heading_is_a_bold_line():
    payload = screen.one("# 标题\nText\n\n---\n### Next")
    assert payload["text"] == "标题\n\nText\n\n──────────\n\nNext"
    assert screen.styled(payload, "bold") == ["标题", "Next"]


def test_lists_are_drawn_with_their_depth_numbers_and_boxes():
    source = (
        "1. one\n   - a\n     more\n     - [x] done\n     - [ ] to do\n1. two\n\nThen\n\n7) seven\n9) nine"
    )
    assert shown(source) == (
        "1. one\n   ◦ a\n      more\n      ☑ done\n      ☐ to do\n2. two\n\nThen\n\n7) seven\n9) nine"
    )


def test_a_list_is_as_airy_as_it_was_written():
    assert shown("Steps:\n- a\n- b\n\n- c\n\n```\n- d\n\n- e\n```") == "Steps:\n• a\n• b\n\n• c\n\n- d\n\n- e"


def test_quotes_within_quotes_are_one_quote():
    assert screen.styled(screen.one("> outer\n> > inner\n\nafter"), "blockquote") == ["outer\n\ninner"]


def test_a_narrow_table_is_a_grid_that_counts_chinese_as_wide():
    payload = screen.one("| 名称 | n |\n|---|--:|\n| **a** | 1 |\n| 苹果派 | 22 |")
    assert screen.code_blocks(payload) == [("", "名称    n\n──────  ──\na       1\n苹果派  22")]


def test_a_wide_table_is_one_record_after_another():
    long = "a description far too long for the screen of a phone"
    assert shown(f"| Name | Notes | Owner |\n|-|-|-|\n| a | {long} | |\n| b | | |") == (
        f"Name: a\nNotes: {long}\nOwner: \n\nName: b"
    )


def test_a_link_in_a_table_keeps_its_target():
    payload = screen.one("| Page |\n|---|\n| [docs](https://example.com/docs) |")
    assert links(payload) == [("docs", "https://example.com/docs")]


def test_a_sentence_under_a_table_is_not_a_row():
    assert shown("| a | b |\n|-|-|\n| 1 | 2 |\nThat is all.").endswith("1  2\n\nThat is all.")


def test_links_and_images_keep_their_targets():
    payload = screen.one("😀 [`a` b](https://example.com/a_(1)) ![chart](https://example.com/c.png)")
    assert links(payload) == [("a b", "https://example.com/a_(1)"), ("chart", "https://example.com/c.png")]


@pytest.mark.parametrize(
    "url", ["/mnt/a", "#top", "main.py", "http://localhost:3000", "tg://user?id=1", "ftp://a.com"]
)
def test_a_link_that_telegram_would_refuse_or_misread_is_written_out(url):
    payload = screen.one(f"[here]({url})")
    assert (payload["text"], links(payload)) == (f"here ({url})", [])


def test_names_and_commands_become_code_but_addresses_and_paths_do_not():
    payload = screen.one(
        "Ask @someone, 请@someone or send /stop. Mail a@example.com about /etc/hosts and/or not"
    )
    assert screen.styled(payload, "code") == ["@someone", "@someone", "/stop"]


def test_an_address_with_a_name_in_it_still_leads_there():
    url = "https://example.com/@someone/post"
    payload = screen.one(f"Read {url}.")
    assert links(payload) == [("https://example.com/", url), ("/post", url)]
    assert not screen.accepted(payload).pings


def test_a_style_is_parted_around_code_so_that_all_entities_are_counted():
    assert screen.styled(screen.one("**a `b` c**"), "bold") == ["a ", " c"]


def test_tabs_in_code_keep_their_depth():
    assert screen.code_blocks(screen.one("```go\nif a {\n\treturn\n}\n```")) == [
        ("go", "if a {\n    return\n}")
    ]


def test_emoji_count_twice_towards_the_limit():
    assert all(
        len(payload["text"].encode("utf-16-le")) <= 2 * 4096 for payload in screen.payloads("😀" * 4000)
    )


def test_an_answer_of_nothing_but_markup_is_shown_as_it_is():
    assert shown(">>>") == ">>>"


def test_invisible_text_makes_no_message():
    assert screen.payloads("\u200b\x01") == []
