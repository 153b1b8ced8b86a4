import pytest

from adapters.telegram.albums import Albums
from adapters.telegram.inbound import read_update
from bridge.chat.inbound import Reach
from tests.inbound.updates import COLLEAGUE, GROUP, ME, PRIVATE, captioned, message, photo, refs, update

CAPTION = captioned("@agent_bot compare", "@agent_bot", "mention")


@pytest.fixture
def hear():
    albums = Albums()

    def hear(number, chat=GROUP, album="1", **fields):
        sent = update(chat, number=number, media_group_id=album, photo=photo(f"p{number}"), **fields)
        return albums.complete(read_update(sent, ME), sent)

    return hear


def test_each_item_of_a_private_album_brings_its_own_file_and_waits_for_the_next(hear):
    items = [hear(1, PRIVATE), hear(2, PRIVATE, caption="Compare"), hear(3, PRIVATE)]
    assert list(map(refs, items)) == [["p1"], ["p2"], ["p3"]]
    assert all(item.linger_seconds for item in items)


def test_items_before_the_caption_go_along_with_it_in_a_group(hear):
    first, second, third, fourth = hear(1), hear(2), hear(3, **CAPTION), hear(4)
    assert first.reach == second.reach == Reach.AMBIENT
    assert (third.reach, third.text, refs(third)) == (Reach.DIRECT, "compare", ["p1", "p2", "p3"])
    assert refs(fourth) == ["p4"]


def test_an_item_that_comes_again_reads_the_same(hear):
    hear(1)
    captioned_item = hear(2, **CAPTION)
    hear(3)
    assert hear(2, **CAPTION) == captioned_item


def test_another_album_is_not_taken_along(hear):
    hear(1, album="other")
    hear(2, GROUP | {"id": -1002})
    assert refs(hear(3, **CAPTION)) == ["p3"]


@pytest.mark.parametrize("captioned_item", [1, 2])
def test_what_an_album_replies_to_is_brought_once(hear, captioned_item):
    replied = message(GROUP, COLLEAGUE, 0, caption="Before", photo=photo("old"))
    items = [hear(n, reply_to_message=replied, **(CAPTION if n == captioned_item else {})) for n in (1, 2, 3)]
    stored = items[captioned_item - 1 :]
    assert sorted(ref for item in stored for ref in refs(item)) == ["old", "p1", "p2", "p3"]
    assert [quote.text for item in stored for quote in item.quotes] == ["Before"]
